import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.readers.trace.traces import (
    CANN,
    HARDWARE,
    HCCL,
    PYTHON,
    call,
    flow,
    label,
    labels,
    linked,
    ns,
    op,
    read,
    span,
    task,
)
from viewer.model.arrays import NONE
from viewer.model.tasks import TaskRole
from viewer.readers.task_roles import task_role
from viewer.readers.trace.flows import match_latest


def test_replayed_kernels_are_not_tied_to_a_call_that_shares_their_id(tmp_path):
    events = [
        *labels(),
        call("Node@launch", 0, 5, connection=7),
        call("AscendCL@aclrtFree", 6, 1, connection=8),
    ]
    for start, connection in ((100, 50), (200, 51)):
        events += [
            call("AscendCL@aclmdlRIExecuteAsync", start, 5, connection),
            task("MODEL_EXECUTE", start + 10, 1, connection, task_type="MODEL_EXECUTE"),
            task("NOTIFY_WAIT", start + 11, 30, connection, task_type="NOTIFY_WAIT"),
            task("MatMul", start + 12, 5, connection=7, stream=9),
            flow("f", "HostToDevice", "900", start + 12, HARDWARE, 9),
        ]
    events += [
        task("OnlyOnce", 300, 1, connection=8, stream=10),
        flow("f", "HostToDevice", "1", 300, HARDWARE, 10),
    ]
    replay = "AscendCL@aclmdlRIExecuteAsync"
    assert linked(read(tmp_path, events), "launch") == [replay, replay, None, replay, replay, None, None]


def test_kernels_that_share_an_id_keep_the_launch_that_their_flow_confirms(tmp_path):
    events = [*labels(), call("Node@launch", 0, 5, 7), flow("s", "HostToDevice", "5", 1, CANN, 1)]
    for start in (10, 20):
        events += [task("Part", start, 5, 7), flow("f", "HostToDevice", "5", start, HARDWARE, 2)]
    assert linked(read(tmp_path, events), "launch") == ["Node@launch"] * 2


@pytest.mark.parametrize("ids", [(2**64 + 5, 5), (2**64, 8), (2**70, 2**70 + 1), ("a-1", "a-2"), (5, 5)])
def test_flow_ids_of_any_size_or_reused(tmp_path, ids):
    events = labels()
    for start, number in zip((0, 1000), ids, strict=True):
        events += [
            task("Add", start + 500, 5),
            flow("f", "HostToDevice", str(number), start + 500, HARDWARE, 2),
            flow("s", "HostToDevice", str(number), start, CANN, 3),
        ]
    tasks = read(tmp_path, events).tasks
    assert tasks.launch_mark.tolist() == [ns(0), ns(1000)]
    assert tasks.launch_thread.tolist() == [3, 3]


def test_two_streams_that_start_together_keep_their_own_operators(tmp_path):
    events = [*labels(), op("outer", 0, 50), op("late", 20, 5), op("early", 10, 5)]
    for name, start, stream in (("A", 20, 2), ("B", 10, 3)):
        events += [
            task(name, 100, 5, stream=stream),
            flow("s", "async_npu", ns(100), start, PYTHON, 1),
            flow("f", "async_npu", ns(100), 100, HARDWARE, stream),
        ]
    events.append(task("EVENT_RECORD", 100, 0, task_type="EVENT_RECORD_SQE"))
    content = read(tmp_path, events)
    operators = dict(zip(linked(content, "slice"), linked(content, "operator"), strict=True))
    assert operators == {"A": "late", "B": "early", "EVENT_RECORD": None}


def test_the_queue_links_by_flows_where_it_has_no_ids(tmp_path):
    events = [
        span("Enqueue", 0, 2, cat="enqueue"),
        span("Dequeue@Add", 5, 2, tid=2, cat="dequeue"),
        flow("s", "async_task_queue", 4, 0, PYTHON, 1),
        flow("f", "async_task_queue", 4, 5, PYTHON, 2),
    ]
    content = read(tmp_path, events)
    pair = [*content.queue.enqueue, *content.queue.dequeue]
    assert [content.slices.name_of(index) for index in pair] == ["Enqueue", "Dequeue@Add"]


@pytest.mark.parametrize(
    ("process", "thread"), [("HCCL", "Communication OP"), ("Communication", "Group tp:0 Communication")]
)
def test_a_collective_counts_once(tmp_path, process, thread):
    events = [
        *labels(),
        label(HCCL, process),
        label(HCCL, thread, "thread_name"),
        label(HCCL, "Plane 0", "thread_name", tid=1),
        span("hcom_allReduce__1_0_1", 10, 9, HCCL, 0),
        span("Notify_Wait", 11, 3, HCCL, 1),
        task("AivKernel", 12, 5, task_type="AI_VECTOR_CORE"),
    ]
    assert read(tmp_path, events).tasks.role.tolist() == [TaskRole.COMMUNICATION, TaskRole.COMMUNICATION_PART]


def test_gpu_graphs_and_nccl(tmp_path):
    ids = {"args": {"correlation": 3}}
    events = [
        span("cudaGraphLaunch", 0, 5, cat="cuda_runtime", **ids),
        span("gemm", 10, 5, 0, 7, cat="kernel", **ids),
        span("gemm", 20, 5, 0, 7, cat="kernel", **ids),
        span("ncclDevKernel_AllReduce_Sum_bf16_RING_LL", 30, 5, 0, 7, cat="kernel", **ids),
        span("Memcpy DtoH", 40, 5, 0, 7, cat="gpu_memcpy"),
        span("forward", 10, 25, 0, 7, cat="gpu_user_annotation"),
    ]
    content = read(tmp_path, {"traceEvents": events})
    assert [TaskRole(r).name for r in content.tasks.role] == ["COMPUTE", "COMPUTE", "COMMUNICATION", "COPY"]
    assert linked(content, "launch") == ["cudaGraphLaunch"] * 3 + [None]


@pytest.mark.parametrize(
    ("name", "task_type", "role"),
    [
        ("FusedThing", "A_TYPE_OF_TOMORROW", TaskRole.COMPUTE),
        ("MoeDistributeDispatchV2", "MIX_AIV", TaskRole.COMPUTE),
        ("MEMCPY_ASYNC", "SDMA_SQE", TaskRole.COPY),
        ("MEM_WAIT_VALUE", "PLACE_HOLDER_SQE", TaskRole.WAIT),
        ("N/A", "EVENT_WAIT_SQE", TaskRole.WAIT),
        ("Notify Wait", "Notify Wait", TaskRole.COMMUNICATION_PART),
        ("allreduceAicpuKernel", "AI_CPU", TaskRole.COMMUNICATION_PART),
        ("PROFILING_ENABLE", "", TaskRole.BOOKKEEPING),
    ],
)
def test_task_roles(name, task_type, role):
    assert task_role(name, task_type) is role


pairs = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 9)), max_size=12)


@given(pairs, pairs)
def test_matching_equals_a_plain_search(rows, questions):
    def plain(key, moment):
        same = [(order, row) for row, (other, order) in enumerate(rows) if other == key]
        allowed = same if len(same) == 1 else [pair for pair in same if pair[0] <= moment]
        return max(allowed, default=(0, NONE))[1]

    columns = [*np.array(rows, np.int64).reshape(-1, 2).T, *np.array(questions, np.int64).reshape(-1, 2).T]
    assert match_latest(*columns).tolist() == [plain(*question) for question in questions]
