"""The manual's examples run, and its links lead somewhere. docs/architecture.md has the conventions."""

import re
import shlex
import shutil
from itertools import takewhile
from pathlib import Path
from unittest import mock

import pytest

from tests.released.command_line import parsed, run
from tests.report.simulated import simulate, vllm_result
from viewer.model.causes import ExecutionMode

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("docs/*.md"), *ROOT.glob("README*.md")])

CAPTURES = {
    ("run1", "my-capture"): {"ranks": 2, "steps": 14},
    ("run2",): {"ranks": 2, "steps": 14, "mode": ExecutionMode.FULL_GRAPH},
    ("eager", "before1", "before2", "before3"): {"stacks": False},
    ("graph", "after1", "after2", "after3"): {"stacks": False, "mode": ExecutionMode.FULL_GRAPH},
}
# Any other command would reach a server, so its line is only parsed.
LOCAL_COMMANDS = ("open", "summary", "report", "export", "compare", "doctor")
BLOCK = re.compile(r"^(<!-- not run: [^\n]+ -->\n)?```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(page, *languages):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [code for not_run, language, code in found if language in languages and not not_run]


def command_lines(page):
    """The arguments of each `ascend-viewer` line, up to any pipe or redirection."""
    for code in blocks(page, "sh", ""):
        for line in code.replace("\\\n", " ").splitlines():
            if found := re.match(r"(?:\$ )?(?:\w+=\S+ )*ascend-viewer\b(.*)", line):
                words = shlex.split(found[1], comments=True)
                yield list(takewhile(lambda word: word not in ("|", ">", "&&", "||"), words))


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """A folder with the captures and files that the examples name."""
    folder = tmp_path_factory.mktemp("manual")
    for (first, *others), scenario in CAPTURES.items():
        simulate(folder / first, **scenario)
        for name in others:
            shutil.copytree(folder / first, folder / name)
    shutil.make_archive(folder / "run", "zip", folder / "run1")
    vllm_result(folder / "before.json", throughput=100)
    vllm_result(folder / "after.json", throughput=140)
    return folder


@pytest.fixture
def among_examples(examples, monkeypatch):
    monkeypatch.chdir(examples)
    monkeypatch.setattr("viewer.cli.window.missing_display", lambda: None)
    with mock.patch("viewer.ui.shell.application.run_window", return_value=0):
        yield


@pytest.mark.parametrize(
    "words",
    {
        tuple(words): pytest.param(words, id=f"{page.name} {shlex.join(words)}")
        for page in PAGES
        for words in command_lines(page)
    }.values(),
)
def test_a_command_line_works(words, among_examples):
    if "--help" not in words and "--version" not in words:
        context = parsed(*words)
        is_server = context.command.name == "doctor" and not Path(context.params["target"]).exists()
        if is_server or context.command.name not in LOCAL_COMMANDS:
            return
    outcome = run(*words)
    assert outcome.status == 0, outcome.err


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_a_pages_python_runs_from_top_to_bottom(page, among_examples):
    names = {}
    for code in blocks(page, "python"):
        assert "://" not in code, "an example that reaches a server must be marked as not run"
        exec(compile(code, page.name, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_its_heading(page):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
