"""Every name that the analysis looks for. They change with releases of vLLM, torch_npu and CANN."""

import re
import sys
from pathlib import PureWindowsPath

from viewer.model.causes import Phase, StepKind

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
REPLAY_CALL = _any(r"aclmdlRIExecute(Async)?$", r"^cu(da)?GraphLaunch")
SYNC_CALL = _any(
    r"(^|@)aclrtSynchronize",
    r"(^|@)aclrtMemcpy(2d|Batch)?$",
    r"^cu(da)?\w*Synchronize",
    r"^cudaMemcpy$",
    r"^Event::synchronize$",
)
# Where runtime calls are not recorded, these frames and operators imply a synchronisation.
IMPLIED_SYNC = _any(
    SYNC_CALL.pattern,
    r"^aten::_local_scalar_dense$",
    r"\(\d+\): synchronize$",
    r"^<built-in (function|method) \w*synchronize",
)
OPERATOR_COMPILE = _any(r"(^|@)opCompile$")
BUILD = _any(
    _frame(r"triton/compiler/compiler\.py", "compile"),
    _frame(r"triton/runtime/autotuner\.py", "_bench"),
    _frame(r"torch/_dynamo/convert_frame\.py", "_compile"),
    _frame(r"torch/_inductor/compile_fx\.py", "compile_fx"),
    r"\(dynamo_timed\)$",
)
GRAPH_UPDATE = _any(
    r"\(\d+\): _?update_\w*(attn|graph)\w*_params$",
    r"graph_task_update",
    r"aclmdlRICaptureTaskUpdate",
    # The update issues each attention operator again.
    r"^(npu::|atb::|aclnn|Enqueue@|Dequeue@).*(?i:fused_?infer_?attention|paged_?attention)",
)
REPLAY_FRAME = _any(_frame(r"graphs\.py", "replay"))

# Device tasks that frame a graph replay on the calling stream.
REPLAY_START_TASK = "MODEL_EXECUTE"
REPLAY_END_TASK = "NOTIFY_WAIT"

STEP_MARK = _any(r"^ProfilerStep#")
# Requests and tokens. With detailed_trace_annotation, "1(34)" reads "1(sq34sk34sqsq1156sqsk1156)".
_COUNTS = r"(\d+)\((?:sq)?(\d++)\w*\)"
STEP_ANNOTATION = re.compile(rf"execute_\w*?context_{_COUNTS}_generation_{_COUNTS}")
STEP_SCOPE = _scope("prepare input", "preprocess")
STEP_FRAME = _any(_frame(_RUNNER, "execute_model"), _frame(r"worker\w*\.py", "execute_model"))
_FORWARD_SCOPE = _scope("forward", "forward")
_FORWARD_FRAME = _frame(_RUNNER, "_model_forward|_generate_process_reqs_hidden_states")
MODEL_RUN = _any(_FORWARD_SCOPE.pattern, _FORWARD_FRAME, r"^nn\.Module: ")
INPUTS_FRAME = _any(_frame(_RUNNER, "_prepare_inputs|_process_reqs"))  # an empty step returns before it
DUMMY_BATCH = _any(r"\(\d+\): execute_dummy_batch$")
ENGINE_WAIT = _any(_frame(r"core\.py", "_process_input_queue"))
WORKER_WAIT = _any(_frame(r"shm_broadcast\.py", "dequeue|acquire_read"))
VLLM_NAME = _any(
    r"(^|/)vllm(_ascend)?/",
    r"^(vllm::|gpu_model_runner: )",
    r"^(prepare input|sample_token)$",
    STEP_ANNOTATION.pattern,
)

KIND_FRAMES = {
    StepKind.DECODE: _any(_frame(r"attention\w*\.py", "_forward_decode_only")),
    StepKind.PREFILL: _any(_frame(r"attention\w*\.py", r"_forward_prefill\w*"), _frame(_RUNNER, "_pool")),
}

PHASE_FRAMES = {
    Phase.WAITING_FOR_WORK: ENGINE_WAIT,
    Phase.SCHEDULE: _any(_frame(r"scheduler\.py", "schedule|update_from_output"), WORKER_WAIT.pattern),
    Phase.PREPARE_INPUT: _any(
        _frame(_RUNNER, "_update_states|_prepare_inputs|_build_attention_metadata|_preprocess|_process_reqs"),
        _frame(_RUNNER, "_sync_metadata_across_dp"),
    ),
    Phase.ENCODER: _any(_frame(_RUNNER, "_execute_mm_encoder|_gather_mm_embeddings")),
    Phase.FORWARD: _any(
        _FORWARD_FRAME,
        r"\(\d+\): _?update_(attn|full_graph)_params$",
        # Up to 0.10 the model is called straight from _process_reqs.
        r"^nn\.Module: \w+For(CausalLM|ConditionalGeneration)_\d+$",
    ),
    Phase.SAMPLE: _any(
        r"\(\d+\): compute_logits$", _frame(r"sampler\.py", "forward"), _frame(_RUNNER, "_sample|_pool")
    ),
    Phase.DRAFT: _any(_frame(_RUNNER, "propose_draft_token_ids")),
    Phase.OUTPUT: _any(_frame(_RUNNER, "_bookkeeping_sync|_to_list|get_output")),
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

# Kernels, by name or type.
KV_WRITE = _any(
    r"ReshapeAndCache|ScatterPaKvCache|ScatterNdUpdateSk|reshape_and_cache",
    # Latent attention fuses the write into its projections.
    r"KvRmsNormRopeCache|(?i:mla_?(preprocess|prolog))",
)
PREFILL_ATTENTION = _any(r"UnpadFlashAttention")
DECODE_ATTENTION = _any(r"PagedAttention")
ATTENTION = _any(
    PREFILL_ATTENTION.pattern,
    DECODE_ATTENTION.pattern,
    r"FusedInferAttention|PromptFlashAttention|SparseAttnSharedkv|SparseFlashAttention|MLAKernel",
    r"IncreFlashAttention|paged_attention|flash_fwd|FlashAttnFwd",
)
SAMPLER = _any(r"ArgMax")
EMBEDDING = _any(r"Embedding_")
GATHER = _any(r"^GatherV2$")  # the embedding's type, which other lookups share
PIPELINE_TRANSFER = _any(r"^hcom_(send|receive)")
NORM = _any(r"(?i:(rms|layer)_?norm)")
MATRIX = _any(r"(?i:matmul|conv[23]?d|gemm)")
FORMAT_CONVERSION = _any(r"^(TransData|Cast)$")
MOE_EXCHANGE = _any(r"MoeDistribute(Dispatch|Combine)|DispatchFFNCombine|DispatchGmmCombine")
AI_CPU_CORE = "AI_CPU"


def is_own_code(frame: str) -> bool:
    """Whether a Python frame lies outside torch, Python's built-ins and its standard library."""
    match = _FRAME.fullmatch(frame)
    if not match or frame.startswith("<"):
        return False
    path = re.sub(r".*(site-packages|dist-packages|/lib/python3[.\d]*)/", "", match["file"])
    package = path.split("/")[0].removesuffix(".py")
    return package not in ("torch", "torch_npu") and package not in sys.stdlib_module_names


def short_function(name: str) -> str:
    """`vllm/v1/sample/sampler.py(73): forward` reads `forward (sampler.py)`."""
    match = _FRAME.fullmatch(name)
    return f"{match['function']} ({PureWindowsPath(match['file']).name})" if match else name
