"""Names that the analysis looks for. They change with releases of vLLM, torch_npu and CANN.

Each group names its upstream source. "Seen" marks a name taken from real traces.
"""

import re
import sys
from functools import lru_cache
from pathlib import PureWindowsPath

from viewer.model.causes import Phase, StepKind
from viewer.model.kernel_roles import Role
from viewer.support.prose import LONGEST_NAME, shortened

_FRAME = re.compile(r"(?P<file>.*)\(\d+\): (?P<function>.*)")
_RUNNER = r"model_runner\w*\.py"


def _frame(file: str, functions: str) -> str:
    """A Python frame by file suffix and function, never by line."""
    return rf"{file}\(\d+\): (?:{functions})$"


def _function(names: str) -> str:
    return _frame("", names)


def _table(*rows: tuple[Role, str]) -> tuple[tuple[Role, re.Pattern[str]], ...]:
    return tuple((role, re.compile(pattern)) for role, pattern in rows)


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
    r"^<built-in method cpu of Tensor",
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
# vLLM v0.18.0, v1/engine/core.py, distributed/device_communicators/shm_broadcast.py and distributed/utils.py.
ENGINE_WAIT = _any(_frame(r"core\.py", "_process_input_queue"))
WORKER_WAIT = _any(_frame(r"shm_broadcast\.py", "dequeue|acquire_read"))
WAITING_FUNCTION = _any(WORKER_WAIT.pattern, _frame(r"distributed/utils\.py", "sched_yield"))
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

# Where a host thread waits, and for what.

# vLLM, vllm/distributed/kv_transfer/kv_connector/v1/base.py: the hooks that a worker calls in each step.
KV_CONNECTOR = _any(
    _function("start_load_kv|wait_for_layer_load|save_kv_layer|wait_for_save"),
    r"(^|/)(kv_transfer|kv_connector|lmcache\w*|mooncake\w*)/.*\(\d+\): ",
)

# vLLM, vllm/v1/worker/dp_utils.py, vllm/v1/worker/gpu/dp_utils.py and DPEngineCoreProc in v1/engine/core.py;
# vllm-ascend, worker/model_runner_v1.py. Before each step the ranks agree on a batch size through the CPU.
AGREEMENT_FRAME = _any(
    _function(r"\w*_across_dp\w*|_synchronize_dp_ranks|_has_global_unfinished_reqs|has_unfinished_dp")
)
# PyTorch, torch/csrc/distributed/c10d: the operator of any backend, and Gloo's own span on its thread.
PROCESS_GROUP_CALL = _any(r"^c10d::(allreduce_|allgather_|_allgather_base_|broadcast_|barrier)")
GLOO_CALL = _any(r"^gloo:(all_reduce|all_gather|barrier)")

# vLLM, vllm/distributed/parallel_state.py, GroupCoordinator: hidden states pass from stage to stage.
PIPELINE_FRAME = _any(_function("i?recv_tensor_dict|i?send_tensor_dict|wait_for_comm"))
PIPELINE_OPERATOR = _any(r"^gloo:recv")
# Ray, python/ray/dag/compiled_dag_node.py: a worker's next input, from the engine or from the stage before.
RAY_CHANNEL = _any(_frame(r"compiled_dag_node\.py", "_read"), r"ray/experimental/channel/.*: read$")

# vLLM, vllm/v1/structured_output, and the libraries behind its backends.
STRUCTURED_OUTPUT = _any(
    _function(r"\w*grammar_bitmask"),
    r"(^|/)(structured_output|guided_decoding|xgrammar|llguidance|outlines\w*|lmformatenforcer)/.*\(\d+\): ",
)

# Where a step is meant to wait for its own tokens. vLLM, vllm/v1/worker/gpu_model_runner.py.
TOKEN_READ = _any(_function("_bookkeeping_sync|_to_list|get_output|parse_output"))
# vLLM, vllm/v1/engine/core.py: the loop that schedules a step before the last one has ended.
ASYNC_LOOP = _any(_frame(r"core\.py", "step_with_batch_queue"))
# The operators of .cpu(), .item() and their like, which show even without stacks.
READ_BACK_OPERATOR = _any(r"^aten::(_to_copy|to|copy_|item|_local_scalar_dense|nonzero)$")

# A copy that should return at once, but cannot while its host memory is unpinned.
ASYNC_COPY_CALL = _any(r"(?i:memcpy)\w*Async")

BLOCKED = _any(
    r"^<built-in function (sleep|select)>",
    r"^<built-in method (acquire of _thread\.|poll of select\.|recv\w* of \S*socket|get of _queue\.)",
    _frame(r"(^|/)threading\.py", "wait|join"),
    _frame(r"zmq/sugar/\w+\.py", r"poll|recv\w*"),
)

# The API server's work on a request before the engine hears of it. vLLM 0.32, vllm/renderers; before that,
# vllm/inputs/preprocess.py and vllm/entrypoints/chat_utils.py.
FRONTEND_WORK = _any(
    r"(^|/)vllm/(renderers/|multimodal/|inputs/|entrypoints/chat_utils|v1/engine/(input_)?processor)",
    r"(^|/)(transformers|tokenizers|PIL|torchvision|librosa|soundfile|cv2|decord)[/.].*\(\d+\): ",
    r"^aten::",
)

