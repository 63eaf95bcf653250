"""The released commands, flags and exit statuses still work."""

import math

import pytest

from tests.released.command_line import described, parsed, plain, run
from tests.released.inputs import snapshot

COMMANDS = snapshot("commands")
SAMPLES = {"int": [16, 32], "float": [1.5, 2.5], "str": ["1", "2"], "Path": ["one", "two"]}


def assert_still_accepts(now, released, name):
    for key in ("takes", "repeatable", "default", "variable"):
        assert now[key] == released[key], (name, key)
    assert now["required"] <= released["required"], name
    assert not now["choices"] or set(now["choices"]) >= set(released["choices"]) != set(), name
    assert bound(now, "min", -math.inf) <= bound(released, "min", -math.inf), name
    assert bound(now, "max", math.inf) >= bound(released, "max", math.inf), name


def bound(parameter, key, unlimited):
    return unlimited if parameter[key] is None else parameter[key]


def shortest_line(command):
    released = COMMANDS[command]
    line = [command, *("capture" for each in released["arguments"] if each["required"])]
    return line + [f"{name}=out" for name, flag in released["flags"].items() if flag["required"]]


def uses_of(flag):
    """Each way to write the flag, with the value that the command must then get."""
    if flag["takes"] == "nothing":
        yield from (([name], True) for name in flag["names"])
        yield from (([name], False) for name in flag["opposites"])
        return
    for name in flag["names"]:
        values = flag["choices"] or SAMPLES[flag["takes"]]
        if flag["repeatable"]:
            yield [name, values[0], name, values[1]], values[:2]
        else:
            yield from (([name, value], value) for value in flag["choices"] or values[:1])


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_keeps_its_arguments_and_flags(command):
    now, released = described(command), COMMANDS[command]
    for place, argument in enumerate(released["arguments"]):
        assert_still_accepts(now["arguments"][place], argument, place)
    by_name = {name: flag for flag in now["flags"].values() for name in flag["names"]}
    for name, flag in released["flags"].items():
        assert_still_accepts(by_name[name], flag, name)
        assert set(by_name[name]["names"]) >= set(flag["names"])
        assert set(by_name[name]["opposites"]) >= set(flag["opposites"])


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_parses_to_its_value(command):
    for name, flag in COMMANDS[command]["flags"].items():
        for words, expected in uses_of(flag):
            context = parsed(*shortest_line(command), *words)
            (option,) = (each for each in context.command.params if name in each.opts)
            assert plain(context.params[option.name]) == expected, words


@pytest.mark.parametrize(
    "line", [[], ["capture-folder"], ["--demo"], ["one", "two", "--view", "gaps"]], ids=str
)
def test_the_window_is_the_command_when_none_is_given(line):
    assert parsed(*line).command.name == "open"


@pytest.mark.parametrize("flag", ["-h", "--help"])
def test_help_lists_the_commands_and_their_flags(flag):
    overview = run(flag)
    assert overview.status == 0
    for command, released in COMMANDS.items():
        assert command in overview.out.split()
        page = run(command, flag)
        assert page.status == 0
        assert set(released["flags"]) <= set(page.out.split())


def test_the_version_is_printed():
    outcome = run("--version")
    assert outcome.status == 0
    assert outcome.out.startswith("ascend-viewer ")


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("summary eager", 0),
        ("doctor eager", 0),
        ("report graph -o out.html", 0),
        ("report graph -o out.md --anonymous --range 0:50 --rank 0", 0),
        ("export eager -o out.csv --rank 1 --step-kind decode --run 1", 0),
        ("capture --pending", 0),
        ("compare eager graph --fail-if decode_step:5%", 0),
        ("summary missing", 1),
        ("doctor missing", 1),
        ("open missing", 1),
        ("report missing -o out.html", 1),
        ("export eager -o out.csv --rank 7", 1),
        ("capture --forget unknown", 1),
        ("compare eager missing", 1),
        ("summary", 2),
        ("summary eager --no-such-flag", 2),
        ("export eager -o out.csv --table no-such-table", 2),
        ("report eager -o out.html --range backwards", 2),
        ("compare eager graph --fail-if nonsense", 2),
        ("capture", 2),
        ("pull", 2),
        ("compare graph eager --fail-if decode_step:5%", 3),
        ("compare graph eager --fail-if decode_step:5% --json", 3),
    ],
)
def test_exit_status(simulated, tmp_path, monkeypatch, line, status):
    monkeypatch.chdir(tmp_path)
    outcome = run(*(simulated.get(word, word) for word in line.split()))
    assert outcome.status == status, outcome.err
    assert outcome.err if status else outcome.out
