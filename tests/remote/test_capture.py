"""The whole workflow against a real sshd, when all goes well."""

import json
from dataclasses import replace

import pytest

from tests.remote.helpers import QUICK, User, is_whole, reach
from viewer import api
from viewer.analysis.totals import totals
from viewer.remote.observer import Stage, StageError
from viewer.remote.onserver.processes import list_servers
from viewer.remote.options import Load
from viewer.store.folders import data_folder
from viewer.store.library import library_entries
from viewer.store.pending import pending_captures
from viewer.store.records import read_record
from viewer.store.servers import Server


def test_a_url_and_an_ssh_host_are_enough(captures, vllm, server, tmp_path):
    user = User()

    result = user.capture(
        server, tmp_path / "out", Load(requests=3, max_tokens=5, prompt_tokens=7), label="first"
    )

    assert user.stages == [stage for stage in Stage if stage not in (Stage.SWEEP, Stage.READY, Stage.UPLOAD)]
    assert vllm.starts_and_stops == (1, 1)
    assert [event["profiled"] for event in vllm.events("request")] == [False] * 4 + [True] * 3
    opened = api.open_capture(result.path)
    assert totals(opened.load(), None).computing_ns == pytest.approx(174_320, abs=500)
    record = opened.record
    assert record == result.record == read_record(result.path)
    assert record.outputs == (vllm.rank_folders[0].name,)
    assert record.server.profile_dir == str(vllm.profile_dir)
    assert record.server.flags["--port"] == str(vllm.port)
    assert record.server.versions == {"vllm": "0.32.0", "vllm_ascend": "0.26.0", "torch_npu": "2.10.0.post2"}
    assert "910B3" in record.server.npu_smi
    assert abs(record.clock_offset_ns) < 5e9
    for figures in (record.profiled, record.unprofiled):
        assert (figures.request_count, figures.prompt_tokens, figures.output_tokens) == (3, 21, 15)
    paces = record.profiled.time_per_token.mean_s / record.unprofiled.time_per_token.mean_s
    assert record.profiler_overhead == pytest.approx(paces - 1)
    assert [request.output_tokens for request in record.requests] == [5, 5, 5]
    assert user.samples
    (entry,) = library_entries()
    assert (entry.label, entry.model, entry.created) == ("first", "smol", record.created)
    assert entry.operator_share == pytest.approx(0.0168, abs=1e-4)
    assert pending_captures() == []
    assert not list(result.path.glob("*/*/operator_details.csv"))
    assert not list(result.path.glob("*/FRAMEWORK"))


def test_without_ssh_the_directory_is_on_this_machine(vllm, tmp_path):
    result = User().capture(Server(url=vllm.url), tmp_path)

    assert is_whole(result.path, vllm)
    assert result.record.clock_offset_ns == 0


def test_the_process_is_picked_by_the_urls_port(start_vllm, sshd, tmp_path):
    before, wanted, after = (start_vllm() for _index in range(3))
    wanted.behave(no_metrics=True)

    result = User().capture(reach(wanted, sshd), tmp_path)

    assert result.record.server.profile_dir == str(wanted.profile_dir)
    assert before.starts_and_stops == after.starts_and_stops == (0, 0)


def test_behind_a_port_mapping_the_process_is_picked_by_its_start_time(
    start_vllm, sshd, start_relay, tmp_path
):
    while True:  # until no other test's server began in the same clock tick
        vllm = start_vllm()
        vllm.send("GET", "/health")
        started = {found["pid"]: found["started"] for found in list_servers()}
        if list(started.values()).count(started[vllm.process.pid]) == 1:
            break
    mapped = reach(vllm, sshd, url=f"http://127.0.0.1:{start_relay(vllm.port).port}")

    assert User().capture(mapped, tmp_path).record.server.profile_dir == str(vllm.profile_dir)


def test_the_old_environment_variable_is_discovered(start_vllm, sshd, tmp_path):
    vllm = start_vllm(profile_dir=None, environment={"VLLM_TORCH_PROFILER_DIR": "./old"}, version="0.11.0")
    user = User()

    result = user.capture(reach(vllm, sshd), tmp_path)

    assert result.record.server.profile_dir == str(vllm.folder / "old")
    assert user.warned("VLLM_TORCH_PROFILER_WITH_STACK=0")


def test_output_that_the_server_analysed_is_not_analysed_again(vllm, server, tmp_path):
    vllm.behave(inline=True)
    user = User()

    user.capture(server, tmp_path)

    assert len(vllm.events("analyse")) == 1
    assert Stage.ANALYSE not in user.stages


