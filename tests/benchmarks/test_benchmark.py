"""The benchmark still runs. Its figures are not judged here."""

from tests.benchmarks import __main__ as benchmark
from tests.benchmarks.tables import markdown


def test_it_prints_tables_for_a_small_input(tmp_path, capsys, monkeypatch, pytestconfig):
    monkeypatch.chdir(pytestconfig.rootpath)
    benchmark.main(
        ["--work", str(tmp_path), "--inputs", "demo-2", "--runs", "1", "--only", "open", "queries"]
    )
    tables = capsys.readouterr().out
    assert "| Opening | demo-2 | Target at 1 GB |" in tables
    assert "| Sort all kernels | " in tables
    assert "| Perfetto, s |" not in tables


def test_ratios_come_from_medians():
    runs = [{"first_s": seconds, "json_s": 24} for seconds in (5, 6, 60)]
    assert "| Times as fast as `json.load` | 4.0 | not run | 3 or more |" in markdown({"a": runs, "b": [{}]})
