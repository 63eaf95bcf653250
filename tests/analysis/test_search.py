from itertools import compress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from viewer.analysis.search import Hits, Matches, Pattern, searchable
from viewer.support.errors import ViewerError

TEXTS = ["aten::mm", "aten::addmm", "MatMul", "f(x): <go>", "算子", "Step 1: Decode", "Step 12", "a\ud800\nb"]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("MM", {}, ["aten::mm", "aten::addmm"]),
        ("MM", {"match_case": True}, []),
        ("mm", {"whole_word": True}, ["aten::mm"]),
        ("算", {"whole_word": True}, []),
        ("(x): <", {}, ["f(x): <go>"]),
        (".*", {}, []),
        ("算", {}, ["算子"]),
        ("matmul | addmm|", {}, ["aten::addmm", "MatMul"]),
        ("matmul｜算子", {}, ["MatMul", "算子"]),
        ("|", {}, []),
        ("step  1", {}, ["Step 1: Decode"]),
        ("^aten::.{2}$|^b", {"regex": True}, ["aten::mm", "a\ud800\nb"]),
    ],
)
def test_what_a_pattern_finds(text, options, expected):
    assert list(compress(TEXTS, Pattern(text, **options).among(searchable(TEXTS)))) == expected


@given(st.text(st.characters(exclude_categories=["Cs", "Z", "Cc"], exclude_characters="|｜"), min_size=1))
def test_plain_text_finds_itself(text):
    assert Pattern(text).among(searchable([f"<{text}>"])).all()


def test_a_pattern_that_would_backtrack_for_ever_ends():
    assert not Pattern("(a+)+$", regex=True).among(searchable(["a" * 5000 + "b"])).any()


def test_a_broken_pattern_is_refused():
    with pytest.raises(ViewerError, match="Not a valid pattern"):
        Pattern("f(", regex=True).among(searchable(TEXTS))


ROW = st.lists(st.tuples(st.integers(0, 6), st.booleans()), max_size=8).map(sorted)


@given(st.lists(ROW, min_size=1, max_size=3), st.integers(0, 8))
def test_walking_visits_every_match_in_time_order_and_wraps(rows, time):
    expected = sorted(
        (start, row, number)
        for row, boxes in enumerate(rows)
        for number, (start, hit) in enumerate(boxes)
        if hit
    )
    columns = [np.array(boxes, np.int64).reshape(-1, 2).T for boxes in rows]
    matches = Matches([Hits(starts, np.flatnonzero(hits)) for starts, hits in columns])
    match = matches.first_from(time)
    assert len(matches) == len(expected)
    assert (match is None) == (not expected)
    first = next((n for n, (start, *_) in enumerate(expected) if start >= time), 0)
    for step in range(len(expected)):
        ordinal = (first + step) % len(expected)
        assert (match.start_ns, match.row, match.number, match.ordinal) == (*expected[ordinal], ordinal)
        assert matches.before(matches.after(match)) == match
        match = matches.after(match)
