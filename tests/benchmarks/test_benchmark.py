"""The benchmark still runs. Its figures are not judged here."""

from tests.benchmarks import __main__ as benchmark
from tests.benchmarks.tables import markdown
from tests.benchmarks.tiled_database import tile_database
from viewer.api import open_capture


def test_it_prints_tables_for_a_small_input(tmp_path, capsys, monkeypatch, pytestconfig):
    monkeypatch.chdir(pytestconfig.rootpath)
    benchmark.main(
        ["--work", str(tmp_path), "--inputs", "demo-2", "--runs", "1", "--only", "open", "queries"]
    )
    tables = capsys.readouterr().out
    assert "| Opening | demo-2 |" in tables
    assert "| Sort all kernels | " in tables
    assert "| Perfetto, s |" not in tables


def test_ratios_come_from_medians():
    runs = [{"first_s": seconds, "json_s": 24} for seconds in (5, 6, 60)]
    assert "| Times as fast as `json.load` | 4.0 | not run | 3 or more |" in markdown({"a": runs, "b": [{}]})


def test_a_database_is_set_against_its_text_twin():
    tables = markdown({"tiled-2": [{"first_s": 4}], "database-2": [{"first_s": 6, "twin_s": 8}]})
    assert "| Against its text twin, share of the time | not run | 0.75 |" in tables


def test_each_repeat_of_a_database_keeps_its_kernels_and_links(tmp_path, captures):
    source = captures / "train-db-level1/rank0_ascend_pt"
    once = open_capture(source).load(0).rank
    tile_database(source, tmp_path / source.name, 3 * once.slice_count)
    thrice = open_capture(tmp_path).load(0).rank
    for count in (
        lambda rank: rank.slice_count,
        lambda rank: rank.kernels["duration_ns"].sum(),
        lambda rank: (rank.tasks.launch >= 0).sum(),
    ):
        assert count(thrice) == 3 * count(once) > 0
