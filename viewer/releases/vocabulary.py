"""Names that the analysis looks for. They change with releases of vLLM, torch_npu and CANN.

Each group names its upstream source. "Seen" marks a name taken from real traces.
"""

import re
import sys
from functools import lru_cache
from pathlib import PureWindowsPath

from viewer.model.causes import Phase, StepKind
from viewer.support.prose import LONGEST_NAME, shortened

_FRAME = re.compile(r"(?P<file>.*)\(\d+\): (?P<function>.*)")
_RUNNER = r"model_runner\w*\.py"


def _frame(file: str, functions: str) -> str:
    """A Python frame by file suffix and function, never by line."""
    return rf"{file}\(\d+\): (?:{functions})$"


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


def _scope(ascend: str, upstream: str) -> re.Pattern[str]:
    """vllm-ascend's names for a scope, and vLLM's: first "Forward", later "gpu_model_runner: forward"."""
    return _any(rf"^(?:{ascend}|{upstream.title()}|gpu_model_runner: (?:{upstream}))$")


# Calls into the runtime. The text export prefixes them with a level ("AscendCL@"); the database does not.
# torch_npu 2.10.0, csrc/core/npu/NPUGraph.cpp. The CUDA and HIP calls are seen.
REPLAY_CALL = _any(r"aclmdlRIExecute(Async)?$", r"^(cu|cuda|hip)GraphLaunch")
LAUNCH_CALL = _any(r"^(Node@)?launch$", r"^(cu|cuda|hip)\w*LaunchKernel")
# hicann/runtime 681ef7610, docs/zh/api_ref/11-03_memory_copy_and_set.md. The rest is seen.
SYNC_CALL = _any(
    r"(^|@)aclrtSynchronize",
    r"(^|@)aclrtMemcpy(2d|Batch)?$",
    r"^(cu|hip)\w*Synchronize",
    r"^(cuda|hip)Memcpy(WithStream)?$",
    r"^Event::synchronize$",
)
# Where runtime calls are not recorded, these frames and operators imply a synchronisation.
IMPLIED_SYNC = _any(
    SYNC_CALL.pattern,
    r"^aten::_local_scalar_dense$",
    r"\(\d+\): synchronize$",
    r"^<built-in (function|method) \w*synchronize",
)
OPERATOR_COMPILE = _any(r"(^|@)opCompile$")  # seen
# Triton and PyTorch 2, in the files that the frames name.
BUILD = _any(
    _frame(r"triton/compiler/compiler\.py", "compile"),
    _frame(r"triton/runtime/autotuner\.py", "_bench"),
    _frame(r"torch/_dynamo/convert_frame\.py", "_compile"),
    _frame(r"torch/_inductor/compile_fx\.py", "compile_fx"),
    r"\(dynamo_timed\)$",
)
# vllm-ascend v0.18.0, compilation/acl_graph.py.
GRAPH_UPDATE = _any(
    r"\(\d+\): _?update_\w*(attn|graph)\w*_params$",
    r"graph_task_update",
    r"aclmdlRICaptureTaskUpdate",
    # The update issues each attention operator again.
    r"^(npu::|atb::|aclnn|Enqueue@|Dequeue@).*(?i:fused_?infer_?attention|paged_?attention)",
)
REPLAY_FRAME = _any(_frame(r"graphs\.py", "replay"))  # torch_npu 2.10.0, npu/graphs.py; torch/cuda/graphs.py

# Device tasks that frame a graph replay on the calling stream: hicann/runtime 681ef7610,
# src/runtime/core/src/profiler/profiler.cc.
REPLAY_START_TASK = "MODEL_EXECUTE"
REPLAY_END_TASK = "NOTIFY_WAIT"