# Code that belongs to the serving stack itself. What it calls beyond these is a plugin or a library.
SERVING_CODE = _any(r"(^|/)(vllm|vllm_ascend|sglang|ray|triton)/(?!.*site-packages/(?!vllm|sglang))")
# Frames that stand for a whole part of the step, so that their own time is many small things.
ORDINARY_FUNCTION = _any(
    _function(
        r"forward\w*|__call__|step\w*|execute_model\w*|sample_tokens|_?propose\w*|_?prepare_inputs|build"
    )
)
# These wait for one recorded point of a stream. The other blocking calls wait for all that was issued.
EVENT_SYNC = re.compile(r"SynchronizeEvent|EventSynchronize|^Event::synchronize$")
# With memory that is not pinned, a copy under any name returns only when it is done.
COPY_CALL = re.compile(r"(?i:memcpy)")
# A replayed attention kernel starts once the host has given it this step's parameters.
ATTENTION_UPDATED = re.compile(r"aclmdlRICaptureTaskUpdateEnd$|\(\d+\): graph_task_update_end$")
# Under asynchronous scheduling, vLLM reads a step's tokens here, after it has issued the next step.
LATE_OUTPUT_FRAME = re.compile(r"(model_runner\w*|async_utils)\.py\(\d+\): get_output$")

# Kernels that the vendor counts as computing, but that do not run the model. They match by name or type.

# HCCL, hccl_aiv.cc, g_aivKernelInfoList. Inside a graph these have no hcom row, and msprof's
# overlap_analysis_processor.cpp leaves only names that end in AivKernel or AicpuKernel out of Computing.
BARE_COLLECTIVE = _any(
    r"^aiv_(all_?reduce|all_?gather|reduce|all_?to_?all|broadcast|scatter|send|recv|sync)",
    r"^(?i:hcom|hccl)_?(?i:all_?reduce|all_?gather|reduce_?scatter|all_?to_?all|broadcast)",
)
# HCCL, kernel_launch.cc, HcclLaunchAicpuKernel: the AI CPU task that drives a collective.
COLLECTIVE_DRIVER = _any(r"AicpuKernel(_\d+)?$", r"^RunAicpu", r"^(?i:hccl)")
POINT_TO_POINT = _any(r"(?i:send|recv|receive)")
# Collectives of one communicator run in order. The name holds it: hcom_allReduce__503_14632_103.
COMMUNICATOR = re.compile(r"^hcom_[A-Za-z]+_(?:AicpuKernel)?_(\d+)_")

# vllm-ascend 0.18.0, ops/fused_moe/moe_comm_method.py. An exchange only moves tokens between experts;
# FusedMC2CommImpl's one operator also runs the experts.
UNFUSED_EXCHANGE = _any(r"MoeDistribute(Dispatch|Combine)")
FUSED_MOE = _any(r"(?i:Dispatch_?(FFN|Gmm)_?Combine)|FusedDeepMoe")

# Sampling, where no phase tells it. Sort and softmax do not count, since routers and attention use them too.
SAMPLING = _any(r"(?i:top_?k_?top_?p|top_?p_|gumbel|multinomial|rejection_\w*sample)|DSARandomUniform")
# Triton names a kernel after its Python function.
TRITON_KERNEL = _any(r"(?i:triton)", r"^_?[a-z][a-z0-9_]*_kernel(_\w+)?$")

QUEUED_OPERATOR = _any(r"^Dequeue@aclnn")
# CANN, aclrtMemcpyAsync in docs/zh/api_ref/11-03_memory_copy_and_set.md: with unpinned host memory it
# returns only after the copy. So these calls block whenever they take long.
MAY_BLOCK = _any(r"(?i:memcpy|memset)", r"^(cuda|hip)Free$", r"aclrtFree(Host)?$")

# A kernel's role in a language model, on Ascend, CUDA and ROCm.
# Patterns match word stems, so that a new variant of an operator (V3, Quant, Custom) keeps its role.
# Ascend names are from vllm-project/vllm-ascend 001c5b5 (csrc/build_aclnn.sh) and its vllm_ascend/ops/triton,
# from the operator lists of Ascend/msmodeling 8a2288d (tensor_cast/performance_model/profiling_database), and
# from the recorded rows in mindie-agent/profiler (tests/fixtures). GPU names are from traces of vLLM and
# SGLang in AMD-AGI/TraceLens 171dd74 and ijpq/vllm 506661f, with the stems of related kernels.