def test_older_captures_are_neither_taken_nor_touched(vllm, server, tmp_path):
    vllm.record_a_profile()
    (old,) = vllm.rank_folders

    result = User().capture(server, tmp_path)

    assert result.record.outputs == (vllm.rank_folders[1].name,)
    assert not (old / "ASCEND_PROFILER_OUTPUT").exists()


def test_a_folder_that_holds_a_capture_is_refused_before_the_start(vllm, server, tmp_path):
    (tmp_path / "old_1_2_ascend_pt").mkdir()

    with pytest.raises(StageError, match="already holds another capture"):
        User().capture(server, tmp_path)

    assert vllm.starts_and_stops == (0, 0)


def test_only_the_chosen_ranks_are_analysed_and_pulled(vllm, server, tmp_path):
    vllm.behave(ranks=3)

    result = User().capture(server, tmp_path, ranks=(2,))

    assert [event["rank"] for event in vllm.events("analyse")] == [2]
    assert result.record.outputs == (vllm.rank_folders[2].name,)


def test_paths_with_spaces_quotes_and_chinese(start_vllm, sshd, tmp_path):
    vllm = start_vllm(profile_dir="""性能 it's "here" $(touch ran) `touch ran`;""", prefix="工人 '一' ")

    result = User().capture(reach(vllm, sshd), tmp_path / """结果 o'clock "x" """.strip())

    assert is_whole(result.path, vllm)
    assert api.open_capture(result.path).record == result.record
    assert not [*vllm.folder.rglob("ran"), *sshd.home.rglob("ran")]
    assert vllm.starts_and_stops == (1, 1)


def test_several_instances_are_profiled_at_once_with_load_through_their_proxy(start_vllm, sshd, tmp_path):
    shared_directory = tmp_path / "profiles"
    prefill, decode = (start_vllm(profile_dir=shared_directory, prefix=name) for name in ("p_", "d_"))
    proxy = start_vllm(profile_dir=None)

    result = User().capture(
        [reach(prefill, sshd), reach(decode, sshd)], tmp_path / "out", replace(QUICK, url=proxy.url)
    )

    assert prefill.starts_and_stops == decode.starts_and_stops == (1, 1)
    assert (len(proxy.events("request")), prefill.events("request")) == (2, [])
    assert [name[:2] for name in result.record.outputs] == ["d_", "p_"]
    assert result.record.other_servers[0].url == decode.url
    assert len(api.open_capture(result.path).sources) == 2


def test_a_further_node_gives_its_files_without_http(vllm, server, start_sshd, tmp_path):
    node, elsewhere = start_sshd(), tmp_path / "node"
    elsewhere.mkdir()
    vllm.behave(ranks=2, inline=True)

    def move_a_rank_to_the_node():
        vllm.rank_folders[1].rename(elsewhere / vllm.rank_folders[1].name)

    servers = [server, Server(ssh=node.target, key_file=str(node.key_file), profile_dir=str(elsewhere))]
    result = User(at={Stage.FIND: move_a_rank_to_the_node}).capture(servers, tmp_path / "out")

    assert [name[:5] for name in result.record.outputs] == ["rank0", "rank1"]
    assert vllm.starts_and_stops == (1, 1)


def test_no_secret_reaches_a_file(start_vllm, sshd, tmp_path):
    extra = json.dumps({"store": {"password": "SECRET-json", "url": "redis://me:SECRET-url@db/0"}, "size": 3})
    vllm = start_vllm(
        flags=[
            "--api-key",
            "SECRET-key",
            "--hf_token=SECRET-hf",
            "--kv-transfer-config",
            extra,
            "--max-num-batched-tokens",
            "64",
        ],
        environment={"VLLM_API_KEY": "SECRET-env", "HF_TOKEN": "SECRET-hf", "TASK_QUEUE_ENABLE": "1"},
    )
    url = vllm.url.replace("//", "//me:SECRET-login@") + "/v1?token=SECRET-query"
    written = []

    def read_what_is_stored():
        written.extend(path.read_text() for path in data_folder().rglob("*.json"))

    user = User(secrets=["SECRET-key"], at={Stage.FIND: read_what_is_stored})
    result = user.capture(reach(vllm, sshd, url=url), tmp_path)

    read_what_is_stored()
    written.append((tmp_path / "capture_record.json").read_text())
    assert len(written) == 3
    assert "SECRET" not in "".join(written + user.texts + user.warnings)
    assert result.record.server.flags["--max-num-batched-tokens"] == "64"
    assert result.record.server.environment["TASK_QUEUE_ENABLE"] == "1"
