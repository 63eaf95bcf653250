from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from viewer.support.prose import join_sentences, pad, wrap


def test_only_english_sentences_get_a_space_between_them():
    assert join_sentences(["One.", "", None, "Two."]) == "One. Two."
    assert join_sentences(["第一句。", "NPU 空闲。"]) == "第一句。NPU 空闲。"


def test_chinese_wraps_between_characters_but_not_before_a_stop_or_inside_a_flag():
    assert wrap("设备空闲。去掉 --enforce-eager（推断）", 8) == [
        "设备空",
        "闲。去掉",
        "--enforce-eager",
        "（推断）",
    ]


def test_padding_counts_cells():
    assert pad("正常", 6) == "正常  "


@given(
    st.lists(st.sampled_from(["空", "闲。", "（推断）", " NPU ", " idle. ", "“阶段”"])), st.integers(12, 40)
)
def test_wrapping_loses_nothing_and_fits(parts, width):
    lines = wrap("".join(parts), width)
    assert "".join(lines).replace(" ", "") == "".join(parts).replace(" ", "")
    assert all(cell_len(line) <= width for line in lines)
