"""Opt-in: give the users' lines and ours to the argument parser of a real vLLM. No server is started.

ASCEND_VIEWER_TEST_VLLM_PYTHON=/path/to/its/python pytest tests/releases/test_real_parser.py
"""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings

from tests.releases.lines import edits, line_of, text_of, texts
from viewer.releases import deployment, features
from viewer.releases.edits import apply_edits
from viewer.releases.launch import parse_flags, words_of
from viewer.releases.secrets import HIDDEN

PYTHON = os.environ.get("ASCEND_VIEWER_TEST_VLLM_PYTHON")
pytestmark = [
    pytest.mark.skipif(not PYTHON, reason="set ASCEND_VIEWER_TEST_VLLM_PYTHON to a Python that has vLLM"),
    pytest.mark.timeout(1800),
]


@pytest.fixture(scope="module")
def vllm():
    """Its release, its options, and a function from a line to the settings that it parses."""
    environment = {**os.environ, "PYTHONPATH": "", "HF_HUB_OFFLINE": "1", "VLLM_NO_USAGE_STATS": "1"}
    command = [PYTHON, Path(__file__).parents[1] / "standins" / "real_parser.py"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
    ) as child:

        def answer():
            return json.loads(next(line for line in child.stdout if line.startswith("ANSWER "))[7:])

        def parse(text):
            words = shlex.split(text.replace('"${API_KEY:?}"', "SECRET"))
            print(json.dumps(words[words.index("serve") :]), file=child.stdin, flush=True)
            return answer()

        yield *answer(), parse


@settings(max_examples=200)
@given(text=texts(), chosen=edits())
def test_vllm_reads_the_lines_as_we_do(vllm, text, chosen):
    release, _options, parse = vllm
    old = line_of(text, release)
    new, _held = apply_edits(old, chosen)

    theirs, ours, advised = parse(text), parse(text_of(old)), parse(text_of(new))

    assert "error" not in (*theirs, *advised), (theirs, advised)
    assert ours == theirs
    assert advised["enforce_eager"] == new.is_on(features.EAGER)
    assert advised["async_scheduling"] == new.given(features.ASYNC)
    assert advised["max_num_seqs"] == new.given(features.BATCH_LIMIT)
    sizes = advised["cudagraph_capture_sizes"] or advised["compilation_config"]["cudagraph_capture_sizes"]
    assert (sizes or None) == deployment.listed_sizes(new)
    assert theirs["additional_config"].keys() <= advised["additional_config"].keys()


def test_every_option_of_vllm_keeps_its_name_and_its_words(vllm):
    _release, options, _parse = vllm
    misread = []
    for names, count in options:
        words = {"0": [], "+": ["a", "b"]}.get(count, ["a"])
        for name in set(names) - {"-h", "--help", "--model"}:
            flags = parse_flags(["serve", name, *words, *(["m"] if count != "+" else [])])
            expected = name if name.startswith("--") else names[0]
            read = words_of(expected, flags.pop(expected, "missing"))
            misread += [name] if read not in (words, [HIDDEN]) or set(flags) - {"--model"} else []

    assert misread == []
