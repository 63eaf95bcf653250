"""What is known of the server that made a capture, for choosing a remedy."""

from dataclasses import dataclass

from viewer.analysis.lookup import kernel_rows
from viewer.analysis.profile import Profile
from viewer.releases import features, vocabulary
from viewer.releases.version import Release, Version


@dataclass(frozen=True)
class Server:
    is_vllm: bool
    is_ascend: bool
    release: Release
    flags: dict[str, str] | None  # None if not discovered
    environment: dict[str, str]
    runs_v0: bool
    may_run_v0: bool  # nothing is known of the version, and the trace looks like one of that age

    @classmethod
    def of(cls, profile: Profile) -> "Server":
        info, record = profile.rank.info, profile.record
        versions = info.versions | (record.server.versions if record else {})
        environment = info.environment | (record.server.environment if record else {})
        release = Release(versions)
        engine = environment.get("VLLM_USE_V1") or ("0" if release.has(features.V0_BY_DEFAULT) else "")
        bare = profile.step_evidence in ("kernels", "")
        torch_npu = Version.parse(versions.get("torch_npu"))
        looks_old = (
            torch_npu <= features.LAST_TORCH_NPU_WITH_V0
            if torch_npu
            else bare and len(kernel_rows(profile.rank, vocabulary.DECODE_ATTENTION)) > 0
        )
        could_be_v0 = profile.is_vllm and not profile.steps["replays"].any()
        return cls(
            is_vllm=profile.is_vllm,
            is_ascend=info.device_kind == "NPU",
            release=release,
            flags=record.server.flags if record else None,
            environment=environment,
            runs_v0=could_be_v0 and engine == "0",
            may_run_v0=could_be_v0 and release.version() is None and not engine and bare and looks_old,
        )

    def has(self, flag: str) -> bool:
        return flag in (self.flags or {})

    def mentions(self, text: str) -> bool:
        """Whether the text stands anywhere in the launch options, in JSON or in a dotted flag."""
        return any(text in f"{flag} {value}".replace("-", "_") for flag, value in (self.flags or {}).items())

    def number(self, flag: str) -> int | None:
        value = (self.flags or {}).get(flag, "")
        return int(value) if value.isdecimal() else None
