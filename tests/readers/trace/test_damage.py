import gzip
import json
import random
import tracemalloc
from contextlib import suppress

import pytest

from tests.readers.trace.traces import (
    CANN,
    EPOCH_US,
    HARDWARE,
    OVERLAP,
    PYTHON,
    call,
    dump,
    flow,
    labels,
    ns,
    op,
    read,
    save,
    span,
    task,
)
from viewer.model.slices import LaneKind
from viewer.readers.trace import limits, read_event_args, read_trace, stream
from viewer.support.errors import Cancelled, ViewerError
from viewer.support.progress import Progress

OPS = [op(f"op{number}", 10 * number, 5) for number in range(6)]
EVERY_KIND = [
    *OPS[:2],
    span("Enqueue", 1, 1, cat="enqueue", args={"correlation_id": 1}),
    span("Dequeue", 2, 9, tid=2, cat="dequeue", args={"correlation_id": 1}),
    *labels(),
    call("Node@launch", 3, 1, 7),
    task("Add", 20, 2, 7),
    span("Computing", 20, 2, OVERLAP),
    flow("s", "HostToDevice", "9", 3, CANN, 1),
    flow("f", "HostToDevice", "9", 20, HARDWARE, 2),
    flow("s", "async_npu", 4, 0, PYTHON, 1),
    flow("f", "async_npu", 4, 20, HARDWARE, 2),
    {"ph": "C", "name": "HBM", "pid": 5, "tid": 0, "ts": EPOCH_US, "args": {"KB": 3}},
    {"ph": "B", "name": "edge", "pid": 5, "tid": 0, "ts": EPOCH_US},
    {"ph": "E", "pid": 5, "tid": 0, "ts": EPOCH_US + 1},
]
WRONG_VALUES = [
    None,
    True,
    -1,
    0,
    1.5,
    1e308,
    10**30,
    "",
    "x",
    "²",
    "\ud800",
    [],
    [1],
    {},
    {"a": {}},
    float("nan"),
]


def names(content):
    return [row[2] for row in dump(content)]


def test_a_cut_anywhere_keeps_the_whole_events_before_it(tmp_path):
    text = json.dumps(OPS[:3]).encode()
    for size in range(text.index(b"}") + 1, len(text), 3):
        content = read(tmp_path, text[:size])
        assert names(content) == ["op0", "op1", "op2"][: text[:size].count(b"}")]
        assert content.truncated
        assert "cut short" in str(content.notices[0])