STEP_MARK = _any(r"^ProfilerStep#")  # PyTorch 2, torch/profiler/profiler.py
# vLLM, v1/worker/gpu_worker.py, annotate_profile. 0.12 and 0.13 count new and running requests. From 0.14
# it is requests and tokens, and from 0.26 "1(34)" can read "1(sq34sk34sqsq1156sqsk1156)".
REQUEST_ANNOTATION = re.compile(r"execute_new_(\d+)_cached_(\d+)")
_COUNTS = r"(\d+)\((?:sq)?(\d++)\w*\)"
TOKEN_ANNOTATION = re.compile(rf"execute_\w*?context_{_COUNTS}_generation_{_COUNTS}")
STEP_ANNOTATION = _any(TOKEN_ANNOTATION.pattern, r"execute_new_\d+_cached_\d+")
# Scopes and frames of the runner: vllm-ascend v0.9.1 to v0.25.1rc1, worker/model_runner_v1.py, and vLLM,
# v1/worker/gpu_model_runner.py. Runner v2: vLLM v0.25.1, v1/worker/gpu/model_runner.py, and vllm-ascend
# v0.25.1rc1, worker/v2/model_runner.py and aclgraph_utils.py.
STEP_SCOPE = _scope("prepare input", "preprocess")
STEP_FRAME = _any(_frame(_RUNNER, "execute_model"), _frame(r"worker\w*\.py", "execute_model"))
_FORWARD_SCOPE = _scope("forward", "forward")
_FORWARD_FRAME = "|".join(
    [
        _frame(_RUNNER, "_model_forward|_generate_process_reqs_hidden_states"),
        _frame(r"graph_utils\.py", r"run|run_\w*graph"),
    ]
)
MODEL_RUN = _any(_FORWARD_SCOPE.pattern, _FORWARD_FRAME, r"^nn\.Module: ")
INPUTS_FRAME = _any(_frame(_RUNNER, "_?prepare_inputs|_process_reqs"))  # an empty step returns before it
DRAFT_FRAME = _any(_frame(_RUNNER, r"propose_draft\w*"), _frame(r"(speculator|proposer)\w*\.py", "_?propose"))
# vllm-ascend v0.18.0, worker/worker.py and model_runner_v1.py: no scope, no logits and no sampling.
DUMMY_BATCH = _any(r"\(\d+\): execute_dummy_batch$", _frame(_RUNNER, "_dummy_run"))
# vLLM v0.18.0, v1/engine/core.py and distributed/device_communicators/shm_broadcast.py.
ENGINE_WAIT = _any(_frame(r"core\.py", "_process_input_queue"))
WORKER_WAIT = _any(_frame(r"shm_broadcast\.py", "dequeue|acquire_read"))
VLLM_NAME = _any(
    r"(^|/)vllm(_ascend)?/",
    r"^(vllm::|gpu_model_runner: )",
    r"^(prepare input|sample_token)$",
    STEP_ANNOTATION.pattern,
)

# vllm-ascend, attention/attention_v1.py: _forward_encoder_attention is from v0.18.0, the rest up to v0.11.0.
KIND_FRAMES = {
    StepKind.DECODE: _any(_frame(r"attention\w*\.py", "_forward_decode_only")),
    StepKind.PREFILL: _any(_frame(r"attention\w*\.py", r"_forward_prefill\w*|_forward_encoder_attention")),
}
POOL_FRAME = _any(_frame(_RUNNER, "_?pool"))

PHASE_FRAMES = {
    Phase.WAITING_FOR_WORK: ENGINE_WAIT,
    Phase.SCHEDULE: _any(_frame(r"scheduler\.py", "schedule|update_from_output"), WORKER_WAIT.pattern),
    Phase.PREPARE_INPUT: _any(
        _frame(_RUNNER, "_update_states|_prepare_inputs|_build_attention_metadata|_preprocess|_process_reqs"),
        _frame(_RUNNER, "_sync_metadata_across_dp|prepare_inputs|prepare_attn"),
    ),
    Phase.ENCODER: _any(_frame(r"runner\w*\.py", "_?execute_mm_encoder|_?gather_mm_embeddings")),
    Phase.FORWARD: _any(
        _FORWARD_FRAME,
        r"\(\d+\): _?update_(attn|full_graph)_params$",
        # Up to 0.10 the model is called straight from _process_reqs.
        r"^nn\.Module: \w+For(CausalLM|ConditionalGeneration|\w+Classification|Embedding)_\d+$",
        r"^nn\.Module: \w+EmbeddingModel_\d+$",
    ),
    Phase.SAMPLE: _any(
        r"\(\d+\): compute_logits$",
        _frame(r"sampler\.py", "forward|__call__"),
        _frame(_RUNNER, "_?sample|_?pool"),
    ),
    Phase.DRAFT: DRAFT_FRAME,
    Phase.OUTPUT: _any(
        _frame(_RUNNER, "_bookkeeping_sync|_to_list|get_output"), _frame(r"async_utils\.py", "get_output")
    ),
}
WORK_FRAME = _any(STEP_FRAME.pattern, *(frames.pattern for frames in PHASE_FRAMES.values()))
PHASE_SCOPES = {
    Phase.SCHEDULE: _any(r"^schedule: "),
    Phase.PREPARE_INPUT: STEP_SCOPE,
    Phase.FORWARD: _FORWARD_SCOPE,
    Phase.SAMPLE: _scope("post process|sample_token", "postprocess|sample"),
    Phase.DRAFT: _scope("draft_token", "draft"),
    Phase.OUTPUT: _scope("async_state_update", "bookkeep"),
}

