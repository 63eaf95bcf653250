"""What a kernel's name says about its role in a language model, on Ascend, CUDA and ROCm.

Patterns match word stems, so that a new version or variant of an operator (V3, Quant, Custom) keeps its role.
Ascend names are from vllm-project/vllm-ascend 001c5b5 (csrc/build_aclnn.sh) and its vllm_ascend/ops/triton,
from the operator lists of Ascend/msmodeling 8a2288d (tensor_cast/performance_model/profiling_database), and
from the recorded rows in mindie-agent/profiler (tests/fixtures). GPU names are from traces of vLLM and SGLang
in AMD-AGI/TraceLens 171dd74 and ijpq/vllm 506661f, with the stems of related kernels.
"""

import re
from enum import IntEnum, auto


class Role(IntEnum):
    UNKNOWN = 0  # takes the part of its surroundings
    PRODUCT = auto()
    NORM = auto()  # between blocks or inside one
    RESIDUAL_NORM = auto()  # also adds or mixes the residual, which marks a block's edge
    ATTENTION = auto()
    LINEAR_ATTENTION = auto()
    CACHE_WRITE = auto()
    ATTENTION_HELPER = auto()  # rotary, indexers, gates
    GATED_ACTIVATION = auto()
    ACTIVATION = auto()  # also used outside feed-forward blocks
    EXPERTS = auto()  # with their router
    EXPERT_EXCHANGE = auto()
    COLLECTIVE = auto()
    COLLECTIVE_DRIVER = auto()  # runs on the AI CPU, beside the computing
    STAGE_TRANSFER = auto()  # between pipeline stages
    EMBEDDING = auto()
    SAMPLER = auto()
    NOISE = auto()  # may be drawn early, on a stream of its own
    INPUT = auto()
    DRAFT_INPUT = auto()
    GATHER = auto()
    ADD = auto()
    CAST = auto()
    CONCATENATION = auto()
    PAD = auto()
    BACKWARD = auto()


def _table(*rows: tuple[Role, str]) -> tuple[tuple[Role, re.Pattern[str]], ...]:
    return tuple((role, re.compile(pattern)) for role, pattern in rows)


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
_LONGEST_NAME = 400


def role_of(name: str, kernel_type: str) -> Role:
    """`aclnnMatmul_CastAiCore_Cast` is a cast, so only the type counts where a name has that form."""
    if name.startswith("aclnnEmbedding_Gather"):
        return Role.EMBEDDING
    text = kernel_type if name.startswith("aclnn") or name == kernel_type else f"{kernel_type} {name}"
    text = text[:_LONGEST_NAME].lower().replace("_", "")
    table = _COMPILED_ROLES if _COMPILED.match(name) else _ROLES
    return next((role for role, pattern in table if pattern.search(text)), Role.UNKNOWN)
