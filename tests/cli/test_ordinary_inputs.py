"""Names and stored files as users have them, through every command."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.cli.commands import run
from tests.readers.samples import OUTPUT, database, worker, write
from viewer.store.records import read_record

GBK = "测试".encode("gbk").decode(errors="surrogateescape")
STORED_RECORD = Path(__file__).parents[1] / "released" / "5e6c1fe" / "stored" / "capture_record.json"


def run_all(capture, folder, capsys):
    """All that the commands print and write, which must be valid UTF-8, and the summary's JSON."""
    folder.mkdir(exist_ok=True)
    capsys.readouterr()
    assert run("summary", capture, "--json") == 0
    summary = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert run("compare", capture, capture, "--json") == 0
    compared = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    for arguments in (
        ["summary", capture],
        ["doctor", capture],
        ["report", capture, "-o", folder / "report.html"],
        ["report", capture, "--anonymous", "-o", folder / "report.md"],
        ["export", capture, "--table", "kernels", "-o", folder / "kernels.csv"],
        ["compare", capture, capture, "-o", folder / "compared.html"],
    ):
        assert run(*arguments) == 0
    texts = [*capsys.readouterr(), *(path.read_text("utf-8") for path in folder.iterdir())]
    return "".join([*texts, json.dumps([summary, compared])]).encode().decode(), summary


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
@pytest.mark.parametrize(("name", "shown"), [(GBK, "测试"), ("a\udcff {0} %s?#[x]*'\"\\\n", "{0} %s?#[x]")])
def test_no_name_crashes_a_command(tmp_path, monkeypatch, capsys, name, shown):
    folder = tmp_path / name
    monkeypatch.setenv("ASCEND_VIEWER_CACHE_DIR", str(folder / "cache"))
    worker(folder / name / f"{name}0_ascend_pt", 0)
    database(folder / name / f"{name}1_ascend_pt" / OUTPUT / "ascend_pytorch_profiler_1.db")
    write(folder / name / f"kernel_details{name[:2]}.csv", "damaged")

    text, summary = run_all(folder / name, folder / "out", capsys)

    assert [rank["rank"] for rank in summary["ranks"]] == [0, 1]
    assert shown in summary["ranks"][0]["source"]
    assert "\\udc" not in text
    assert shown in run("summary", folder / "absent")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_a_run_is_chosen_by_its_name_as_typed_or_as_shown(tmp_path):
    for shift, name in enumerate((GBK, "other")):
        worker(tmp_path / name, 0, shift * 10**13)
    assert [run("summary", tmp_path, "--run", name) for name in (GBK, "测试")] == [0, 0]


def with_record(folder, change):
    shutil.rmtree(folder, ignore_errors=True)
    worker(folder / "w_ascend_pt", 0)
    record = json.loads(STORED_RECORD.read_bytes()) | {"outputs": ["w_ascend_pt"]}
    write(folder / "capture_record.json", change(record))
    return folder


def test_a_record_that_was_edited_by_hand_reads_the_same(tmp_path):
    def edit(record):
        return f"// 备注\n{json.dumps(record, ensure_ascii=False)[:-1]},}}".encode("gb18030")

    assert read_record(with_record(tmp_path, edit)) == read_record(with_record(tmp_path, json.dumps))


@pytest.mark.parametrize("wild", ["NaN", "Infinity", "-Infinity", "1e999", "1e308", "1e-320", "9" * 400])
def test_a_wild_number_in_the_record_is_not_recorded_and_the_rest_is_kept(tmp_path, wild):
    def change(record):
        record["profiler_overhead"] = record["profiled"]["time_per_token"]["mean_s"] = "WILD"
        record["metrics"][0]["time_ns"] = "WILD"
        return json.dumps(record).replace('"WILD"', wild)

    sound = read_record(with_record(tmp_path, json.dumps))
    record = read_record(with_record(tmp_path, change))

    assert (record.profiler_overhead, record.profiled.time_per_token) == (None, None)
    assert (record.metrics, record.unprofiled) == (sound.metrics[1:], sound.unprofiled)
    assert "profiler_overhead" in record.warnings[-1]


@pytest.mark.parametrize("number", [float("nan"), 0, -1], ids=str)
def test_no_number_or_text_in_the_record_crashes_a_command(tmp_path, capsys, number):
    def everywhere(value):
        if isinstance(value, dict):
            return {key: one if key == "version" else everywhere(one) for key, one in value.items()}
        if isinstance(value, list):
            return list(map(everywhere, value))
        if value and isinstance(value, str) and not value.endswith("_ascend_pt"):
            return value + GBK * (number == 0)
        return number if type(value) in (int, float) else value

    capture = with_record(tmp_path / "capture", lambda record: json.dumps(everywhere(record)))
    text, _summary = run_all(capture, tmp_path / "out", capsys)

    assert ("not usable numbers" in text) == (number != number)
