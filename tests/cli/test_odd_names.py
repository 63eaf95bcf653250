"""No name from a trace may break a table or flood a summary."""

import json
import re

import pytest

from tests.cli.commands import run
from viewer.demo import Scenario, generate
from viewer.releases.vocabulary import short_function
from viewer.support.notice import Notice
from viewer.support.prose import shortened

ODD = "\nsecond line\r\x1b[2J\t\u2028\u202e"
FLOOD = "x" * 1_000_000
CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u202e]")


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """Two captures where each kernel and Python function has an odd name, and the costliest a long one."""
    folders = [tmp_path_factory.mktemp(name) for name in ("before", "after")]
    for folder, extra_us in zip(folders, (0, 300), strict=True):
        generate(folder, Scenario(layers=1, requests=1, steps=6, images=False, plant={"sync_in_step": 3}))
        next(folder.rglob("kernel_details.csv")).unlink()
        next(folder.rglob("op_statistic.csv")).unlink()
        trace = next(folder.rglob("trace_view.json"))
        events = json.loads(trace.read_text())
        kernels = [event for event in events if "AI_" in event.get("args", {}).get("Task Type", "")]
        frames = [event for event in events if event.get("cat") == "python_function"]
        for event in kernels:
            event["name"] = ODD + event["name"] + ODD
            event["dur"] += extra_us / 100
        for event in frames:
            event["name"] += "" if "execute_model" in event["name"] else ODD + "y" * 300
        kernels[-1].update(name=ODD + FLOOD, dur=5000 + extra_us)
        frames[len(frames) // 2]["name"] = f"plugin{FLOOD}.py(1): {FLOOD}"
        trace.write_text(json.dumps(events))
    return folders


def assert_tame(text):
    assert not CONTROLS.search(text)
    assert not re.search(r"^second line", text, re.MULTILINE)
    assert max(map(len, text.splitlines())) < 2000


def test_the_summary_keeps_each_name_on_its_line(odd, capsys):
    assert run("summary", odd[0]) == 0
    printed = capsys.readouterr()
    assert_tame(printed.out + printed.err)
    assert "second line" in printed.out
    table = printed.out[printed.out.index("\nOperators  ") + 1 :].splitlines()[:9]
    assert len(set(map(len, table))) == 1


def test_so_does_a_comparison(odd, capsys):
    assert run("compare", *odd) == 0
    printed = capsys.readouterr()
    assert_tame(printed.out + printed.err)


def test_so_does_markdown(odd, tmp_path):
    assert run("report", odd[0], "-o", tmp_path / "summary.md") == 0
    assert_tame((tmp_path / "summary.md").read_text("utf-8"))


def test_json_keeps_names_whole_as_data_but_not_in_sentences(odd, capsys):
    assert run("summary", odd[0], "--json") == 0
    (rank,) = json.loads(capsys.readouterr().out)["ranks"]
    assert FLOOD in rank["operators"][0]["type"]
    assert_tame("\n".join(each[key] for each in rank["findings"] for key in ("title", "evidence", "remedy")))


@pytest.mark.parametrize(
    "shown",
    [
        short_function(f"{ODD}{FLOOD}"),
        short_function(f"{FLOOD}.py(1): f second line\x1b{FLOOD}"),
        str(Notice("{name} is odd.", name=ODD + FLOOD)),
    ],
    ids=["function", "frame", "notice"],
)
def test_names_in_sentences_are_cut(shown):
    assert_tame(shown)
    assert "second line" in shown


def test_a_cut_is_always_marked():
    assert shortened("a\n\n\nb" + "c" * 10, 10) == "a bccccc…"
    assert shortened("a" * 10, 10) == "a" * 10