# Tried in order, on the name in lower case and without underscores.
_ROLES = _table(
    (Role.BACKWARD, r"grad(v\d)?\b|backprop|backward|bwd|applyadam|fusedadam"),
    (Role.COLLECTIVE_DRIVER, r"aicpukernel"),
    (Role.DRAFT_INPUT, r"eagle|prepareinputspadded"),
    (Role.INPUT, r"computeslotmapping|prepareposseqlens|prepareprefillinputs|gatherblocktables"),
    (Role.UNKNOWN, r"metadata|kvindices|slotmapping|ssmstates|postprocessmamba|kvcachebyblock"),
    (Role.EXPERTS, r"dispatch(ffn|gmm)combine|megamoe|(allto?allv).*matmul|groupedmatmul"),
    (Role.EXPERT_EXCHANGE, r"moedistribute|moe(dispatch|combine)normal|notifydispatch|deepep|::ep::"),
    (Role.PRODUCT, r"matmul(allreduce|reducescatter|allto)|(allgather|alltoall)matmul"),
    (Role.STAGE_TRANSFER, r"^hcom(send|receive)"),
    (
        Role.COLLECTIVE,
        r"^hcom|all(reduce|gather|toall)|reducescatter|[nr]ccl|crossdevicereduce|^aivbroadcast",
    ),
    (Role.RESIDUAL_NORM, r"\bm?hc(pre|post)|attnres"),
    (Role.CACHE_WRITE, r"(reshape|concat)andcache|scatterpa|scatterndupdatesk|ropecache|storekv|kvcompress"),
    (Role.CACHE_WRITE, r"mla(preprocess|prolog)|setmlakv|kvcachescatter"),
    (Role.LINEAR_ATTENTION, r"deltarule|recurrentkda|chunkkda|lightningatt|selective(scan|state)|chunkscan"),
    (Role.LINEAR_ATTENTION, r"causalconv|chunkfwd(kernel)?o|fusedrecurrent|linearatt"),
    (
        Role.ATTENTION_HELPER,
        r"rope(?!r)|rotary|indexer|compressor|indexscore|mqalogits|splitqkv|qk(rms)?norm",
    ),
    (Role.ATTENTION_HELPER, r"gdn|\bkda|l2norm|normgated|layernormfwd1pass|solvetril|recomputewu|merge16x16"),
    (Role.ATTENTION_HELPER, r"\bchunk(local|scaled|state|cumsum)|reducesegments|gatherpakv|pagedcacheload"),
    (Role.ATTENTION, r"attention|attn|flashfwd|fmha|(?<!m)mla|batch(decode|prefill)with|\bpa(fwd|decode)"),
    (Role.EXPERTS, r"moe|expert|topkgating|groupedtopk|groupedgemm|groupproblemshape|matmulogs"),
    (Role.EXPERTS, r"topkforward|bitmatrix|combinedrouting|finalizematmul"),
    (Role.RESIDUAL_NORM, r"add(gemma)?(rms|layer)norm"),
    (Role.PRODUCT, r"matmul|gemm(?!a)|gemv|^cijk|nvjet|marlin|machete|scaledmm|wvsplitk|\bconv[23]d"),
    (Role.NORM, r"(rms|layer)norm|rmskernel|\blnfwd"),
    (Role.GATED_ACTIVATION, r"swiglu|geglu|situ(mx)?quant|(act|silu|gelu|gelutanh)(and)?mul"),
    (Role.ACTIVATION, r"gelu|silu|swish|relu"),
    (Role.SAMPLER, r"argmax|topktopp|rejection|sampl(e|ing)(?!d)(?<!upsample)|gumbel|multinomial|penalt"),
    (Role.NOISE, r"randomuniform|exponential"),
    (Role.EMBEDDING, r"embedding"),
    (Role.GATHER, r"^(gather(v\d)?|index(check)?)\b|indexselect|vectorizedgather|indexelementwise"),
    (Role.ADD, r"^add\b|functoradd"),
    (Role.CAST, r"^cast\b|directcopy"),
    (Role.CONCATENATION, r"^concat(v\d)?d?\b|catarraybatched"),
    (Role.PAD, r"^(memset|pad(v\d)?)\b"),
)
# torch.compile names a fused kernel after every operator near it, even those that it does not run.
_COMPILED = re.compile(r"triton_(poi|red|per|tem|unk)_fused")
_COMPILED_ROLES = _table(
    (Role.PRODUCT, r"^tritontem"),
    (Role.EMBEDDING, r"(?<!rotary)embedding"),
    (Role.NORM, r"rsqrt|(rms|layer)norm"),
    (Role.SAMPLER, r"argmax"),
    (Role.ACTIVATION, r"gelu|silu|relu"),
)
FUSED_WITH_A_COLLECTIVE = re.compile(r"(?i)all_?(reduce|gather|to_?all)|reduce_?scatter")
_LONGEST_KERNEL_NAME = 400


def role_of(name: str, kernel_type: str) -> Role:
    """`aclnnMatmul_CastAiCore_Cast` is a cast, so only the type counts where a name has that form."""
    if name.startswith("aclnnEmbedding_Gather"):
        return Role.EMBEDDING
    text = kernel_type if name.startswith("aclnn") or name == kernel_type else f"{kernel_type} {name}"
    text = text[:_LONGEST_KERNEL_NAME].lower().replace("_", "")
    table = _COMPILED_ROLES if _COMPILED.match(name) else _ROLES
    return next((role for role, pattern in table if pattern.search(text)), Role.UNKNOWN)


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
    path = re.sub(r"^.*(site-packages|dist-packages|/lib/python3[.\d]*)/", "", match["file"] if match else "")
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
