import gzip
import json
from collections import Counter
from decimal import Decimal

import numpy as np
import pytest

from tests.readers.trace.traces import dump, linked
from viewer.model.arrays import NONE
from viewer.model.slices import LaneKind
from viewer.model.tasks import TaskRole
from viewer.readers.trace import read_event_args, read_trace, stream
from viewer.readers.trace.names import without_address
from viewer.support.progress import Progress

LEVEL1 = "train-text-level1/rank0*/*/trace_view.json"
LEVEL0 = "train-text-level0/rank0*/*/trace_view.json"
MLP = "mlp-cann91/*/*/trace_view.json"
MSPROF = "mlp-cann91/*/PROF*/*/msprof_*.json"
CUDA = "cuda-alexnet/*.gz"
FRONTEND = "vllm-cpu-host-only/*async_llm*"


def open_trace(captures, pattern, **options):
    (path,) = captures.glob(pattern)
    return path, read_trace([path], Progress(), **options)


def plain_parse(path):
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    document = json.loads(text, parse_float=Decimal)
    if isinstance(document, list):
        document = {"traceEvents": document}
    base = document.get("baseTimeNanoseconds", 0)
    return [(base + int(Decimal(e["ts"]) * 1000), e) for e in document["traceEvents"] if e["ph"] == "X"]


@pytest.mark.parametrize("pattern", [LEVEL1, LEVEL0, MLP, MSPROF, CUDA, FRONTEND])
def test_no_slice_is_lost_and_times_are_exact(captures, pattern):
    path, content = open_trace(captures, pattern)
    expected = sorted((without_address(e["name"]), start, e["dur"] * 1000) for start, e in plain_parse(path))
    found = sorted((name, start, end - start) for _kind, _lane, name, start, end in dump(content))
    assert [row[:2] for row in found] == [row[:2] for row in expected]
    assert max(abs(ours[2] - theirs[2]) for ours, theirs in zip(found, expected, strict=True)) <= 0.5
    assert (content.slice_count, content.skipped_events, content.notices) == (len(expected), 0, ())


@pytest.mark.parametrize("pattern", [LEVEL1, CUDA])
def test_arguments_are_read_back(captures, pattern):
    path, content = open_trace(captures, pattern)
    in_file_order = np.argsort(content.slices.origin)
    for index, (_start, event) in list(zip(in_file_order, plain_parse(path), strict=True))[::151]:
        expected = json.loads(json.dumps(event.get("args", {}), default=float))
        assert read_event_args([path], content.slices.origin[index]) == expected


def test_level1_kernels_link_to_their_launch_and_operator(captures):
    _path, content = open_trace(captures, LEVEL1)
    roles = Counter(TaskRole(role).name for role in content.tasks.role)
    assert roles == {
        "COMPUTE": 187,
        "COMMUNICATION": 4,
        "COMMUNICATION_PART": 296,
        "COPY": 24,
        "WAIT": 10,
        "BOOKKEEPING": 18,
    }
    computing = content.tasks.role == TaskRole.COMPUTE
    assert set(np.array(linked(content, "launch"))[computing]) == {"Node@launch"}
    assert NONE not in content.tasks.operator[computing]
    assert len(content.queue.enqueue) == 159
    assert {content.slices.name_of(index) for index in content.queue.enqueue} == {"Enqueue"}


def test_level0_keeps_the_moment_of_each_launch(captures):
    _path, content = open_trace(captures, LEVEL0)
    computing = content.tasks.role == TaskRole.COMPUTE
    assert set(content.tasks.launch) == {NONE}
    assert NONE not in content.tasks.launch_mark[computing]
    assert set(content.tasks.launch_thread[computing]) == {3020403}


def test_counters_carry_units(captures):
    _path, content = open_trace(captures, LEVEL1)
    units = {(counter.group, counter.name): counter.unit for counter in content.counters}
    assert units["AI Core Freq", "AI Core Freq"] == "MHz"
    assert units["HBM", "HBM 2/Read"] == "MB/s"
    assert units["NPU MEM", "APP/DDR"] == "B"
    assert sum(len(counter.time) for counter in content.counters) == 4431


def test_cuda_kernels_link_by_correlation(captures):
    _path, content = open_trace(captures, CUDA)
    computing = content.tasks.role == TaskRole.COMPUTE
    assert (content.device_kind, content.device, computing.sum()) == ("GPU", 0, 79)
    assert set(np.array(linked(content, "launch"))[computing]) == {"cudaLaunchKernel"}
    assert content.metadata["distributedInfo"] == {"rank": 0}


def test_the_frontend_joins_as_lanes_of_its_own(captures):
    (frontend,) = captures.glob(FRONTEND)
    path, content = open_trace(captures, "vllm-cpu-host-only/rank0*", frontend=[frontend])
    lanes = content.slices.lanes_of(LaneKind.FRONTEND)
    assert sum(lane.indexes.stop - lane.indexes.start for lane in lanes) == 9159
    assert content.slices.extent.length < 3e9
    assert read_event_args([path], content.slices.origin[lanes[-1].indexes.start], frontend=[frontend])


def test_workers_give_what_one_process_gives(captures, monkeypatch):
    _path, alone = open_trace(captures, LEVEL1)
    monkeypatch.setattr(stream, "BYTES_PER_WORKER", 1)
    monkeypatch.setattr(stream, "BLOCK_BYTES", 100_000)
    monkeypatch.setattr(stream, "core_count", lambda: 2)
    _path, parallel = open_trace(captures, LEVEL1)
    assert dump(parallel) == dump(alone)
    for column in ("slice", "launch", "operator", "launch_mark"):
        assert getattr(parallel.tasks, column).tolist() == getattr(alone.tasks, column).tolist()
