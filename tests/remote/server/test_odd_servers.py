"""Servers behind gateways or inside someone's own script, and output that comes late."""

import shutil
from dataclasses import replace

import pytest

from tests.remote.helpers import QUICK, User, is_whole, reach
from viewer.remote.fetch import collecting
from viewer.remote.observer import Stage, StageError
from viewer.store.secrets import SecretKind, set_secret
from viewer.store.servers import Server

pytestmark = pytest.mark.usefixtures("left_unopened")


@pytest.mark.parametrize("route", ["GET /start_profile", "GET /health"])
def test_a_route_that_a_gateway_hides_is_done_without(vllm, tmp_path, route):
    vllm.behave(inline=True, hidden_routes=[route, "GET /version", "GET /metrics"])
    user = User()

    result = user.capture(Server(url=vllm.url), tmp_path)

    assert (is_whole(result.path, vllm), vllm.starts_and_stops) == (True, (1, 1))
    assert not user.warned("not healthy")


def test_where_only_the_start_can_tell_that_profiling_is_off_it_gives_the_launch_line(start_vllm, tmp_path):
    vllm = start_vllm(profile_dir=None, own_script=True)

    with pytest.raises(StageError, match="--profiler-config") as caught:
        User().capture(Server(url=vllm.url, profile_dir=str(vllm.folder)), tmp_path)

    assert (caught.value.stage, vllm.starts_and_stops) == (Stage.START, (0, 0))


def test_any_success_at_the_start_gets_its_stop(vllm, tmp_path):
    vllm.behave(inline=True, start_status=204)

    User().capture(Server(url=vllm.url), tmp_path)

    assert vllm.starts_and_stops == (1, 1)


def test_a_key_given_beforehand_is_sent_unasked(vllm, tmp_path):
    vllm.behave(inline=True, key_for_posts="gateway-key")
    set_secret(SecretKind.API_KEY, vllm.url, "gateway-key")

    result = User().capture(Server(url=vllm.url), tmp_path)

    assert (result.record.profiled.output_tokens, vllm.starts_and_stops) == (8, (1, 1))


def test_streams_without_counts_or_a_last_line_are_timed_and_not_counted(vllm, tmp_path):
    vllm.behave(inline=True, bare_streams=True)

    figures = User().capture(Server(url=vllm.url), tmp_path, replace(QUICK, warm_up=True)).record.profiled

    assert (figures.failed_count, figures.output_tokens, figures.tokens_per_second) == (0, None, None)
    assert figures.end_to_end.mean_s > 0


def test_vllm_in_someones_own_script_is_found_by_its_port(start_vllm, sshd, tmp_path):
    vllm = start_vllm(own_script=True)

    result = User().capture(reach(vllm, sshd), tmp_path)

    assert is_whole(result.path, vllm)
    assert (result.record.server.profile_dir, result.record.server.flags) == (str(vllm.profile_dir), None)


def test_a_directory_that_is_yet_to_be_made_is_trusted_where_the_process_is_hidden(
    vllm, start_relay, tmp_path
):
    vllm.behave(inline=True, no_metrics=True)
    server = Server(url=f"127.0.0.1:{start_relay(vllm.port).port}", profile_dir=str(vllm.profile_dir))
    user = User()

    with pytest.raises(StageError, match="does not exist"):
        user.capture(replace(server, profile_dir=str(vllm.folder / "no" / "such")), tmp_path)
    result = user.capture(server, tmp_path)

    assert user.warned("does not exist")
    assert (is_whole(result.path, vllm), vllm.starts_and_stops) == (True, (1, 1))


def test_output_that_trails_the_stop_is_waited_for_until_whole(vllm, tmp_path, monkeypatch):
    monkeypatch.setattr(collecting, "LATE_SECONDS", 60)
    vllm.behave(inline=True, ranks=2)
    aside, arrivals = vllm.folder / "aside", []

    def take_it_away():
        vllm.profile_dir.rename(aside)
        files = [path for path in sorted(aside.rglob("*")) if path.is_file()]
        arrivals.extend([None] * 30 + files)

    def bring_one_file_back(text):
        if text.startswith("Waiting for the server") and arrivals and (path := arrivals.pop(0)):
            (vllm.profile_dir / path.relative_to(aside)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, vllm.profile_dir / path.relative_to(aside))

    user = User(at={Stage.FIND: take_it_away})
    user.on_text = bring_one_file_back
    result = user.capture(Server(url=vllm.url), tmp_path)

    assert (len(result.record.outputs), arrivals, len(vllm.events("analyse"))) == (2, [], 2)
    assert is_whole(result.path, vllm)


def test_a_profile_that_someone_starts_right_after_our_stop_is_not_taken(vllm, tmp_path):
    vllm.behave(inline=True)

    result = User(at={Stage.FIND: vllm.record_a_profile}).capture(Server(url=vllm.url), tmp_path)

    assert result.record.outputs == (vllm.rank_folders[0].name,)
