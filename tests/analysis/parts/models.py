"""Kernel sequences of several families of models, each kernel under its right part (model-labelled)."""

from tests.analysis.operators.operator_rows import collective, kernel, kernel_frame

INPUTS = (
    "other: Fill Index Cast _compute_slot_mapping_kernel | embedding: aclnnEmbedding_GatherV2AiCore_GatherV2"
)
HEAD = "norm: AddRmsNorm | lm_head: Index MatMulV2 | communication: hcom_allGather_"
GREEDY = "sampling: Cast ArgMaxV2 Cast"
RANDOM = "sampling: Cast RealDiv Sort ApplyTopKTopPWithSorted SoftmaxV2 DSARandomUniform Log RealDiv ArgMaxV2"
SUM = "communication: hcom_allReduce_"

MLP = f"norm: AddRmsNorm | mlp: MatMulV2 SwiGlu MatMulV2 | {SUM}"
MOE = (
    "norm: AddRmsNorm | moe: MatMulV2 SwiGlu MatMulV2 MatMulV2 Sigmoid Mul MatMulV2 MoeGatingTopKSoftmaxV2 "
    f"MoeInitRoutingV3 GroupedMatmul SwiGlu GroupedMatmul MoeTokenUnpermute Add | {SUM}"
)
EXPERT_PARALLEL = (
    "norm: AddRmsNorm | moe: Cast MatMulV2 MoeGatingTopK | communication: MoeDistributeDispatchV2 | "
    "moe: GroupedMatmul DequantSwigluQuant GroupedMatmul | communication: MoeDistributeCombineV2 | "
    "moe: DynamicQuant QuantBatchMatmulV3 SwiGlu DynamicQuant QuantBatchMatmulV3 Muls Add"
)
FUSED_MOE = "norm: AddRmsNorm | moe: MatMulV2 MoeGatingTopK DispatchFFNCombine"
GQA = (
    "norm: AddRmsNorm | attention: MatMulV2 Slice RmsNorm Slice RmsNorm RopeWithSinCosCache "
    f"reshape_and_cache_200000000 PagedAttentionMaskNdKernel MatMulV2 | {SUM}"
)
MLA = (
    "norm: AddRmsNorm | attention: AscendQuantV2 QuantBatchMatmulV3 RmsNorm QuantBatchMatmulV3 BatchMatMulV2 "
    f"InterleaveRope KvRmsNormRopeCache FusedInferAttentionScore TransposeBatchMatMul MatMulV2 | {SUM}"
)
SPARSE = (
    "norm: AddRmsNormBias | attention: mla_preprocess_0_mix_aic MatMulV2 LayerNormV3 MatMulV2 "
    "RotaryPositionEmbedding ConcatD ScatterNdUpdate MatMulV2 LightningIndexer SparseFlashAttention "
    f"batch_matmul_transpose_0 QuantBatchMatmulV3 | {SUM}"
)
LINEAR = (
    "norm: AddRmsNormBias | attention: MatMulV2 MatMulV2 fused_qkvzba_split_reshape_cat_kernel "
    "_causal_conv1d_update_kernel_npu_tiled fused_sigmoid_gating_delta_rule_update_kernel RmsNorm Swish Mul "
    f"MatMulV2 | {SUM}"
)
SANDWICH = (
    "norm: Add GemmaRmsNorm | attention: MatMulV2 GemmaRmsNorm GemmaRmsNorm ApplyRotaryPosEmb "
    "ScatterPaKvCache FusedInferAttentionScore MatMulV2 | norm: GemmaRmsNorm Add GemmaRmsNorm | "
    "mlp: MatMulV2 Slice GeluV2 Mul MatMulV2 | norm: GemmaRmsNorm"
)
CLASSIC = (
    "norm: Add LayerNormV3 | attention: MatMulV2 ScatterPaKvCache FusedInferAttentionScore MatMulV2 | "
    "norm: Add LayerNormV3 | mlp: MatMulV2 Relu MatMulV2"
)
_VISION_LAYER = (
    "LayerNormV3 MatMulV2 RotaryPositionEmbedding FlashAttentionScore MatMulV2 Add "
    "LayerNormV3 MatMulV2 Gelu MatMulV2 Add "
)
VISION = f"encoder: Conv3DV2 {_VISION_LAYER * 3} LayerNormV3 MatMulV2 Gelu MatMulV2"
DRAFT = (
    "draft: aclnnEmbedding_GatherV2AiCore_GatherV2 RmsNorm RmsNorm ConcatD MatMulV2 RmsNorm MatMulV2 "
    "KvRmsNormRopeCache FusedInferAttentionScore MatMulV2 AddRmsNorm MatMulV2 SwiGlu MatMulV2 AddRmsNorm "
    "MatMulV2 ArgMaxV2"
)

# A step of each, and its number of layers.
MODELS = {
    "dense": ([INPUTS, *[GQA, MLP] * 4, HEAD, RANDOM], 4),
    "moe": ([INPUTS, *[GQA, MOE] * 4, HEAD, GREEDY], 4),
    "mla with a draft": ([INPUTS, MLA, MLP, *[MLA, EXPERT_PARALLEL] * 3, HEAD, GREEDY, DRAFT, DRAFT], 4),
    "sparse": ([INPUTS, SPARSE, MLP, *[SPARSE, FUSED_MOE] * 3, HEAD, RANDOM], 4),
    "hybrid": ([INPUTS, *[*[LINEAR, MOE] * 3, GQA, MOE] * 2, HEAD, GREEDY], 8),
    "sandwich norms": ([INPUTS, *[SANDWICH] * 4, HEAD, GREEDY], 4),
    "layer norms": ([INPUTS, *[CLASSIC] * 4, HEAD, GREEDY], 4),
    "vision": ([VISION, INPUTS, *[GQA, MLP] * 4, HEAD, GREEDY], 4),
}


def labelled(blocks):
    """Pairs of a kernel's name and its part."""
    groups = (group.split(": ") for block in blocks for group in block.split(" | "))
    return [(name, part) for part, names in groups for name in names.split()]


def rows_of(names, time_us=lambda place, name: 10):
    rows, now = [], 0
    for place, name in enumerate(names):
        length = time_us(place, name)
        if name.startswith("hcom"):
            rows.append(collective(name, now, length))
        else:
            rows.append(
                kernel(name.rpartition("_")[2] if name.startswith("aclnn") else name, now, length, name=name)
            )
        now += length
    return rows


def frame_of(names):
    return kernel_frame(rows_of(names))
