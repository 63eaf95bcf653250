import csv

import numpy as np

from viewer.model.rows import Rows
from viewer.model.texts import Texts
from viewer.report.spreadsheet import write_csv


def written(tables, path):
    write_csv(tables, path)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_csv_keeps_formulas_as_text_and_chinese_readable(tmp_path):
    table = Rows({"name": Texts.of(["=1+cmd", "算子"]), "delay": [-5, 3], "note": ['a,"b"\n', " @x"]})
    assert written([table], tmp_path / "out.csv") == [
        ["name", "delay", "note"],
        ["'=1+cmd", "-5", 'a,"b"\n'],
        ["算子", "3", "' @x"],
    ]


def test_what_a_rank_does_not_record_is_an_empty_cell(tmp_path):
    first = Rows({"rank": None, "time": np.ma.masked_array([2**62, 0], [False, True])})
    second = Rows({"rank": 1, "ratio": [0.25]})
    assert written([first, second], tmp_path / "out.csv") == [
        ["rank", "time", "ratio"],
        ["", str(2**62), ""],
        ["", "", ""],
        ["1", "", "0.25"],
    ]
