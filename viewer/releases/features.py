"""Each release's behaviour, its options and their conflicts. A bound is the first release checked."""

from functools import partial

from viewer.releases.version import ASCEND, VLLM, Conflict, Feature, Option, Version
from viewer.support.i18n import N_

NEWEST_CHECKED = {VLLM: Version(0, 36), ASCEND: Version(0, 35)}

_parser = partial(Feature, VLLM, "vllm/utils/argparse_utils.py")
_arguments = partial(Feature, VLLM, "vllm/engine/arg_utils.py")
_config = partial(Feature, VLLM, "vllm/config/vllm.py")
_serve = partial(Feature, VLLM, "vllm/entrypoints/cli/serve.py")
_profiler = partial(Feature, VLLM, "vllm/config/profiler.py")
_platform = partial(Feature, ASCEND, "vllm_ascend/platform.py")
_ascend = partial(Feature, ASCEND, "vllm_ascend/ascend_config.py")
_variables = partial(Feature, ASCEND, "vllm_ascend/envs.py")
_torch_npu = partial(Feature, ASCEND, "torch_npu/csrc/core/npu/NPUGraph.cpp")

# Behaviour.
V0_BY_DEFAULT = Feature(ASCEND, "the release notes", before="0.9.2")
V1_ONLY_OPTIONS = ("async-scheduling", "--profiler-config")
LAST_TORCH_NPU_WITH_V0 = Version(2, 5, 1)  # vllm-ascend 0.9 and 0.10.0 run on this or an older one
FULL_DECODE_GRAPHS = Feature(ASCEND, "vllm_ascend/platform.py", since="0.11")
ASYNC_SCHEDULING = Feature(ASCEND, "the release notes", since="0.10.2")
ASYNC_BY_DEFAULT = Feature(VLLM, "vllm/config/vllm.py", since="0.14")
CPU_BINDING_BY_DEFAULT = Feature(ASCEND, "vllm_ascend/ascend_config.py", since="0.15")
FULL_AND_PIECEWISE_GRAPHS = _platform(since="0.21")  # earlier, that mode is silently made piecewise
FULL_GRAPHS_FOR_PREFILL = _platform(since="0.12")  # earlier, the mode FULL turns graphs off
LEGACY_GRAPH_SIZES = _config(before="0.11.1")  # in steps of 8, and one --cuda-graph-sizes is the largest
GRAPH_SIZES_END_AT_BATCH = _platform(since="0.18")  # earlier, at twice the batch
FULL_BATCH_HAS_GRAPH = _platform(since="0.35")
MOST_DEFAULT_GRAPH_SIZE = 512
API_SERVER_FOR_EACH_ENGINE = _serve(since="0.15.1")
RAY_V2_BY_DEFAULT = Feature(VLLM, "vllm/envs.py", since="0.23")
NZ_FOR_FLOATS_IS_MODE_2 = _variables(since="0.13")
MTP_IS_ONE_METHOD = Feature(ASCEND, "vllm_ascend/spec_decode/__init__.py", since="0.13")
MTP_METHOD = Feature(ASCEND, "vllm_ascend/spec_decode/__init__.py", since="0.11")
# Models that come with a layer for drafting: MTPModelTypes in vllm/config/speculative.py.
MTP_MODELS = {
    r"deepseek.?(v3|r1)(?!.*(distill|qwen|llama))": MTP_METHOD,
    r"glm.?4\.[5-7](?!v)|qwen3.?next": MTP_IS_ONE_METHOD,
}
FLASHCOMM_LEAST_DENSE_TOKENS = 1000  # vllm_ascend/ascend_forward_context.py

# Profiling.
PROFILER_OPTION = Feature(ASCEND, "vllm_ascend/worker/worker.py", since="0.14")
STACKS = Feature(ASCEND, "vllm_ascend/worker/worker_v1.py", since="0.10.1")
STACKS_FORCED = Feature(ASCEND, "vllm_ascend/worker/worker.py", since="0.13", before="0.14")
STACKS_OFF_BY_DEFAULT = Feature(VLLM, "vllm/config/profiler.py", since="0.18", before="0.18.1")
PROFILER_VARIABLE = _profiler(before="0.16")
PROFILED_STEPS_COUNTED = Feature(ASCEND, "vllm_ascend/profiler/torch_npu_profiler.py", since="0.20.2")
FRONTEND_PROFILER = Feature(VLLM, "vllm/v1/engine/async_llm.py", since="0.10.2")
PROFILING_BY_OPTION = (
    "VLLM_CUSTOM_SCOPES_FOR_PROFILING=1 vllm serve MODEL --profiler-config "
    """'{"profiler":"torch","torch_profiler_dir":"/tmp/vllm_profile","""
    """"torch_profiler_with_stack":false,"ignore_frontend":true}'"""
)
PROFILING_BY_VARIABLE = (
    "VLLM_TORCH_PROFILER_DIR=/tmp/vllm_profile VLLM_TORCH_PROFILER_WITH_STACK=0 vllm serve MODEL"
)

