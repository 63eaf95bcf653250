"""What a device task is for. Task types drift, so a task computes unless it is known to do something else."""

import re

import numpy as np

from viewer.model.arrays import NONE, Bools, Int8s, Int64s
from viewer.model.tasks import TaskRole

# The runtime names its own tasks in capitals (hicann/runtime, src/runtime/core/src/profiler/profiler.cc).
# New ones keep appearing, such as MODEL_WAIT_COMPLETE, so they are known by their words.
_RUNTIME_TASK = re.compile(r"[A-Z][A-Z0-9_ ]*")
_ROLE_WORDS = {
    TaskRole.COPY: "MEMCPY MEMSET PCIE",
    TaskRole.WAIT: "WAIT",
    TaskRole.BOOKKEEPING: (
        "EVENT NOTIFY RECORD WRITE MODEL GRAPH MAINTENANCE STREAM LABEL PROFILING PROFILER HOLDER FLIP NOP"
    ),
}

# The sub-tasks of a collective. Their spelling tells them from the runtime's own NOTIFY_WAIT and WRITE_VALUE.
_COLLECTIVE_TYPES = frozenset(
    {"COMMUNICATION", "HCCL", "HCCL_AI_CPU", "SDMA", "RDMASend", "Memcpy", "Reduce_Inline", "Reduce Inline"}
    | {"Notify Wait", "Notify_Wait", "Notify Record", "Notify_Record", "Write Value", "Write_Value"}
)
_COLLECTIVE_NAME = re.compile(r"^hcom_|(Aiv|Aicpu)Kernel(_\d+)?$")
_CORE_TYPE = re.compile(r"(KERNEL_)?(AI_?CORE|AI_VECTOR_CORE|AIVEC|AI_?CPU|MIX_AI[CV])|DSA_SQE")

_GPU_ROLES = {
    "gpu_memcpy": TaskRole.COPY,
    "gpu_memset": TaskRole.COPY,
    "memcpy": TaskRole.COPY,
    "memset": TaskRole.COPY,
    "cuda_sync": TaskRole.WAIT,
}
GPU_CATEGORIES = frozenset({"kernel", *_GPU_ROLES})
# cross_device_reduce is vLLM's own all-reduce. DeepEP keeps the kernels that communicate in namespaces named
# for their transport (deepseek-ai/profile-data, train.json), apart from those that only prepare.
_GPU_COLLECTIVE = re.compile(
    r"^(void )?(ms|[nr])ccl|cross_device_reduce|quickreduce|(one|two)_?shot_all_?reduce"
    r"|(deep_ep|dpsk::ep)::int(er|ra)node",
    re.IGNORECASE,
)


def task_role(name: str, task_type: str = "") -> TaskRole:
    """The role of a task on an Ascend stream. Whole collectives are recorded apart from the streams."""
    if _COLLECTIVE_NAME.search(name) or task_type in _COLLECTIVE_TYPES:
        return TaskRole.COMMUNICATION_PART
    if _CORE_TYPE.fullmatch(task_type):
        return TaskRole.COMPUTE
    if name in _COLLECTIVE_TYPES:
        return TaskRole.COMMUNICATION_PART
    for text in filter(_RUNTIME_TASK.fullmatch, (name, task_type)):
        words = set(text.replace("_", " ").split())
        for role, known in _ROLE_WORDS.items():
            if words.intersection(known.split()):
                return role
    return TaskRole.COPY if task_type == "SDMA_SQE" else TaskRole.COMPUTE


def gpu_task_role(name: str, category: str) -> TaskRole:
    """The role of a task in a PyTorch trace, given its category in lower case."""
    return _GPU_ROLES.get(
        category, TaskRole.COMMUNICATION if _GPU_COLLECTIVE.search(name) else TaskRole.COMPUTE
    )


def shared_by_replays(connection: Int64s, role: Int8s) -> Bools:
    """Whether each task's connection id is one that several kernels, or several collectives, carry.

    The tasks of an ACL graph keep one id a stream through all replays. It dates from the graph's capture,
    so a CANN call with the same number has nothing to do with them.
    """
    shared = np.zeros(len(connection), bool)
    for kind in (TaskRole.COMPUTE, TaskRole.COMMUNICATION):
        ids, counts = np.unique(connection[role == kind], return_counts=True)
        shared |= np.isin(connection, ids[counts > 1])
    shared[connection == NONE] = False
    return shared
