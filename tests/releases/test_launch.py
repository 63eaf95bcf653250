"""Reading launch options, and taking secrets out of them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from viewer.releases.launch import clean_environment, json_flag, parse_flags, profile_directory


@pytest.mark.parametrize(
    ("arguments", "config"),
    [
        (["--profiler-config", '{"torch_profiler_dir": "a b"}'], ""),
        (['--profiler_config={"torch_profiler_dir": "a b"}'], ""),
        (["--profiler-config.profiler=torch", "--profiler-config.torch-profiler-dir", "a b"], ""),
        (["--config", "c.yaml"], "profiler_config:\n  torch_profiler_dir: a b"),
        (
            ["--profiler-config.torch_profiler_dir=a b"],
            """profiler-config: '{"torch_profiler_dir": "old"}'""",
        ),
    ],
)
def test_every_spelling_of_the_profile_directory(arguments, config):
    flags = parse_flags(["python", "vllm", "serve", "m", *arguments], config)

    assert profile_directory(flags, {"VLLM_TORCH_PROFILER_DIR": "ignored"}) == "a b"


def test_flags_by_their_dashed_names():
    line = "python -m vllm.entrypoints.openai.api_server --model m -tp 2 --enforce_eager --seed -1"
    line += " -cc.mode=3 --names a b"

    assert parse_flags(line.split(), "max_num_seqs: 8\ntrust-remote-code: true") == {
        "--model": "m",
        "--tensor-parallel-size": "2",
        "--enforce-eager": "",
        "--seed": "-1",
        "--compilation-config": '{"mode": 3}',
        "--names": "a b",
        "--max-num-seqs": "8",
        "--trust-remote-code": "",
    }


@pytest.mark.parametrize(
    "arguments",
    [
        ["--api-key", "SECRET", "SECRET2"],
        ["--api-key", "-SECRET"],
        ["--api_key=SECRET"],
        ["--hf-token", "SECRET"],
        ["--extra.s3.secret_access_key=SECRET"],
        ["--extra", '{"list": [{"accessToken": "SECRET"}]}'],
        ["--extra", "{'password': 'SECRET'}"],
        ["--endpoint", "https://me:SECRET@host/path?sig=SECRET"],
    ],
)
def test_secrets_are_taken_out_of_flags(arguments):
    assert "SECRET" not in json.dumps(parse_flags(["vllm", "serve", "m", *arguments], "api_key: [SECRET]"))


def test_settings_that_only_look_secret_are_kept():
    kept = {"--max-num-batched-tokens": "8", "--tokenizer": "t", "--long-prefill-token-threshold": "9"}
    kept["--compilation-config"] = '{"pass_config": {"enable_noop": true}}'

    assert parse_flags(["serve", *(word for pair in kept.items() for word in pair)]) == kept
    assert clean_environment({"VLLM_API_KEY": "k", "VLLM_USE_V1": "1"}) == {
        "VLLM_API_KEY": "***",
        "VLLM_USE_V1": "1",
    }


@given(st.lists(st.text('-=.{}[]":a1 ', max_size=8)), st.text("a:-[{ \n1", max_size=12))
def test_any_command_line_parses(arguments, config):
    flags = parse_flags(["serve", *arguments], config)

    assert all(
        isinstance(json_flag(flags, name), dict) and isinstance(value, str) for name, value in flags.items()
    )