# How the command line is read.
O_IS_COMPILATION_LEVEL = _parser(before="0.11.1")
DOTTED_VALUES_ARE_TEXT = _parser(before="0.9.2")
CONFIG_FILE_READS_FALSE = _parser(since="0.31")
DISABLE_PAIRS_WITH_ENABLE = _parser(since="0.35")
# From vllm/engine/arg_utils.py and vllm/entrypoints/ of 0.9.1-0.36. Only -O has changed its meaning.
SHORT_OPTIONS = {
    "-tp": "--tensor-parallel-size",
    "-pp": "--pipeline-parallel-size",
    "-dp": "--data-parallel-size",
    "-dpl": "--data-parallel-size-local",
    "-dpa": "--data-parallel-address",
    "-dpp": "--data-parallel-rpc-port",
    "-dpb": "--data-parallel-backend",
    "-dpr": "--data-parallel-start-rank",
    "-dpn": "--data-parallel-rank",
    "-dph": "--data-parallel-hybrid-lb",
    "-dpe": "--data-parallel-external-lb",
    "-dpm": "--data-parallel-multi-port-external-lb",
    "-dcp": "--decode-context-parallel-size",
    "-pcp": "--prefill-context-parallel-size",
    "-ep": "--enable-expert-parallel",
    "-asc": "--api-server-count",
    "-q": "--quantization",
    "-n": "--nnodes",
    "-r": "--node-rank",
    "-cc": "--compilation-config",
    "-ac": "--attention-config",
    "-sc": "--speculative-config",
    "-dc": "--diffusion-config",
}
LIST_OPTIONS = (
    r"--(api-key|served-model-name|lora-(target-)?modules|prompt-adapters|allowed-media-domains|ignore-patterns"
    r"|logits-processors|collect-detailed-traces|cuda-graph-sizes|cudagraph-capture-sizes|(cpu-)?offload-params"
    r"|long-lora-scaling-factors|numa-bind-(nodes|cpus)|kv-cache-dtype-skip-layers|sleep-preserve-parameter-names)"
)
SWITCHES = (
    r"--((no|enable|disable(?!-access-log-for)|trust|skip|use|return)-.*|enforce-eager|async-scheduling"
    r"|headless|grpc|data-parallel-.*-lb|allow-(credentials|deprecated-quantization)|.*-(only|verbose)"
    r"|(kv-cache|cudagraph)-metrics|numa-bind|calculate-kv-scales|log-error-stack|interleave-mm-strings"
    r"|exclude-tools-when-tool-choice-none|cohere-is-reasoning-model|sleep-mode-offload-cudagraph"
    r"|dcp-q-replicate|ray-workers-use-nsight|kv-sharing-fast-prefill|swa-bounded-replay|fully-sharded-loras"
    r"|mm-device-do-normalize|specialize-active-lora|long-prefill-token-threshold-adaptive"
    r"|scheduler-reserve-full-isl|aggregate-engine-logging|fail-on-environ-validation)"
)

# Options.
_CC, _AC = "--compilation-config.", "--additional-config."
_ALWAYS = _arguments()


def _plain(name: str, default: object = None) -> Option:
    return Option({name: _ALWAYS}, ((default, _ALWAYS),))


