"""Small files in the encodings and the shapes in which people save them."""

import pytest

from tests.readers.samples import HEADER, as_csv, kernel_rows, rank_of, write
from viewer.readers.text_files import read_json_object
from viewer.support.errors import ViewerError
from viewer.support.text import decode

ENCODINGS = ["utf-8", "utf-8-sig", "gbk", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("word", ["中", "淺", "模型", "时间(μs)"])
def test_a_word_of_chinese_is_enough(word, encoding):
    text = f'{{"name": "{word}"}}\r\n'
    assert decode(text.encode(encoding)) == text


def test_western_windows():
    assert decode("Größe, café".encode("cp1252")) == "Größe, café"


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    "text",
    [
        '{"a": [1, "//"]}',
        '// saved on {date}\n{"a": [1, "//",], /* end */}',
        'Hi, 结果如下:\n{\n  // 第一\n  "a": [1, "//"]\n}\nthanks',
    ],
)
def test_json_edited_by_hand(tmp_path, text, encoding):
    assert read_json_object(write(tmp_path / "a.json", text.encode(encoding))) == {"a": [1, "//"]}


@pytest.mark.parametrize("text", ["", "[1]", '{"a": [1, 2', '{"a": ' + "[" * 10_000])
def test_json_that_is_cut_is_not_completed_by_guessing(tmp_path, text):
    with pytest.raises(ViewerError, match="damaged"):
        read_json_object(write(tmp_path / "a.json", text))


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_a_table_cut_inside_a_character_keeps_its_header(tmp_path, encoding):
    header = [title.replace("(us)", "（μs）") for title in HEADER]
    data = (as_csv([header, *kernel_rows()]) + "0,算子").encode(encoding)[:-1]
    assert len(rank_of(write(tmp_path / "k.csv", data)).kernels) == len(kernel_rows())
