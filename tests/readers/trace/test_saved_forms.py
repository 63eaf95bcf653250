"""Traces as other tools and people save them."""

import gzip
import json

import pytest

from tests.readers.trace.traces import (
    EPOCH_US,
    HARDWARE,
    OVERLAP,
    dump,
    label,
    labels,
    ns,
    op,
    read,
    save,
    span,
    task,
)
from viewer.readers.trace import read_event_args, read_trace, scanning, unzipping
from viewer.support.errors import ViewerError
from viewer.support.progress import Progress

# In GBK the second byte of 淺 is a backslash.
EVENTS = [op("矩阵淺", 0, 5, args={"说明": "淺"}), *labels(), task("Add", 10, 2), op("last淺", 20, 1)]
TEXT = json.dumps(EVENTS, ensure_ascii=False)
FORMS = {
    "bom": TEXT.encode("utf-8-sig"),
    "gbk": TEXT.encode("gbk"),
    "utf-16": TEXT.encode("utf-16"),
    "utf-16 without a mark": TEXT.encode("utf-16-be"),
    "pretty crlf": json.dumps(EVENTS, indent=2, sort_keys=True).replace("\n", "\r\n").encode(),
    "gzip": gzip.compress(TEXT.encode()),
    "gzip members": gzip.compress(TEXT[:90].encode()) + gzip.compress(TEXT[90:].encode()),
    "object": f' {{"other": {{"traceEvents": []}}, "traceEvents": {TEXT}}}'.encode(),
    "trailing comma": (TEXT[:-1] + ",\n]\n").encode(),
    "numbers as text": json.dumps(
        [{k: v if k == "args" else str(v) for k, v in e.items()} for e in EVENTS]
    ).encode(),
    "numeric times": TEXT.replace('"ts": "', '"ts": ').replace('.000"', ".000").encode(),
    "not a number": TEXT.replace('"Task Type"', '"bandwidth": NaN, "Task Type"').encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_as_the_clean_file(tmp_path, form):
    content = read(tmp_path, FORMS[form])
    assert dump(content) == [
        ("device", "Stream 2", "Add", ns(10), ns(12)),
        ("framework", "Thread 1", "last淺", ns(20), ns(21)),
        ("framework", "Thread 1", "矩阵淺", ns(0), ns(5)),
    ]
    assert content.notices == ()
    assert read_event_args([tmp_path / "trace.json"], content.slices.origin[0]) == {"说明": "淺"}


@pytest.mark.parametrize(
    "keys",
    [
        '"baseTimeNanoseconds": {}, {}',
        '"baseTimeNanoseconds": {}.0, {}',
        '{1}, "baseTimeNanoseconds": {0}',
        '"x": oops, "baseTimeNanoseconds": {}, {}',
    ],
)
def test_the_base_time_may_stand_anywhere(tmp_path, keys):
    events = '"traceEvents": [{"ph": "X", "name": "a", "ts": 7333084812030.813, "dur": 0.29}]'
    content = read(tmp_path, b"{%b}" % keys.format(1790857026000000000, events).encode())
    assert content.slices.span_of(0) == (1798190110812030813, 1798190110812031103)


def test_begin_and_end_events_pair_up_on_their_thread(tmp_path):
    def edge(phase, time, tid=1, **fields):
        return {"ph": phase, "pid": 1, "tid": tid, "ts": EPOCH_US + time, **fields}

    events = [edge("B", 0, name="outer", cat="cpu_op"), edge("B", 1, name="inner", cat="cpu_op")]
    content = read(tmp_path, [*events, edge("E", 2, tid=2), edge("E", 9), edge("E", 3)])
    assert [row[2:] for row in dump(content)] == [("inner", ns(1), ns(3)), ("outer", ns(0), ns(9))]
    assert content.skipped_events == 1


def test_addresses_leave_the_names(tmp_path):
    events = [op(f"<built-in method to of Tensor object at {address}>", 0, 1) for address in ("0x7f", "0xA0")]
    assert read(tmp_path, events).slices.names == ["<built-in method to of Tensor object>"]


def test_sliced_files_read_as_one(tmp_path):
    paths = [save(tmp_path, EVENTS[:4], "slice_0.json"), save(tmp_path, EVENTS[4:], "slice_1.json")]
    content = read_trace(paths, Progress())
    assert dump(content) == dump(read(tmp_path, EVENTS))
    assert read_event_args(paths, content.slices.origin[content.tasks.slice[0]])["Task Type"] == "AI_CORE"


@pytest.mark.parametrize("numbered", [True, False])
def test_one_of_several_devices_is_kept(tmp_path, numbered):
    events = [op("host", 0, 1)]
    for device in (0, 3):
        for pid, name in ((HARDWARE, "Ascend Hardware"), (OVERLAP, "Overlap Analysis")):
            text = f"NPU {device}" if numbered else "NPU"
            events += [label(pid + device, name), label(pid + device, text, "process_labels")]
        events += [task(f"on {device}", start, 1, pid=HARDWARE + device) for start in range(device + 1)]
        events.append(span("Computing", 0, device + 1, OVERLAP + device))
    chosen = read(tmp_path, events, device=0)
    assert [row[2] for row in dump(chosen)] == ["on 0", "host", "Computing"]
    assert (chosen.devices, chosen.device, chosen.notices) == ((0, 3), 0, ())
    assert "Only device 3" in str(read(tmp_path, events).notices[0])
    with pytest.raises(ViewerError, match="0, 3"):
        read(tmp_path, events, device=5)


def test_pytorch_memory_events_become_curves(tmp_path):
    args = {"Total Allocated": 512, "Total Reserved": 2048, "Device Type": 1, "Device Id": 0}
    content = read(tmp_path, [op("a", 0, 1), {"ph": "i", "name": "[memory]", "ts": EPOCH_US, "args": args}])
    assert [(c.group, c.name, c.unit, *c.value) for c in content.counters] == [
        ("Memory", "Allocated (Device 0)", "B", 512),
        ("Memory", "Reserved (Device 0)", "B", 2048),
    ]


def test_arguments_are_found_from_bookmarks_in_a_gzipped_file(tmp_path, monkeypatch):
    monkeypatch.setattr(unzipping, "BOOKMARK_BYTES", 5000)
    monkeypatch.setattr(unzipping, "_STEP_BYTES", 100)
    monkeypatch.setattr(scanning, "RUN_BYTES", 3000)
    events = [op("op", number, 1, args={"number": number}) for number in range(500)]
    origins = read(tmp_path, gzip.compress(json.dumps(events).encode())).slices.origin
    for number in (499, 0, 250, 251):
        assert read_event_args([tmp_path / "trace.json"], origins[number]) == {"number": number}
