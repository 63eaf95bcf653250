"""What a device task is for. Task types drift, so a task computes unless it is known to do something else."""

import re

import numpy as np

from viewer.model.arrays import NONE, Bools, Int8s, Int64s
from viewer.model.tasks import TaskRole

_ROLE_WORDS = {
    TaskRole.COPY: "MEMCPY MEMCPY_ASYNC MEMCPY_ASYNC_WITHOUT_SDMA MEMSET MEMSET_ASYNC PCIE_DMA",
    TaskRole.WAIT: "EVENT_WAIT STREAM_WAIT_EVENT NOTIFY_WAIT MEM_WAIT_VALUE CAPTURE_WAIT IPC_EVENT_WAIT",
    TaskRole.BOOKKEEPING: (
        "EVENT_RECORD EVENT_RESET NOTIFY_RECORD IPC_EVENT_RECORD CAPTURE_RECORD MEM_WRITE_VALUE WRITE_VALUE "
        "MODEL_EXECUTE MODEL_MAINTAINCE MODEL_END_GRAPH MODEL_TASK_UPDATE END_GRAPH MAINTENANCE "
        "STREAM_ACTIVE STREAM_SWITCH LABEL_SET LABEL_SWITCH LABEL_GOTO STREAM_LABEL_SWITCH_BY_INDEX "
        "PROFILING_ENABLE PROFILING_DISABLE PROFILER_TRACE PROFILER_TRACE_EX PLACE_HOLDER FLIP FLIP_TASK NOP"
    ),
}
_ROLE_OF_WORD = {word: role for role, words in _ROLE_WORDS.items() for word in words.split()}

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
# cross_device_reduce is vLLM's own all-reduce.
_GPU_COLLECTIVE = re.compile(r"^(void )?[nr]ccl|cross_device_reduce", re.IGNORECASE)


def task_role(name: str, task_type: str = "") -> TaskRole:
    """The role of a task on an Ascend stream. Whole collectives are recorded apart from the streams."""
    if _COLLECTIVE_NAME.search(name) or task_type in _COLLECTIVE_TYPES:
        return TaskRole.COMMUNICATION_PART
    if _CORE_TYPE.fullmatch(task_type):
        return TaskRole.COMPUTE
    if name in _COLLECTIVE_TYPES:
        return TaskRole.COMMUNICATION_PART
    for word in (name, task_type):
        if (role := _ROLE_OF_WORD.get(word.removesuffix("_SQE"))) is not None:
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
