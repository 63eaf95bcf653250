"""The device tasks of a 910B, named as vllm-ascend's are, with times from a simple roofline."""

from dataclasses import dataclass
from enum import Enum, auto
from math import prod

Shape = tuple[int, ...]

CUBE = "AI_CORE"
VECTOR = "AI_VECTOR_CORE"

_BYTES_PER_NS = 800
_FLOPS_PER_NS = 230_000
_LINK_BYTES_PER_NS = 20
_ELEMENT_BYTES = 2


class Role(Enum):
    COMPUTE = auto()
    COLLECTIVE = auto()
    COPY = auto()
    CONTROL = auto()  # waits and book-keeping


@dataclass(frozen=True)
class Task:
    name: str
    type: str
    core: str
    ns: int
    operator: str  # the framework op that issues it
    api: str  # the call that the task queue carries
    inputs: tuple[Shape, ...] = ()
    output: Shape = ()
    data_type: str = "DT_BF16"
    arithmetic: float = 0.0  # shares of its time
    loading: float = 0.0
    role: Role = Role.COMPUTE

    @property
    def bytes(self) -> int:
        return prod(self.output) * _ELEMENT_BYTES


def _roofline(fixed_ns: int, flops: float, elements: float) -> tuple[int, float, float]:
    """The time, and the shares of it spent on arithmetic and on loading."""
    arithmetic, loading = flops / _FLOPS_PER_NS, elements * _ELEMENT_BYTES / _BYTES_PER_NS
    ns = fixed_ns + max(arithmetic, loading) * 1.06
    return round(ns), arithmetic / ns, (loading + fixed_ns * 0.2) / ns


def matmul(rows: int, inner: int, columns: int, *, bias: bool = False) -> Task:
    ns, arithmetic, loading = _roofline(9000, 2 * max(rows, 16) * inner * columns, (rows + columns) * inner)
    operator, api = ("aten::addmm", "aclnnAddmm") if bias else ("aten::matmul", "aclnnMatmul")
    inputs = ((rows, inner), (columns, inner), *([(columns,)] if bias else []))
    name = f"{api}_MatMulCommon_MatMulV2"
    return Task(
        name, "MatMulV2", CUBE, ns, operator, api, inputs, (rows, columns), "DT_BF16", arithmetic, loading
    )


def grouped_matmul(rows: int, inner: int, columns: int) -> Task:
    experts = 16
    ns, arithmetic, loading = _roofline(
        18_000, 2 * rows * inner * columns, min(rows, experts) * inner * columns
    )
    return Task(
        "aclnnGroupedMatmulV5_GroupedMatmul_GroupedMatmul",
        "GroupedMatmul",
        "MIX_AIC",
        ns,
        "npu::npu_grouped_matmul",
        "aclnnGroupedMatmulV5",
        ((rows, inner), (experts, inner, columns)),
        (rows, columns),
        arithmetic=arithmetic,
        loading=loading,
    )


# Name, framework op and call, by type.
_ATTENTION = {
    "FusedInferAttentionScore": ("npu::npu_fused_infer_attention_score", "aclnnFusedInferAttentionScoreV3"),
    "PagedAttentionMaskNdKernel": ("atb::_npu_paged_attention", "PagedAttentionOperation"),
    "UnpadFlashAttentionBF16NdKernel": ("atb::_npu_flash_attention_unpad", "SelfAttentionOperation"),
}


def attention(kind: str, query: Shape, keys: Shape, context: int, cached_elements: int) -> Task:
    ns, arithmetic, loading = _roofline(46_000, 8 * prod(query) * context, cached_elements)
    operator, api = _ATTENTION[kind]
    return Task(
        kind, kind, "MIX_AIC", ns, operator, api, (query, keys, keys), query, "DT_BF16", arithmetic, loading
    )