# Kernels, by name or type, as seen. They are what vllm-ascend v0.9.1 to v0.25.1rc1 calls in attention/.
KV_WRITE = _any(
    r"ReshapeAndCache|ScatterPaKvCache|ScatterNdUpdateSk|reshape_and_cache",
    # Latent attention fuses the write into its projections.
    r"KvRmsNormRopeCache|(?i:mla_?(preprocess|prolog))",
)
PREFILL_ATTENTION = _any(r"UnpadFlashAttention")
# npu_fusion_attention reads no cache: vllm-ascend v0.18.0, ops/mm_encoder_attention.py and attention_v1.py.
CACHELESS_ATTENTION = _any(r"FlashAttention(VarLen)?Score(?!Grad)", PREFILL_ATTENTION.pattern)
DECODE_ATTENTION = _any(r"PagedAttention")
ATTENTION = _any(
    CACHELESS_ATTENTION.pattern,
    DECODE_ATTENTION.pattern,
    r"FusedInferAttention|PromptFlashAttention|SparseAttnSharedkv|SparseFlashAttention|MLAKernel",
    r"IncreFlashAttention|paged_attention|flash_fwd|FlashAttnFwd|unified_attention",
)
# What stands for attention in an encoder, where plain products and a softmax may do the work.
ENCODER_MIXING = _any(r"(?i:attention|attn|fmha|softmax)")
SAMPLER = _any(r"ArgMax")
DRAFT_CHECK = _any(r"(?i:rejection_\w*sample)")  # vLLM, v1/sample/rejection_sampler.py
POOLER = _any(r"^LpNorm")  # normalises one embedding for each request
EMBEDDING = _any(r"Embedding_")
GATHER = _any(r"^GatherV2$")  # the embedding's type, which other lookups share
PIPELINE_TRANSFER = _any(r"^hcom_(send|receive)")
PIPELINE_SEND = _any(r"^hcom_send")
NORM = _any(r"(?i:(rms|layer)_?norm)")
MATRIX = _any(r"(?i:matmul|conv[23]?d|gemm|marlin)", r"^Cijk_")
FORMAT_CONVERSION = _any(r"^(TransData|Cast)$")
MOE_EXCHANGE = _any(r"MoeDistribute(Dispatch|Combine)|DispatchFFNCombine|DispatchGmmCombine")
UNFUSED_EXCHANGE = _any(r"MoeDistribute(Dispatch|Combine)")
EXPERT_PRODUCT = _any(r"GroupedMatmul")
EXPERT_KERNEL = _any(MOE_EXCHANGE.pattern, EXPERT_PRODUCT.pattern, r"MoeGating|MoeInitRouting")
QUANTISED_PRODUCT = _any(
    r"Quant\w*Matmul|Matmul\w*Quant", r"(?i:marlin|machete|gptq|awq|mxfp[48]|w[48]a(8|16)|scaled_mm)"
)
QUANTISING = _any(r"^(Dynamic|Ascend)Quant")
GATED_ACTIVATION = _any(r"(?i:swiglu|situ)")
TRANS_DATA = _any(r"^TransData$")
ALL_REDUCE = _any(r"(?i:all_?reduce)")
W8A8_INPUTS = _any(r"^(DT_)?INT8;(DT_)?INT8")
AI_CPU_CORE = "AI_CPU"

# Frames and operators inside an encoder: vLLM, model_executor/models. Sound is convolved along time alone.
MODALITY_NAMES = {
    "audio": _any(r"(?i:audio|whisper|speech|conformer)", r"^aten::conv1d$"),
    "image": _any(r"(?i:vision|visual|image|video|siglip|clip(?!_))|ViT", r"^aten::conv3d$"),
}
CONVOLUTION = _any(r"(?i:conv([123]d|olution))")
MEL_BANDS = (80, 128)
COLOUR_CHANNELS = 3


def is_own_code(frame: str) -> bool:
    """Whether a Python frame lies outside torch, Python's built-ins and its standard library."""
    if not _FRAME.fullmatch(frame) or frame.startswith("<"):
        return False
    package = package_of(frame)
    return package not in ("torch", "torch_npu") and package not in sys.stdlib_module_names


@lru_cache(maxsize=4096)
def package_of(frame: str) -> str:
    """A frame's top-level package or module. One outside the installed packages goes by its file's name."""
    match = _FRAME.fullmatch(frame)
    path = re.sub(r".*(site-packages|dist-packages|/lib/python3[.\d]*)/", "", match["file"] if match else "")
    first = path.split("/")[0]
    return first.removesuffix(".py") if first else path.rpartition("/")[2]


def is_frame(name: str) -> bool:
    return bool(_FRAME.fullmatch(name))


def short_function(name: str) -> str:
    """`vllm/v1/sample/sampler.py(73): forward` reads `forward (sampler.py)`."""
    if match := _FRAME.fullmatch(name):
        file = shortened(PureWindowsPath(match["file"]).name)
        return f"{shortened(match['function'], LONGEST_NAME)} ({file})"
    return shortened(name, LONGEST_NAME)
