"""What is known of the server that made a capture, for choosing a remedy."""

import re
from dataclasses import dataclass

from viewer.analysis.lookup import kernel_rows
from viewer.analysis.profile import Profile
from viewer.releases import vocabulary

# A build from a clone without tags calls itself 0.1.dev, however new it is.
_FIRST_REAL_VERSION = (0, 2)
_LAST_WITH_V0_BY_DEFAULT = (0, 9, 1)
# vllm-ascend 0.9 and 0.10.0 run on this torch_npu or an older one.
_LAST_TORCH_NPU_WITH_V0 = (2, 5, 1)


@dataclass(frozen=True)
class Server:
    is_vllm: bool
    is_ascend: bool
    version: tuple[int, ...] | None  # of vllm-ascend, whose numbers follow vLLM's
    flags: dict[str, str] | None  # None if not discovered
    environment: dict[str, str]
    runs_v0: bool
    may_run_v0: bool  # nothing is known of the version, and the trace looks like one of that age

    @classmethod
    def of(cls, profile: Profile) -> "Server":
        info, record = profile.rank.info, profile.record
        versions = info.versions | (record.server.versions if record else {})
        environment = info.environment | (record.server.environment if record else {})
        numbers = (_numbers(versions.get(name)) for name in ("vllm_ascend", "vllm"))
        version = next((number for number in numbers if number and number >= _FIRST_REAL_VERSION), None)
        engine = environment.get("VLLM_USE_V1")
        old = version is not None and version <= _LAST_WITH_V0_BY_DEFAULT
        bare = profile.step_evidence in ("kernels", "")
        torch_npu = _numbers(versions.get("torch_npu"))
        looks_old = (
            torch_npu <= _LAST_TORCH_NPU_WITH_V0
            if torch_npu
            else bare and len(kernel_rows(profile.rank, vocabulary.DECODE_ATTENTION)) > 0
        )
        could_be_v0 = profile.is_vllm and not profile.steps["replays"].any()
        return cls(
            is_vllm=profile.is_vllm,
            is_ascend=info.device_kind == "NPU",
            version=version,
            flags=record.server.flags if record else None,
            environment=environment,
            runs_v0=could_be_v0 and (engine == "0" or (old and engine != "1")),
            may_run_v0=could_be_v0 and version is None and not engine and bare and looks_old,
        )

    def before(self, *version: int) -> bool:
        return self.version is not None and self.version < version

    def has(self, flag: str) -> bool:
        return flag in (self.flags or {})

    def mentions(self, text: str) -> bool:
        """Whether the text stands anywhere in the launch options, in JSON or in a dotted flag."""
        return any(text in f"{flag} {value}".replace("-", "_") for flag, value in (self.flags or {}).items())

    def number(self, flag: str) -> int | None:
        value = (self.flags or {}).get(flag, "")
        return int(value) if value.isdecimal() else None


def _numbers(version: str | None) -> tuple[int, ...] | None:
    match = re.match(r"v?(\d+)\.(\d+)(?:\.(\d+))?", version or "")
    return tuple(int(part or 0) for part in match.groups()) if match else None
