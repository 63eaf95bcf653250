import json
import subprocess
import sys

import pytest

from tests.report.simulated import simulate, vllm_result
from viewer.cli.main import main


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    return simulate(folder / "fast", label="fast"), simulate(folder / "slow", label="slow", host_scale=1.3)


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([*map(str, arguments)])
        out, err = capsys.readouterr()
        code = stopped.value.code
        return (1, out, code) if isinstance(code, str) else (code or 0, out, err)

    return run


def test_json_holds_both_summaries(run, runs):
    status, out, _err = run("compare", *runs, "--json", "--after", runs[1])
    result = json.loads(out)
    assert (status, result["outcome"]) == (0, "worse")
    assert [result["before"], result["after"]] == [
        json.loads(run("summary", each, "--json")[1]) for each in runs
    ]
    assert (
        result["figures"]["operator_share"]["before"]["value"]
        == result["before"]["ranks"][0]["operator_share"]
    )
    assert result["repeats"] == {"before": [], "after": [result["after"]]}


def test_text_leads_with_the_verdict_and_html_is_written(run, runs, tmp_path):
    status, out, _err = run("compare", *runs, "-o", tmp_path / "c.html")
    assert (status, out.split(":")[0]) == (0, "Slower")
    assert out.splitlines()[0] in (tmp_path / "c.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("threshold", "status"),
    [
        ("decode_step:10%", 3),
        ("decode_step:50%", 0),
        ("throughput:5%", 3),
        ("ttft>1ms", 3),
        ("ttft>9s", 0),
        ("operator_share<90%", 3),
        ("decode_step>5%", 2),
        ("speed:5%", 2),
        ("step:5%", 1),
    ],
)
def test_thresholds(run, runs, threshold, status):
    assert run("compare", *runs, "--fail-if", threshold)[0] == status


def test_an_improvement_and_noise_pass_any_threshold(run, runs, tmp_path):
    assert run("compare", *reversed(runs), "--fail-if", "decode_step:0%")[0] == 0
    again = simulate(tmp_path, seed=2)
    for pair in ((runs[0], again), (again, runs[0])):
        assert run("compare", *pair, "--fail-if", "decode_step:0%")[0] == 0


def test_a_threshold_on_a_figure_that_is_not_recorded_is_an_error(run, runs, tmp_path):
    result = vllm_result(tmp_path / "r.json")
    status, _out, err = run(
        "compare", *runs, "--before-result", result, "--after-result", result, "--fail-if", "e2e:5%"
    )
    assert status == 1
    assert "does not record “End-to-end latency”" in err


def test_a_folder_of_several_runs_needs_a_choice(run, runs, tmp_path):
    parent, output = runs[0].parent, tmp_path / "r.html"
    assert run("report", parent, "-o", output)[0] == 1
    assert run("report", parent, "-o", output, "--run", "slow")[0] == 0
    assert run("compare", parent, parent, "--run", "slow", "--run", "fast")[1].startswith("Faster")


def test_nothing_is_written_into_a_capture(run, runs):
    before = sorted(runs[0].parent.rglob("*"))
    for arguments in (["report", runs[0]], ["compare", runs[1], runs[0]]):
        status, _out, err = run(*arguments, "-o", runs[0] / "r.html")
        assert (status, "lies in the capture" in err) == (1, True)
    assert sorted(runs[0].parent.rglob("*")) == before


def test_range_rank_and_markdown(run, runs, tmp_path):
    output = tmp_path / "r.md"
    assert run("report", runs[0], "-o", output, "--range", "100:150.5", "--anonymous")[0] == 0
    assert "Only 50.5 ms, from 100.000 ms" in output.read_text(encoding="utf-8")
    assert run("report", runs[0], "-o", output, "--range", "9:3")[0] == 2
    assert "outside the capture" in run("report", runs[0], "-o", output, "--range", "900000:900001")[2]
    assert "no rank 7" in run("report", runs[0], "-o", output, "--rank", "7")[2]


def test_neither_command_imports_qt(runs, tmp_path):
    script = (
        "import sys, contextlib; from viewer.cli.main import main\n"
        "for command in (['report'], ['compare', sys.argv[1]]):\n"
        "    with contextlib.suppress(SystemExit):\n"
        "        main([*command, sys.argv[1], '-o', f'{sys.argv[2]}/{command[0]}'])\n"
        "assert not any(name.startswith('PySide6') for name in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, runs[0], tmp_path], check=True, capture_output=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["compare", "report"]
