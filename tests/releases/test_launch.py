"""Reading launch options, and taking secrets out of them."""

import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from viewer.model.record import CaptureRecord, ServerRecord
from viewer.releases.launch import clean_environment, json_flag, parse_flags, profile_directory
from viewer.releases.version import Release
from viewer.store.records import read_record, write_record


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


def read(line, version="", config=""):
    return parse_flags(shlex.split(f"vllm serve {line}"), config, Release({"vllm": version}))


@pytest.mark.parametrize(
    ("line", "version", "expected"),
    [
        ("--max-num-seqs 32 -ep", "", {"--max-num-seqs": "32", "--enable-expert-parallel": ""}),
        ("-asc=2 -dpl 4", "", {"--api-server-count": "2", "--data-parallel-size-local": "4"}),
        ("--async-scheduling --no-async_scheduling", "", {"--no-async-scheduling": ""}),
        ("--no-enforce-eager --enforce-eag", "", {"--enforce-eager": ""}),
        ("--tensor-parallel 2 -tp 4", "", {"--tensor-parallel-size": "4"}),
        ("""-cc '{"a":1}' -cc '{"b":2}'""", "", {"--compilation-config": '{"b":2}'}),
        ("""-cc.a 1 -cc '{"b":2}' -cc.c.d=x""", "", {"--compilation-config": '{"a": 1, "c": {"d": "x"}}'}),
        ("-cc.a 1 --compilation-config.b 2", "", {"--compilation-config": '{"b": 2}'}),
        ("-cc.a+ x,y -cc.a+ z", "", {"--compilation-config": '{"a": ["x", "y", "z"]}'}),
        ("-cc.a-b False", "", {"--compilation-config": '{"a-b": "False"}'}),
        ("--additional-config.a 1", "0.9.1", {"--additional-config": '{"a": "1"}'}),
        ("-O3", "0.11.0", {"--compilation-config": '{"level": 3}'}),
        ("-O0", "0.9.1", {"--compilation-config": '{"level": 0}'}),
        ("-O 0", "0.18.0", {"--optimization-level": "0"}),
        ("-O=3", "", {"-O3": ""}),
        ("--enable-expert-parallel --disable-expert-parallel", "0.35.0", {"--disable-expert-parallel": ""}),
    ],
)
def test_a_line_is_read_as_its_release_reads_it(line, version, expected):
    assert read(f"m {line}", version) == {"--model": "m", **expected}


@pytest.mark.parametrize(
    "line", ["--enforce-eager m -tp 2", "-tp 2 m --enforce-eager", "-tp 2 --model=m --enforce-eager"]
)
def test_the_model_may_stand_anywhere(line):
    assert read(line) == {"--model": "m", "--enforce-eager": "", "--tensor-parallel-size": "2"}


def test_a_config_file_is_read_as_its_release_reads_it():
    config = "async-scheduling: false\nenforce_eager: false\nserved-model-name: [a, b]\nport: 1"
    common = {"--model": "m", "--config": "c.yaml", "--served-model-name": "a b", "--port": "2"}

    assert read("m --port 2 --config c.yaml", "0.23.0", config) == common
    assert read("m --port 2 --config c.yaml", "0.35.0", config) == {**common, "--no-async-scheduling": ""}
    assert read("m --config=c.yaml", "0.23.0", config) == {"--model": "m"}


@pytest.mark.parametrize(
    ("stored", "line"),
    [
        ({"--max-num-seqs": "32 -ep"}, "--max-num-seqs 32 -ep"),
        ({"--enforce-eager": "-ep -dph -asc 2"}, "--enforce-eager -ep -dph -asc 2"),
        ({"--port": '80 -sc {"method": "mtp"} -ep'}, """--port 80 -sc '{"method": "mtp"}' -ep"""),
        ({"--compilation-config": '{"a": 1} -dcp=2'}, """-cc '{"a": 1}' -dcp=2"""),
        ({"--compilation-config": '{"a": "1 -ep"}'}, "-cc.a 1 -ep"),
        ({"--port": "80 -sc.method mtp"}, "--port 80 -sc.method mtp"),
        ({"--port": '80 -sc {"token": "SECRET"}'}, """--port 80 -sc '{"token": "SECRET"}'"""),
        ({"--compilation-config": "0"}, "-O 0"),
        ({"-O3": ""}, "-O3"),
        ({"--compilation-config.mode": "3"}, "-cc.mode 3"),
        ({"--chat-template": "a -n b {{ x }}"}, "--chat-template 'a -n b {{ x }}'"),
        ({"--seed": "-1", "--download-dir": "/a b-ep"}, "--seed -1 --download-dir '/a b-ep'"),
    ],
)
def test_options_that_were_stored_wrongly_read_right(tmp_path, stored, line):
    write_record(tmp_path, CaptureRecord(server=ServerRecord(versions={"vllm": "0.23.0"}, flags=stored)))

    assert read_record(tmp_path).server.flags == read(line, "0.23.0")


@pytest.mark.parametrize(("version", "directory"), [("0.15.1", "variable"), ("0.16.0", "option")])
def test_the_profile_directory_of_a_release_that_reads_both(version, directory):
    flags, variables = (
        read("m --profiler-config.torch_profiler_dir option"),
        {"VLLM_TORCH_PROFILER_DIR": "variable"},
    )

    assert profile_directory(flags, variables, Release({"vllm": version})) == directory
