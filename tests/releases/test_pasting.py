"""A launch line as people paste it, and as we write it back."""

import json
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.releases.lines import line_of, text_of
from viewer.releases.line import Line
from viewer.releases.pasting import GivenLaunch
from viewer.support.errors import ViewerError

PLAIN = """A=1 vllm serve /m --tensor-parallel-size 2 --compilation-config '{"mode":3}'"""
needs_shell = pytest.mark.skipif(
    sys.platform == "win32" or not shutil.which("sh"), reason="needs a POSIX shell"
)


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        """$ env A=1 /opt/bin/vllm serve /m -tp 2 -cc "{\\"mode\\":3}" """,
        """#!/bin/sh\r\nexport A=1 # why\r\nvllm serve /m \\\r\n  -tp 2 \\ \r\n  -cc '{\r\n"mode": 3}'\r\n""",
        "A=1; export A; M=/m N=2\nnohup vllm serve $M -tp ${N} -cc.mode=${MODE:-3} > log 2>&1 &",
        'export A=1 B=2 && unset B; MORE="-tp 2 -cc.mode 3"; vllm serve "/m" $MORE 2>&1 | tee log',
        "docker run --rm -e A=1 image vllm serve /m -tp 2 -cc.mode 3",
        "A=1 python3 -m vllm.entrypoints.openai.api_server --model /m -tp 2 -cc.mode 3",
        "\ufeffA=1 vllm\xa0serve /m -tp 2 -cc ‘{“mode”:3}’",
        "A=1 --model /m -tp 2 -cc.mode 3",
    ],
)
def test_every_form_gives_the_same_line(text):
    assert text_of(line_of(text)) == PLAIN


def test_a_script_is_read_from_its_file(tmp_path):
    (script := tmp_path / "serve.sh").write_text(PLAIN, encoding="utf-8-sig")

    assert text_of(line_of(f"@{script}")) == PLAIN


def test_what_only_the_servers_shell_knows_is_left_to_it():
    line = line_of("export IP=$(hostname -I | cut -d' ' -f1)\nvllm serve $MODEL --host $IP --x '$kept'")

    assert text_of(line) == """IP="${IP}" vllm serve "${MODEL}" --host "${IP}" --x '$kept'"""


@pytest.mark.parametrize(
    ("text", "release", "cause"),
    [
        ("vllm serve m --api-key 'SECRET", "", "not closed"),
        ("python train.py --api-key SECRET", "", "no vllm serve"),
        ("vllm serve m\n --api-key SECRET", "", "lacks the \\"),
        ("vllm serve m --config /no/such.yaml", "", "cannot be read"),
        ("vllm serve m " + "x" * 200_000, "", "too long"),
        ("vllm serve m", "latest", "no release"),
    ],
    ids=range(6),
)
def test_a_line_that_cannot_be_read_is_refused_without_quoting_it(text, release, cause):
    with pytest.raises(ViewerError) as refusal:
        GivenLaunch(text, release).check()

    assert cause in refusal.value.cause
    assert "SECRET" not in str(refusal.value)


@given(st.text("vlm ser-=.'\"\\$({})`#;|&>\nA1", max_size=30))
def test_any_text_is_read_or_refused(text):
    with suppress(ViewerError):
        assert text_of(line_of(f"vllm serve {text}"))


def through_a_shell(line, **variables):
    echo = shlex.join([sys.executable, "-c", "import json,sys; print(json.dumps(sys.argv[1:]))"])
    script = f'vllm() {{ {echo} "$@"; }}\n'
    return subprocess.run(
        ["sh", "-c", script + text_of(line)], capture_output=True, text=True, env=variables, check=False
    )


@needs_shell
def test_a_shell_reads_back_every_value_as_text():
    odd = "it's $(echo no) `x` \"; y\n*"

    done = through_a_shell(
        Line({"--model": odd, "--chat-template": odd, "--x": "-0.5"}, {"A;echo": "1", "B": odd})
    )

    assert json.loads(done.stdout) == ["serve", odd, "--chat-template", odd, "--x=-0.5"]


@needs_shell
def test_a_line_with_secrets_starts_only_once_they_are_set():
    line = line_of("""vllm serve m --api-key 1 --c '{"a":{"password":"2"}}' --url https://me:3@host/""")

    done = through_a_shell(line, API_KEY="k", PASSWORD="p", URL_SECRET="u:v")

    assert through_a_shell(line).stdout == ""
    assert json.loads(done.stdout)[2:] == [
        "--api-key",
        "k",
        "--c",
        '{"a":{"password":"p"}}',
        "--url",
        "https://u:v@host/",
    ]
