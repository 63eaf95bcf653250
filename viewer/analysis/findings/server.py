"""What is known of the server that made a capture, for choosing a remedy. None stands for not known."""

from dataclasses import dataclass, replace
from functools import cached_property

from viewer.analysis.findings.signs import Signs
from viewer.analysis.launch_line import recorded_line
from viewer.analysis.lookup import kernel_rows
from viewer.analysis.profile import Profile
from viewer.releases import deployment, features, vocabulary
from viewer.releases.conflicts import schedules_async
from viewer.releases.edits import Edit, apply_edit
from viewer.releases.launch import whole_number
from viewer.releases.line import Line
from viewer.releases.version import Option, Release, Version


@dataclass(frozen=True)
class Server:
    is_vllm: bool
    is_ascend: bool
    launch: Line  # as recorded; `line` adds what the trace shows of the model
    runs_v0: bool
    may_run_v0: bool  # nothing is known of the version, and the trace looks like one of that age
    signs: Signs

    @classmethod
    def of(cls, profile: Profile) -> "Server":
        launch = recorded_line(profile)
        release, info = launch.release, profile.rank.info
        engine = launch.variables.get("VLLM_USE_V1") or ("0" if release.has(features.V0_BY_DEFAULT) else "")
        bare = profile.step_evidence in ("kernels", "")
        torch_npu = Version.parse(release.versions.get("torch_npu"))
        looks_old = (
            torch_npu <= features.LAST_TORCH_NPU_WITH_V0
            if torch_npu
            else bare and len(kernel_rows(profile.rank, vocabulary.DECODE_ATTENTION)) > 0
        )
        is_v1_line = any(name.endswith(features.V1_ONLY_OPTIONS) for name in launch.options)
        could_be_v0 = profile.is_vllm and not is_v1_line and not profile.steps["replays"].any()
        return cls(
            is_vllm=profile.is_vllm,
            is_ascend=info.device_kind == "NPU",
            launch=launch,
            runs_v0=could_be_v0 and engine == "0",
            may_run_v0=could_be_v0 and release.version() is None and not engine and bare and looks_old,
            signs=Signs(profile),
        )

    @cached_property
    def line(self) -> Line:
        return replace(self.launch, model_traits=self.signs.model_traits)

    @property
    def release(self) -> Release:
        return self.launch.release

    @property
    def flags(self) -> dict[str, str] | None:
        return dict(self.launch.options) if self.launch.known else None

    @property
    def environment(self) -> dict[str, str]:
        return dict(self.launch.variables)

    def has(self, flag: str) -> bool:
        return flag in self.launch.options

    def number(self, flag: str) -> int | None:
        return whole_number(self.launch.options.get(flag))

    @property
    def graph_sizes(self) -> list[int] | None:
        """In tokens, ascending. Empty for an eager server."""
        line = self.launch
        is_told = line.release.version() or deployment.listed_sizes(line) or not deployment.has_graphs(line)
        return deployment.graph_sizes(line) if line.known and is_told else None

    def misses_graph(self, tokens: int) -> bool:
        sizes = self.graph_sizes
        return bool(sizes and tokens > sizes[-1])

    @property
    def is_pooling(self) -> bool | None:
        """vLLM can tell a pooling model by its weights, so a line without the option rules nothing out."""
        return deployment.is_pooling(self.line) or (
            False if self.launch.known and self.signs.decodes else None
        )

    @property
    def kv_role(self) -> str | None:
        """kv_producer, kv_consumer or kv_both; "" without a KV connector."""
        return str(self.launch.value(features.KV_ROLE) or "") if self.launch.known else None

    @property
    def pipeline_stages(self) -> int | None:
        return self._size(features.PIPELINE_PARALLEL)

    @property
    def data_parallel(self) -> int | None:
        return self._size(features.DATA_PARALLEL)

    @property
    def tensor_parallel(self) -> int | None:
        return self._size(features.TENSOR_PARALLEL)

    @property
    def speculates(self) -> bool | None:
        if self.launch.known:
            return deployment.speculation(self.launch) is not None
        return self.signs.drafts or None

    @property
    def async_scheduling(self) -> bool | None:
        return schedules_async(self.launch)

    @property
    def is_quantised(self) -> bool:
        return self.has("--quantization") or self.signs.quantised

    @property
    def is_eager(self) -> bool:
        """Whether the launch line asks for no graphs."""
        return self.launch.known and not deployment.has_graphs(self.launch)

    @property
    def never_decodes(self) -> bool:
        return bool(self.is_pooling) or self.kv_role == "kv_producer"

    @property
    def must_stay_eager(self) -> bool:
        """Its release has no graphs for it, or its steps are prompts that no graph would hold."""
        if not self.is_eager or self.launch.is_on(features.TORCHAIR):
            return False
        with_graphs = apply_edit(self.line, Edit("piecewise_graphs")) or apply_edit(
            self.line, Edit("full_graphs")
        )
        if with_graphs is None or self.kv_role == "kv_producer":
            return True
        return self.never_decodes and self.signs.prompt_tokens > max(
            deployment.graph_sizes(with_graphs), default=0
        )

    def _size(self, option: Option) -> int | None:
        return self.launch.number(option) if self.launch.known else None
