"""Kernels that the vendor counts as computing, but that do not run the model. They match by name or type."""

import re


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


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
MOE_EXCHANGE = _any(r"MoeDistribute(Dispatch|Combine)")
FUSED_MOE = _any(r"(?i:Dispatch_?(FFN|Gmm)_?Combine)|FusedDeepMoe")

# Sampling, where no phase tells it. Sort and softmax do not count, since routers and attention use them too.
SAMPLING = _any(r"(?i:top_?k_?top_?p|top_?p_|gumbel|multinomial|rejection_\w*sample)|DSARandomUniform")
# Triton names a kernel after its Python function.
TRITON_KERNEL = _any(r"(?i:triton)", r"^_?[a-z][a-z0-9_]*_kernel(_\w+)?$")

# Runtime calls that each start device work. The text export prefixes a level; the database does not.
KERNEL_LAUNCH = _any(r"^(Node@)?launch$", r"^(cu|cuda|hip)\w*LaunchKernel")
QUEUED_OPERATOR = _any(r"^Dequeue@aclnn")
# CANN, aclrtMemcpyAsync in docs/zh/api_ref/11-03_memory_copy_and_set.md: with unpinned host memory it
# returns only after the copy. So these calls block whenever they take long.
MAY_BLOCK = _any(r"(?i:memcpy|memset)", r"^(cuda|hip)Free$", r"aclrtFree(Host)?$")