EAGER = _plain("--enforce-eager", False)
OPTIMISATION = _plain("--optimization-level")
COMPILATION = Option({f"{_CC}mode": _config(since="0.11.1"), f"{_CC}level": _config(before="0.13")})
GRAPH_MODE = Option(
    {f"{_CC}cudagraph_mode": _config()},
    (("FULL_AND_PIECEWISE", FULL_AND_PIECEWISE_GRAPHS), ("PIECEWISE", _platform())),
)
GRAPH_SIZES = Option(
    {
        f"{_CC}cudagraph_capture_sizes": _config(),
        "--cudagraph-capture-sizes": _arguments(since="0.11.1"),
        "--cuda-graph-sizes": _arguments(before="0.13"),
    }
)
LARGEST_GRAPH = Option(
    {
        f"{_CC}max_cudagraph_capture_size": _config(since="0.11.1"),
        "--max-cudagraph-capture-size": _arguments(since="0.11.1"),
    }
)
TORCHAIR = Option({f"{_AC}torchair_graph_config.enabled": _ascend(before="0.12")})
ASYNC = Option({"--async-scheduling": ASYNC_SCHEDULING}, ((True, ASYNC_BY_DEFAULT), (False, _ALWAYS)))
BATCH_LIMIT = _plain("--max-num-seqs", 256)
TOKEN_BUDGET = _plain("--max-num-batched-tokens", 2048)
TENSOR_PARALLEL = _plain("--tensor-parallel-size", 1)
PIPELINE_PARALLEL = _plain("--pipeline-parallel-size", 1)
DATA_PARALLEL = _plain("--data-parallel-size", 1)
EXPERT_PARALLEL = _plain("--enable-expert-parallel", False)
EXECUTOR = _plain("--distributed-executor-backend")
SPECULATION = _plain("--speculative-config")
KV_ROLE = _plain("--kv-transfer-config.kv_role")
RUNNER = Option({"--runner": _arguments(since="0.10.1"), "--task": _arguments(before="0.13")})
CONVERSION = _plain("--convert")
API_SERVERS = Option({"--api-server-count": _serve()})
MAX_PIXELS = _plain("--mm-processor-kwargs.max_pixels")
MEDIA_CACHE = Option({"--mm-processor-cache-gb": _arguments(since="0.10.2")}, ((4, _ALWAYS),))
MEDIA_CACHE_OFF = Option({"--disable-mm-preprocessor-cache": _arguments(before="0.13")})
ENCODER_PARALLEL = Option({"--mm-encoder-tp-mode": _arguments(since="0.10.2")}, (("weights", _ALWAYS),))
USE_V1 = Option({"VLLM_USE_V1": Feature(VLLM, "vllm/envs.py")})
TASK_QUEUE = Option({"TASK_QUEUE_ENABLE": _torch_npu()}, ((1, _torch_npu()),))
LAUNCH_BLOCKING = Option({"ASCEND_LAUNCH_BLOCKING": _platform()}, ((0, _platform()),))
CPU_AFFINITY = Option({"CPU_AFFINITY_CONF": Feature(ASCEND, "the guide optimization_and_tuning.md")})
COLLECTIVES = Option({"HCCL_OP_EXPANSION_MODE": Feature(ASCEND, "vllm_ascend/utils.py")})
CPU_BINDING = Option(
    {f"{_AC}enable_cpu_binding": _ascend()}, ((True, CPU_BINDING_BY_DEFAULT), (False, _ascend()))
)
NO_CPU_BINDING = _ascend(since="0.9.2", before="0.11.0rc1")
FLASHCOMM = Option(
    {
        f"{_AC}enable_flashcomm1": _ascend(since="0.20.2"),
        "VLLM_ASCEND_ENABLE_FLASHCOMM1": _variables(since="0.11"),
        "VLLM_ASCEND_ENABLE_FLASHCOMM": _variables(since="0.11", before="0.20"),
    }
)
FUSED_MC2 = Option(
    {
        f"{_AC}enable_fused_mc2": _ascend(since="0.20.2"),
        "VLLM_ASCEND_ENABLE_FUSED_MC2": _variables(since="0.13", before="0.35"),
    }
)
SHARED_EXPERT_OVERLAP = Option(
    {
        f"{_AC}multistream_overlap_shared_expert": _ascend(since="0.11"),
        f"{_AC}torchair_graph_config.enable_multistream_moe": _ascend(before="0.11"),
    }
)
BALANCE_SCHEDULING = Option(
    {
        f"{_AC}scheduler_config.enable_balance_scheduling": _ascend(since="0.25.1"),
        f"{_AC}enable_balance_scheduling": _ascend(since="0.20.2"),
        "VLLM_ASCEND_BALANCE_SCHEDULING": _variables(since="0.13", before="0.35"),
    }
)
NZ_WEIGHTS = Option(
    {
        f"{_AC}weight_nz_mode": _ascend(since="0.20.2"),
        "VLLM_ASCEND_ENABLE_NZ": _variables(since="0.11", before="0.35"),
        f"{_AC}enable_weight_nz_layout": _ascend(since="0.9.1", before="0.9.2"),
    },
    ((1, _variables(since="0.11")), (0, _ascend())),
)
MSMONITOR = Option(
    {f"{_AC}msmonitor_use_daemon": _ascend(since="0.20.2"), "MSMONITOR_USE_DAEMON": _variables(before="0.35")}
)
IGNORE_FRONTEND = Option(
    {
        "--profiler-config.ignore_frontend": _profiler(since="0.13"),
        "VLLM_TORCH_PROFILER_DISABLE_ASYNC_LLM": Feature(VLLM, "vllm/envs.py", since="0.12", before="0.16"),
    }
)
PROFILER_DELAY = Option(
    {"--profiler-config.delay_iterations": _profiler(), "VLLM_PROFILER_DELAY_ITERS": PROFILER_VARIABLE}
)
PROFILER_STEPS = Option(
    {"--profiler-config.max_iterations": _profiler(), "VLLM_PROFILER_MAX_ITERS": PROFILER_VARIABLE}
)