# Name, framework op, call and fixed time, by type.
_VECTOR_KERNELS = {
    "Add": ("aclnnAdd_AddAiCore_Add", "aten::add", "aclnnAdd", 2000),
    "AddRmsNormBias": ("AddRmsNormBias", "_C_ascend::npu_add_rms_norm_bias", "aclnnAddRmsNormBias", 5200),
    "ArgMaxV2": ("aclnnArgMax_ArgMaxV2AiCore_ArgMaxV2", "aten::argmax", "aclnnArgMax", 19_500),
    "Cast": ("aclnnInplaceCopy_CastAiCore_Cast", "aten::_to_copy", "aclnnInplaceCopy", 1300),
    "Fill": ("aclnnInplaceFillScalar_FillAiCore_Fill", "aten::fill_", "aclnnInplaceFillScalar", 1500),
    "GatherV2": ("aclnnEmbedding_GatherV2AiCore_GatherV2", "aten::embedding", "aclnnEmbedding", 4800),
    "Gelu": ("aclnnGelu_Gelu_Gelu", "aten::gelu", "aclnnGelu", 2700),
    "Index": ("aclnnIndex_IndexAiCore_Index", "aten::index", "aclnnIndex", 9500),
    "LayerNormV3": ("aclnnLayerNorm_LayerNormV3_LayerNormV3", "aten::layer_norm", "aclnnLayerNorm", 8000),
    "MoeGatingTopK": ("MoeGatingTopK", "npu::npu_moe_gating_top_k", "aclnnMoeGatingTopK", 8000),
    "RealDiv": ("aclnnInplaceDiv_RealDivAiCore_RealDiv", "aten::div_", "aclnnInplaceDiv", 4000),
    "ReshapeAndCacheNdKernel": (
        "ReshapeAndCacheNdKernel",
        "atb::_npu_reshape_and_cache",
        "ReshapeAndCacheOperation",
        6000,
    ),
    "RmsNorm": ("RmsNorm", "npu::npu_rms_norm", "aclnnRmsNorm", 7000),
    "RopeWithSinCosCache": ("RopeWithSinCosCache", "npu::npu_mrope", "aclnnRopeWithSinCosCache", 12_000),
    "ScatterPaKvCache": (
        "aclnnScatterPaKvCache_ScatterPaKvCache_ScatterPaKvCache",
        "npu::npu_scatter_pa_kv_cache",
        "aclnnScatterPaKvCache",
        7000,
    ),
    "Slice": ("aclnnInplaceCopy_SliceAiCore_Slice", "aten::contiguous", "aclnnInplaceCopy", 2800),
    "SoftmaxV2": ("aclnnSoftmax_SoftmaxAiCore_SoftmaxV2", "aten::softmax", "aclnnSoftmax", 42_000),
    "SwiGlu": ("SwiGlu", "npu::npu_swiglu", "aclnnSwiGlu", 9000),
    "TransData": ("trans_TransData_0", "npu::npu_format_cast", "Identity", 6000),
    "_compute_slot_mapping_kernel": (
        "_compute_slot_mapping_kernel",
        "_compute_slot_mapping_kernel",
        "_compute_slot_mapping_kernel",
        10_500,
    ),
}


def vector(kind: str, shape: Shape, output: Shape | None = None, data_type: str = "DT_BF16") -> Task:
    name, operator, api, fixed_ns = _VECTOR_KERNELS[kind]
    output = output or shape
    ns, _flops, loading = _roofline(fixed_ns, 0, prod(shape) + prod(output))
    return Task(
        name, kind, VECTOR, ns, operator, api, (shape,), output, data_type, 0.1 + loading / 3, loading
    )


def expert_exchange(direction: str, shape: Shape, waiting_ns: int = 0) -> Task:
    """MoE dispatch or combine, which waits for other ranks inside a computing kernel."""
    kind = f"MoeDistribute{direction}V2"
    ns = 38_000 + prod(shape) // 20 + waiting_ns
    operator = f"npu::npu_moe_distribute_{direction.lower()}_v2"
    return Task(
        kind, kind, "MIX_AIV", ns, operator, f"aclnn{kind}", (shape,), shape, "DT_BF16", 1500 / ns, 9000 / ns
    )


def random_noise(shape: Shape) -> Task:
    name = "aclnnInplaceUniform_DSARandomUniform_DSARandomUniform"
    ns = 60_000 + prod(shape) // 10
    return Task(
        name, "DSARandomUniform", "DSA_SQE", ns, "aten::uniform_", "aclnnInplaceUniform", (shape,), shape
    )


def ai_cpu(shape: Shape, ns: int) -> Task:
    name = "aclnnCumsum_CumsumAiCpu_Cumsum"
    return Task(name, "Cumsum", "AI_CPU", ns, "aten::cumsum", "aclnnCumsum", (shape,), shape, "INT64")


def collective(kind: str, shape: Shape, extra_ns: int = 0) -> Task:
    """`kind` is HCCL's spelling: allReduce or allGather."""
    ns = 12_000 + prod(shape) * _ELEMENT_BYTES // _LINK_BYTES_PER_NS + extra_ns
    name, operator = f"hcom_{kind}_", f"c10d::{kind.lower()}_"
    return Task(
        name, name, "COMMUNICATION", ns, operator, f"Hccl{kind.capitalize()}", (), shape, role=Role.COLLECTIVE
    )


def copy(direction: str, ns: int = 1400) -> Task:
    """`direction` is "host to device" or "device to host"."""
    api = "acl_memcpy_" + direction.replace(" ", "_")
    elements = max(ns - 1380, 20) * _LINK_BYTES_PER_NS // _ELEMENT_BYTES
    return Task(
        "MEMCPY_ASYNC", direction, "PCIE_DMA_SQE", ns, "aten::copy_", api, (), (elements,), role=Role.COPY
    )


def control(name: str, ns: int = 20, operator: str = "", api: str = "") -> Task:
    return Task(name, name, name, ns, operator, api, role=Role.CONTROL)
