"""What each release does by default, and how it is profiled. A bound is the first release checked."""

from viewer.releases.version import ASCEND, VLLM, Feature, Version

V0_BY_DEFAULT = Feature(ASCEND, "the release notes", before="0.9.2")
LAST_TORCH_NPU_WITH_V0 = Version(2, 5, 1)  # vllm-ascend 0.9 and 0.10.0 run on this or an older one
FULL_DECODE_GRAPHS = Feature(ASCEND, "vllm_ascend/platform.py", since="0.11")
ASYNC_SCHEDULING = Feature(ASCEND, "the release notes", since="0.10.2")
ASYNC_BY_DEFAULT = Feature(VLLM, "vllm/config/vllm.py", since="0.14")
CPU_BINDING_BY_DEFAULT = Feature(ASCEND, "vllm_ascend/ascend_config.py", since="0.15")

PROFILER_OPTION = Feature(ASCEND, "vllm_ascend/worker/worker.py", since="0.14")
STACKS = Feature(ASCEND, "vllm_ascend/worker/worker_v1.py", since="0.10.1")
STACKS_FORCED = Feature(ASCEND, "vllm_ascend/worker/worker.py", since="0.13", before="0.14")
STACKS_OFF_BY_DEFAULT = Feature(VLLM, "vllm/config/profiler.py", since="0.18", before="0.18.1")
PROFILING_BY_OPTION = (
    "VLLM_CUSTOM_SCOPES_FOR_PROFILING=1 vllm serve MODEL --profiler-config "
    """'{"profiler":"torch","torch_profiler_dir":"/tmp/vllm_profile","""
    """"torch_profiler_with_stack":false,"ignore_frontend":true}'"""
)
PROFILING_BY_VARIABLE = (
    "VLLM_TORCH_PROFILER_DIR=/tmp/vllm_profile VLLM_TORCH_PROFILER_WITH_STACK=0 vllm serve MODEL"
)