_WITH_GRAPHS = N_("This release cannot run this model in ACL graphs.")
_WITH_SPECULATION = N_("This release has no async scheduling with this kind of speculative decoding.")
_FLASHCOMM_MODEL = N_("This release has no FlashComm1 for this model and these parallel sizes.")
_BALANCE = N_("Balance scheduling needs data parallelism, on a node that runs both prefill and decode.")
CONFLICTS = (
    Conflict("graphs task_queue_2", _torch_npu(), N_("TASK_QUEUE_ENABLE=2 clashes with graph mode.")),
    Conflict(
        "graphs launch_blocking",
        _platform(since="0.11", before="0.35"),
        N_("ASCEND_LAUNCH_BLOCKING=1 clashes with graph mode."),
    ),
    Conflict("graphs deepseek", _ascend(before="0.10"), _WITH_GRAPHS),
    Conflict("full_mode pooling", _config(), N_("A pooling model cannot use full graphs.")),
    Conflict("full_mode torchair", _ascend(before="0.12"), N_("Torchair replaces ACL graphs.")),
    Conflict(
        "graphs largest_size_differs",
        _config(since="0.11.1"),
        N_("max_cudagraph_capture_size differs from the largest of cudagraph_capture_sizes."),
    ),
    Conflict(
        "graphs no_size_fits",
        _platform(),
        N_("No captured size is a multiple of what speculation or FlashComm1 needs."),
    ),
    Conflict("async speculation", _arguments(before="0.12"), _WITH_SPECULATION),
    Conflict("async unpadded_drafts", _config(before="0.31"), _WITH_SPECULATION),
    Conflict(
        "async pipeline",
        _config(before="0.15"),
        N_("This release has no async scheduling with pipeline stages."),
    ),
    Conflict("async first_ray_executor", _config(), N_("This Ray executor has no async scheduling.")),
    Conflict(
        "mtp pipeline decodes",
        _platform(since="0.23"),
        N_("With pipeline stages, only a prefill node can use MTP."),
    ),
    Conflict("tokens_below_batch", _config(), N_("--max-num-batched-tokens is below --max-num-seqs.")),
    Conflict("api_servers headless", _serve(), N_("A headless node has no API server.")),
    Conflict(
        "api_servers lora_updating",
        _serve(),
        N_("Several API servers cannot update LoRA adapters at run time."),
    ),
    Conflict("flashcomm one_device", _platform(), _FLASHCOMM_MODEL),
    Conflict("flashcomm moe no_expert_parallel", _platform(), _FLASHCOMM_MODEL),
    Conflict("flashcomm multimodal", _platform(before="0.14"), _FLASHCOMM_MODEL),
    Conflict("flashcomm pipeline", _ascend(since="0.35"), _FLASHCOMM_MODEL),
    Conflict("flashcomm no_expert_parallel", _ascend(since="0.35"), _FLASHCOMM_MODEL),
    Conflict("fused_mc2 no_expert_parallel", _ascend(), N_("Fused MC2 needs --enable-expert-parallel.")),
    Conflict(
        "fused_mc2 over_32_ranks",
        _variables(before="0.24"),
        N_("This release ignores fused MC2 on more than 32 ranks."),
    ),
    Conflict(
        "fused_mc2 hierarchical_mc2", _platform(since="0.18"), N_("Fused MC2 clashes with hierarchical MC2.")
    ),
    Conflict(
        "fused_mc2 shared_expert_overlap",
        _ascend(since="0.23"),
        N_("Fused MC2 turns shared-expert overlap off."),
    ),
    Conflict(
        "shared_expert_overlap mix_placement",
        _ascend(),
        N_("Shared-expert overlap clashes with mix_placement."),
    ),
    Conflict(
        "shared_expert_overlap no_torchair",
        _ascend(before="0.11"),
        N_("This release overlaps shared experts only under torchair."),
    ),
    Conflict("balance one_engine", _platform(), _BALANCE),
    Conflict("balance disaggregated", _platform(), _BALANCE),
    Conflict("balance own_scheduler", _platform(), N_("Balance scheduling clashes with another scheduler.")),
    Conflict("nz_weights rl_config", _ascend(since="0.35"), N_("rl_config turns NZ weights off.")),
)
