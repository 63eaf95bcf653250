"""However a file is cut into blocks and runs, it reads as a plain parse does."""

import json
from decimal import ROUND_HALF_UP, Decimal

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.readers.trace.traces import dump, op, read, save
from viewer.readers.trace import read_event_args, read_trace, scanning, splitting, stream
from viewer.readers.trace.times import NO_TIME, parse_times
from viewer.support.progress import Progress

DECOYS = ["}, {", '}, {"', '},{"ph": "X"}, {"', "]", "\\", '"', "}]}", "中\\", "a", '"traceEvents": [']
texts = st.lists(st.sampled_from(DECOYS), max_size=4).map("".join)
values = st.recursive(
    texts | st.integers(0, 9) | st.just([op("nested", 1, 1)] * 3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)
event_lists = st.lists(
    st.builds(
        op, texts, st.integers(0, 99), st.integers(0, 9), args=st.dictionaries(texts, values, max_size=2)
    ),
    min_size=1,
    max_size=8,
)
layouts = st.sampled_from([{}, {"indent": 1}, {"separators": (",", ":")}, {"ensure_ascii": False}])


def cut_small(patch, block_bytes, run_bytes):
    """Take the path of the worker processes, without starting any."""

    def in_this_process(function, items, count):
        return ((item, function(item, Progress())) for item in items)

    patch.setattr(stream, "map_in_workers", in_this_process)
    patch.setattr(stream, "map_in_threads", in_this_process)
    patch.setattr(stream, "core_count", lambda: 2)
    patch.setattr(stream, "BYTES_PER_WORKER", 1)
    patch.setattr(stream, "BLOCK_BYTES", block_bytes)
    patch.setattr(scanning, "RUN_BYTES", run_bytes)
    patch.setattr(splitting, "_FIRST_WINDOW", 16)
    patch.setattr(scanning, "_LAST_RUN_MARGIN", 40)


@settings(max_examples=120)
@given(event_lists, layouts, st.booleans(), st.integers(20, 900), st.integers(1, 400))
def test_chunked_reading_equals_a_plain_parse(tmp_path, events, layout, wrapped, block_bytes, run_bytes):
    document = (
        {"before": [{"a": 1}] * 2, "traceEvents": events, "after": [{"b": 2}] * 3} if wrapped else events
    )
    path = save(tmp_path, json.dumps(document, **layout).encode())
    with pytest.MonkeyPatch.context() as patch:
        cut_small(patch, block_bytes, run_bytes)
        content = read_trace([path], Progress())
    slices = content.slices
    found = [
        (
            slices.name_of(i),
            slices.start[i],
            slices.span_of(i).length,
            read_event_args([path], slices.origin[i]),
        )
        for i in np.argsort(slices.origin)
    ]
    assert found == [(e["name"], Decimal(e["ts"]) * 1000, e["dur"] * 1000, e["args"]) for e in events]
    assert content.notices == ()
    assert list(content.metadata) == (["before", "after"] if wrapped else [])


def test_every_cut_of_one_tricky_file(tmp_path):
    events = [op('a}, {"b', 0, 1), op("}, {", 2, 1, args={"x": [op("inner", 0, 1)] * 3}), op("c", 4, 1)]
    expected = dump(read(tmp_path, events))
    assert [row[2] for row in expected] == ['a}, {"b', "c", "}, {"]
    size = len(json.dumps(events))
    for block_bytes in range(size // 2, size):
        with pytest.MonkeyPatch.context() as patch:
            cut_small(patch, block_bytes, 100)
            assert dump(read(tmp_path, events)) == expected


spellings = st.builds(
    lambda whole, fraction, quote: f"{quote}{whole}{fraction}{quote}",
    st.integers(0, 2 * 10**15) | st.integers(10**15, 2 * 10**15),
    st.from_regex(r"|\.[0-9]{3}|\.[0-9]{1,12}|\.[0-9]e-1", fullmatch=True),
    st.sampled_from(['"', ""]),
)


@given(st.lists(spellings, max_size=4))
def test_times_are_exact_however_they_are_written(written):
    expected = [(Decimal(text.strip('"')) * 1000).to_integral_value(ROUND_HALF_UP) for text in written]
    assert parse_times([msgspec.Raw(text) for text in written]).tolist() == expected


@pytest.mark.parametrize(
    "text", ['""', '"1,2"', '"1.2.3"', "null", '"NaN"', "1e99", "[1]", "9" * 16 + ".000"]
)
def test_what_is_not_a_time_spoils_no_other(text):
    assert parse_times([msgspec.Raw("1.500"), msgspec.Raw(text)]).tolist() == [1500, NO_TIME]
