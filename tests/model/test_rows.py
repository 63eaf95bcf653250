"""Our own tables against pandas, which they stand in for."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from viewer.api.frames import data_frame
from viewer.model.arrays import NONE
from viewer.model.groups import Groups, factorise, last_up_to, ranked, repeated
from viewer.model.rows import Rows
from viewer.model.texts import Texts

# Close together, and as far apart as NONE and a time since the epoch.
KEYS = st.integers(-1, 3) | st.sampled_from([2**40, 2**61])
TEXTS = st.sampled_from(["", "b", "a", "算子", "a\0"])
RECORDS = st.lists(st.tuples(TEXTS, KEYS, st.integers(-9, 9)), max_size=25)


def both(records):
    names, keys, values = ([record[place] for record in records] for place in range(3))
    numbers = {"key": np.array(keys, np.int64), "value": np.array(values, np.int64)}
    ranks = [sorted(set(names)).index(name) for name in names]
    return Rows({"name": Texts.of(names), **numbers}), pd.DataFrame({"name": ranks, **numbers})


@given(RECORDS)
def test_groups_have_the_figures_that_pandas_gives(records):
    rows, frame = both(records)
    groups, values = rows.groups("name", "key"), rows["value"]
    theirs = frame.groupby(["name", "key"])["value"]
    pairs = [
        (groups.number, theirs.ngroup()),
        (groups.place, theirs.cumcount()),
        (groups.sizes, theirs.size()),
        (groups.sum(values), theirs.sum()),
        (groups.mean(values), theirs.mean()),
        (groups.min(values), theirs.min()),
        (groups.max(values), theirs.max()),
        (groups.largest(values), theirs.idxmax()),
        (groups.quantile(values, 0.3), theirs.quantile(0.3)),
        (groups.quantile(values, 0.3, lower=True), theirs.quantile(0.3, interpolation="lower")),
        (groups.running_max(values), theirs.cummax()),
        (groups.reach(values, -99), theirs.cummax().groupby(theirs.ngroup()).shift(fill_value=-99)),
    ]
    for ours, expected in pairs:
        assert ours.tolist() == pytest.approx(expected.tolist())
    assert [each.tolist() for each in groups.members] == [each.index.tolist() for _key, each in theirs]
    assert groups.first.tolist() == [each[0] for each in groups.members]


@given(RECORDS)
def test_sorting_is_stable_either_way(records):
    rows, frame = both(records)
    expected = frame.sort_values(["name", "value"], ascending=[True, False], kind="stable")
    assert rows.sorted_by("name", "-value")["key"].tolist() == expected["key"].tolist()
    assert rows.largest(3, "value").numbers.tolist() == sorted(frame.index, key=lambda n: -records[n][2])[:3]


@given(st.lists(KEYS, max_size=25))
def test_values_are_numbered(keys):
    values = np.array(keys, np.int64)
    for ours, sort in ((ranked(values), True), (factorise(values), False)):
        assert [each.tolist() for each in ours] == [each.tolist() for each in pd.factorize(values, sort=sort)]
    assert repeated(values).tolist() == [keys.count(key) > 1 for key in keys]


@given(RECORDS, RECORDS)
def test_the_last_row_up_to_a_limit_is_of_the_same_group(known, asked):
    rows, limits = both(known)[0], both(asked)[0]
    expected = [
        max(
            ((value, n) for n, (_, key, value) in enumerate(known) if key == group and value <= limit),
            default=(0, NONE),
        )[1]
        for _name, group, limit in asked
    ]
    assert last_up_to(rows["key"], rows["value"], limits["key"], limits["value"]).tolist() == expected


@given(st.lists(TEXTS, max_size=9), st.lists(TEXTS, max_size=9))
def test_texts_read_as_the_lists_that_they_were_made_of(first, second):
    texts, listed = Texts.joined([Texts.of(first), Texts.of(second)]), first + second
    assert list(texts) == texts.spelled_out().tolist() == list(texts.tidied()) == listed
    assert (texts == "a").tolist() == [text == "a" for text in listed]
    assert texts.isin(["b", "c"]).tolist() == [text == "b" for text in listed]
    assert list(texts.converted(lambda text: text[:1])) == [text[:1] for text in listed]
    assert texts[1:].tidied().names == sorted(set(listed[1:]))
    assert texts.codes_in(["b", ""]).tolist() == [{"b": 0, "": 1}.get(text, NONE) for text in listed]


@pytest.mark.parametrize("count", [127, 128, 129, 32_768, 32_769])
def test_codes_are_wide_enough_for_their_names(count):
    names = [f"{number:05}" for number in range(count)]
    assert list(Texts.picked(names, np.array([count - 1, NONE]))) == [names[-1], ""]
    assert list(Texts.joined([Texts.of(names[:100]), Texts.of(names[100:])])) == names


def test_chosen_rows_keep_their_numbers_and_sorted_ones_do_not():
    rows = Rows({"kind": Texts.of("abab"), "time": [4, 3, 2, 1], "lost": False})
    chosen = rows.having(kind="b").assign(half=0.5).without("lost")
    assert chosen.numbers.tolist() == data_frame(chosen).index.tolist() == [1, 3]
    assert chosen.row(1) == chosen.records()[1] == {"kind": "b", "time": 1, "half": 0.5}
    assert chosen.sorted_by("time").numbers.tolist() == [0, 1]
    assert [*rows.gathered("kind", time=Groups.sum).tuples("kind", "time")] == [("a", 6), ("b", 4)]


def test_what_a_stacked_part_lacks_reads_as_not_recorded():
    whole = Rows({"at": [1], "name": Texts.of("a"), "count": [2], "ratio": np.ones(1, np.float32)})
    stacked = Rows.stacked([whole, Rows({"at": [2]})])
    assert [*stacked.tuples("at", "name", "count")] == [(1, "a", 2), (2, "", NONE)]
    assert (stacked["ratio"].dtype, np.isnan(stacked["ratio"]).tolist()) == (np.float32, [False, True])


def test_columns_of_different_lengths_are_refused():
    with pytest.raises(ValueError, match="differ in length"):
        Rows({"start": [1, 2], "end": [3]})