def test_cut_and_corrupt_gzip(tmp_path):
    packed = gzip.compress(json.dumps([op(f"op{n}", n, 1) for n in range(3000)]).encode())
    cut = read(tmp_path, packed[: len(packed) // 2])
    assert 1000 < cut.slice_count < 2000
    assert cut.truncated
    assert "compression" in str(read(tmp_path, packed[:-8] + bytes(8)).notices[0])


def test_zeros_after_a_cut_are_the_end(tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(limits, "EVENT_BYTES", 5000)
    assert read(tmp_path, json.dumps(OPS).encode()[:-20] + bytes(20_000)).slice_count == 5


def test_lanes_are_known_by_content_when_the_cut_took_their_names(tmp_path):
    content = read(tmp_path, json.dumps([call("Node@launch", 0, 1, 7), task("Add", 2, 1, 7)]).encode()[:-1])
    assert [row[0] for row in dump(content)] == ["device", "runtime"]


def test_overlap_lanes_that_a_cut_runs_through_lose_their_authority(tmp_path):
    events = [
        *labels(),
        task("Add", 0, 1),
        span("Computing", 0, 1, OVERLAP),
        flow("s", "async_npu", 1, 0, 1, 1),
    ]
    for count, trusted in ((-1, False), (None, True)):
        content = read(tmp_path, json.dumps(events[:count]).encode()[:-1])
        assert bool(content.slices.lanes_of(LaneKind.OVERLAP)) is trusted


@pytest.mark.parametrize(
    "change",
    [
        {"ts": 0},
        {"ts": EPOCH_US + 3600e6},
        {"ts": "9" * 19},
        {"ts": "soon"},
        {"dur": 1e13},
        {"dur": -1},
        {"dur": None},
        {"ph": "?"},
        {"pid": []},
    ],
)
def test_a_bad_event_is_skipped_and_counted(tmp_path, change):
    content = read(tmp_path, [*OPS[:3], op("bad", 1, 1) | change, *OPS[3:]])
    assert content.slices.extent == (ns(0), ns(55))
    assert (content.slice_count, content.skipped_events) == (6, 1)
    assert str(content.notices[0]).endswith("skipped: 1.")


def test_a_long_pause_is_not_wild(tmp_path):
    assert read(tmp_path, [*OPS, op("ten minutes later", 600_000_000, 1)]).skipped_events == 0


def test_reading_goes_on_after_broken_json(tmp_path):
    content = read(tmp_path, json.dumps(OPS).replace('"op1"', "op1").replace('"op3",', '"op3"]').encode())
    assert names(content) == ["op0", "op2", "op4", "op5"]
    assert (content.skipped_events, content.truncated) == (2, False)


def test_a_damaged_frontend_is_a_notice(tmp_path):
    content = read(tmp_path, OPS, frontend=[save(tmp_path, b"nonsense", "frontend.json")])
    assert content.slice_count == 6
    assert "frontend.json" in str(content.notices[0])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"", "empty"),
        (b"[]", "no timed event"),
        (b'[{"ph": "X", "na', "cut short before"),
        (b'{"rank_id": 0}', "not a Chrome trace"),
        (b"Name,Type\n", "not a Chrome trace"),
        (b'[{"ph": "X"}]', "usable"),
        (b'[{"ph": "X", "args": {"a": ' + b"[" * 200_000, "nested"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_says_why(tmp_path, text, cause):
    with pytest.raises(ViewerError, match=cause):
        read(tmp_path, text)


def test_a_missing_file_says_why(tmp_path):
    with pytest.raises(ViewerError, match="could not be read"):
        read_trace([tmp_path / "gone.json"], Progress())


def test_nesting_within_the_limit_is_read(tmp_path):
    nested = json.loads("[" * 200 + "]" * 200)
    assert read(tmp_path, [op("deep", 0, 1, args={"a": nested})] * 2).slice_count == 2


@pytest.mark.parametrize(
    ("opening", "filling", "cause"),
    [
        (b'[{"name": "', b"a", "larger than the limit"),
        (b"[", b" ", "expands"),
        (b"[", b'{"x"},', "not valid JSON"),
    ],
)
def test_past_a_limit_a_file_is_refused_within_bounded_memory(tmp_path, monkeypatch, opening, filling, cause):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 100_000)
    monkeypatch.setattr(limits, "EVENT_BYTES", 1_000_000)
    monkeypatch.setattr(limits, "BROKEN_EVENTS", 1000)
    monkeypatch.setattr(limits, "GZIP_FREE_BYTES", 30_000_000)
    path = save(tmp_path, gzip.compress(opening) + gzip.compress(filling * 1_000_000) * 300)
    tracemalloc.start()
    try:
        with pytest.raises(ViewerError, match=cause):
            read_trace([path], Progress())
        assert tracemalloc.get_traced_memory()[1] < 60_000_000
    finally:
        tracemalloc.stop()


def test_cancel_stops_the_reader(tmp_path):
    progress = Progress(lambda text, share: progress.cancel())
    with pytest.raises(Cancelled):
        read_trace([save(tmp_path, OPS)], progress)


def flipped_bytes(chance):
    text = bytearray(json.dumps(EVERY_KIND).encode())
    for _ in range(chance.randint(1, 12)):
        text[chance.randrange(len(text))] = chance.choice([chance.randrange(256), *b'{}[]",:\\0e-'])
    return bytes(text[: chance.choice([None, chance.randrange(len(text))])])


def wrong_types(chance):
    events = json.loads(json.dumps(EVERY_KIND))
    for event in chance.choices(events, k=chance.randint(1, 12)):
        fields = event["args"] if isinstance(event.get("args"), dict) and chance.random() < 0.5 else event
        fields[chance.choice([*fields, "name"])] = json.loads(json.dumps(chance.choice(WRONG_VALUES)))
    events.insert(chance.randrange(len(events)), chance.choice(WRONG_VALUES))
    return json.dumps({"baseTimeNanoseconds": chance.choice(WRONG_VALUES), "traceEvents": events}).encode()


def flipped_gzip(chance):
    packed = bytearray(gzip.compress(json.dumps(EVERY_KIND).encode(), mtime=0))
    packed[chance.randrange(len(packed))] ^= 1 << chance.randrange(8)
    return bytes(packed)


def read_damaged(folder, damage, seed):
    """Whether the damaged trace opened, with sound slices."""
    with suppress(ViewerError):
        slices = read(folder, damage(random.Random(seed))).slices
        assert (slices.end >= slices.start).all()
        assert all(isinstance(read_event_args([folder / "trace.json"], o), dict) for o in slices.origin[:2])
        return True
    return False


@pytest.mark.parametrize("damage", [flipped_bytes, wrong_types, flipped_gzip])
def test_fuzzing_gives_a_result_or_a_clear_error(tmp_path, damage):
    assert sum(read_damaged(tmp_path, damage, seed) for seed in range(150)) > 30
