"""After a start of ours exactly one stop is sent, and never one for anyone else's."""

from dataclasses import replace

import pytest

from tests.remote.helpers import QUICK, User, is_whole, reach, through
from tests.standins.waiting import wait_until
from viewer.remote.observer import Stage, StageError
from viewer.remote.options import Load, LoadKind
from viewer.remote.recovery import collect_pending, stop_pending
from viewer.remote.transport import host
from viewer.remote.transport.background import in_background
from viewer.store.pending import pending_captures
from viewer.store.servers import Server, Tunnel
from viewer.support.errors import Cancelled

pytestmark = pytest.mark.usefixtures("left_unopened")


def failure_of(user, *arguments, **options):
    with pytest.raises(StageError) as caught:
        user.capture(*arguments, **options)
    assert caught.value.stage.title in caught.value.subject
    assert caught.value.remedy
    return caught.value


def collect():
    (pending,) = pending_captures()
    return collect_pending(pending, User(), min_free_bytes=0)


def test_401_stops_before_the_start(start_vllm, sshd, tmp_path):
    vllm = start_vllm(flags=["--api-key", "right-key"])
    user = User(secrets=["wrong-key"])

    error = failure_of(user, reach(vllm, sshd), tmp_path / "out")

    assert "401" in error.cause
    assert [request.retry for request in user.asked] == [False, True]
    assert vllm.starts_and_stops == (0, 0)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("version", "line"), [("0.32.0", "--profiler-config"), ("0.11.0", "VLLM_TORCH_PROFILER_DIR=")]
)
def test_404_gives_the_launch_line_for_the_version(start_vllm, sshd, tmp_path, version, line):
    vllm = start_vllm(profile_dir=None, version=version)

    error = failure_of(User(), reach(vllm, sshd), tmp_path)

    assert line in error.remedy
    assert vllm.events("request") == []


@pytest.mark.parametrize("status", [401, 404, 409])
def test_a_refused_start_gets_no_stop(vllm, server, tmp_path, status):
    vllm.behave(start_status=status)
    user = User(stops=True)

    error = failure_of(user, server, tmp_path)

    assert (error.stage, str(status) in error.cause) == (Stage.START, True)
    assert vllm.starts_and_stops == (1, 0)
    assert user.offered == pending_captures() == []


def test_someone_elses_profile_is_seen_where_a_second_start_would_get_200(vllm, server, tmp_path):
    vllm.behave(accepts_second_start=True)
    vllm.send("POST", "/start_profile")

    error = failure_of(User(), server, tmp_path)

    assert "Someone else" in error.cause
    assert vllm.starts_and_stops == (1, 0)


def test_a_500_at_the_start_is_stopped_only_if_the_user_says_so(vllm, server, tmp_path):
    vllm.behave(start_status=500)
    user = User(stops=True)

    error = failure_of(user, server, tmp_path)

    assert "profiling may be on" in error.cause
    assert user.offered == [vllm.url]
    assert vllm.starts_and_stops == (1, 1)


def test_a_start_that_times_out_is_offered_its_stop_once(vllm, server, tmp_path):
    vllm.hold("start")

    error = failure_of(User(), server, tmp_path, start_timeout=0.2)

    vllm.wait_for("start")
    (pending,) = pending_captures()
    assert "profiling may be on" in error.cause
    assert f"--stop {pending.id}" in error.remedy
    assert (pending.may_be_profiling, vllm.starts_and_stops) == (True, (1, 0))
    assert "never sent its stop" in failure_of(User(), server, tmp_path).cause
    assert stop_pending(pending, User()).may_be_profiling
    for _stale_copy_used in range(2):
        assert not stop_pending(pending, User(stops=True)).may_be_profiling
    assert vllm.starts_and_stops == (1, 1)
    assert is_whole(collect().path, vllm)


def test_no_stop_is_offered_to_a_server_that_has_restarted(vllm, server, tmp_path):
    vllm.behave(start_status=500)
    failure_of(User(), server, tmp_path)
    vllm.behave(restarted_after=100)
    user = User(stops=True)

    pending = stop_pending(pending_captures()[0], user)

    assert (user.offered, pending.may_be_profiling, vllm.starts_and_stops) == ([], False, (1, 0))
    assert user.warned("restarted")


def test_when_one_instance_refuses_the_other_is_stopped(start_vllm, sshd, tmp_path):
    willing, busy = start_vllm(), start_vllm(start_status=409)

    failure_of(User(), [reach(willing, sshd), reach(busy, sshd)], tmp_path)

    willing.wait_for("stop")
    assert (willing.starts_and_stops, busy.starts_and_stops) == ((1, 1), (1, 0))


def test_one_slow_start_does_not_leave_the_other_profiling(start_vllm, tmp_path):
    quick, slow = start_vllm(), start_vllm()
    slow.hold("start")
    in_background(lambda: quick.wait_for("stop") and slow.release("start"))

    error = failure_of(User(), [Server(url=quick.url), Server(url=slow.url)], tmp_path, max_seconds=0.1)

    slow.wait_for("stop")
    assert "did not all start" in error.cause
    assert quick.starts_and_stops == slow.starts_and_stops == (1, 1)


def test_one_server_under_two_names_is_refused(vllm, server, tmp_path):
    again = replace(server, url=f"localhost:{vllm.port}")

    assert "twice" in failure_of(User(), [server, again], tmp_path).cause
    assert vllm.starts_and_stops == (0, 0)


@pytest.mark.parametrize(
    "behaviour", [{"stop_status": 500}, {"stop_unanswered": True}], ids=["500", "unanswered"]
)
def test_a_stop_that_fails_is_not_repeated_and_its_files_are_kept(vllm, server, tmp_path, behaviour):
    user = User(at={Stage.PROFILE: lambda: vllm.behave(**behaviour, health_status=503)})

    result = user.capture(server, tmp_path)

    assert vllm.starts_and_stops == (1, 1)
    assert is_whole(result.path, vllm)
    assert user.warned("not healthy")
    assert any("not repeated" in warning for warning in result.record.warnings)


def test_a_stop_that_a_gateway_turns_away_stays_on_offer(vllm, server, tmp_path):
    vllm.behave(stop_status=401)

    error = failure_of(User(), server, tmp_path)

    assert ("may still be on" in error.cause, vllm.starts_and_stops) == (True, (1, 1))
    assert pending_captures()[0].may_be_profiling


def test_a_slow_stop_shows_time_and_growth(vllm, server, tmp_path):
    vllm.hold("stop")
    user = User()

    def release_once_growth_is_shown(text):
        if "so far" in text and " 0 written" not in text and not vllm.events("stopped"):
            user.on_text = lambda text: None
            vllm.release("stop")

    user.on_text = release_once_growth_is_shown
    result = user.capture(server, tmp_path)

    assert any(text.startswith("The server is writing the profile: 0:") for text in user.texts)
    assert vllm.starts_and_stops == (1, 1)
    assert is_whole(result.path, vllm)


def test_a_slow_stop_can_be_collected_later_though_others_captured_since(vllm, server, tmp_path):
    vllm.hold("stop")
    vllm.behave(inline=True)
    user = User()
    user.at[Stage.STOP] = user.controls.collect_later.set

    assert user.capture(server, tmp_path).path is None
    vllm.release("stop")
    vllm.wait_for("stopped")
    (ours,) = vllm.rank_folders
    vllm.record_a_profile()
    result = collect()

    assert result.record.outputs == (ours.name,)
    assert result.record.profiled.output_tokens == 8
    assert (vllm.starts_and_stops, len(vllm.events("analyse")), pending_captures()) == ((2, 2), 2, [])


@pytest.mark.parametrize("stage", [Stage.PROFILE, Stage.STOP, Stage.ANALYSE])
def test_cancel_sends_the_stop_and_loses_nothing(vllm, server, tmp_path, stage):
    user = User()
    user.at[stage] = user.progress.cancel

    with pytest.raises(Cancelled):
        user.capture(server, tmp_path)

    assert is_whole(collect().path, vllm)
    assert vllm.starts_and_stops == (1, 1)


def test_cancel_during_a_slow_start_says_why_it_waits_and_then_stops(vllm, tmp_path):
    vllm.hold("start")
    user = User()

    def cancel_then_let_it_answer():
        vllm.wait_for("start")
        user.progress.cancel()
        wait_until(lambda: user.warned("answer to the start"))
        vllm.release("start")

    in_background(cancel_then_let_it_answer)
    with pytest.raises(Cancelled):
        user.capture(Server(url=vllm.url), tmp_path)

    vllm.wait_for("stop")
    assert (user.warned("answer to the start"), vllm.starts_and_stops) == (True, (1, 1))


def test_cancel_before_the_start_sends_nothing(vllm, server, tmp_path):
    user = User()
    user.at[Stage.START] = user.progress.cancel

    with pytest.raises(Cancelled):
        user.capture(server, tmp_path)

    assert (vllm.starts_and_stops, pending_captures()) == ((0, 0), [])


@pytest.mark.parametrize("fault", [KeyboardInterrupt, ZeroDivisionError])
def test_an_exception_of_ours_still_sends_the_stop(vllm, server, tmp_path, fault):
    def fail():
        raise fault

    with pytest.raises(fault):
        User(at={Stage.PROFILE: fail}).capture(server, tmp_path)

    vllm.wait_for("stop")
    assert vllm.starts_and_stops == (1, 1)


def test_a_stop_that_never_connected_is_retried(vllm, sshd, start_relay, tmp_path):
    network = start_relay(sshd.port)
    user = User(at={Stage.PROFILE: network.go_down})

    def come_back(text):
        if text.startswith("Sending the stop") and network.is_down:
            assert vllm.starts_and_stops == (1, 0)
            network.is_down = False

    user.on_text = come_back
    result = user.capture(reach(vllm, sshd, ssh=through(network, sshd), tunnel=Tunnel.ALWAYS), tmp_path)

    assert vllm.starts_and_stops == (1, 1)
    assert is_whole(result.path, vllm)
    assert user.warned("2 of 2 requests failed")


def test_when_the_network_stays_down_the_stop_is_offered_later(
    vllm, sshd, start_relay, tmp_path, monkeypatch
):
    monkeypatch.setattr(host, "RECONNECT_SECONDS", 0.2)
    network = start_relay(sshd.port)
    server = reach(vllm, sshd, ssh=through(network, sshd), tunnel=Tunnel.ALWAYS)

    error = failure_of(User(at={Stage.PROFILE: network.go_down}), server, tmp_path)

    (pending,) = pending_captures()
    assert (error.stage, error.pending_id, vllm.starts_and_stops) == (Stage.STOP, pending.id, (1, 0))
    assert "may still be on" in error.cause
    network.is_down = False
    stop_pending(pending, User(stops=True))
    assert is_whole(collect().path, vllm)
    assert vllm.starts_and_stops == (1, 1)


def test_the_time_cap_cuts_a_request_short(vllm, server, tmp_path):
    vllm.behave(max_model_len=10**6, token_seconds=0.01)
    user = User()
    user.on_text = lambda text: text == "Profiling" and vllm.wait_for("request")

    result = user.capture(server, tmp_path, replace(QUICK, requests=1, max_tokens=8192), max_seconds=0.3)

    (request,) = result.record.requests
    assert (request.cut_short, request.error) == (True, None)
    assert "p50" in result.record.profiled.end_to_end.at_least
    assert user.warned("time cap of 0.3 s")
    assert vllm.starts_and_stops == (1, 1)
    assert is_whole(result.path, vllm)
    assert vllm.wait_for("aborted")


def test_an_error_inside_a_stream_is_recorded(vllm, server, tmp_path):
    vllm.behave(stream_error="profiled")
    user = User()

    result = user.capture(server, tmp_path, replace(QUICK, warm_up=True))

    assert [request.error for request in result.record.requests] == ["The engine failed mid-stream."] * 2
    assert result.record.profiled.failed_count == 2
    assert user.warned("mid-stream")
    assert vllm.starts_and_stops == (1, 1)
    assert is_whole(result.path, vllm)


def test_load_that_fails_unprofiled_never_starts_a_profile(vllm, server, tmp_path):
    error = failure_of(User(), server, tmp_path, Load(max_tokens=8192))

    assert (error.stage, "max_model_len=512" in error.cause) == (Stage.BASELINE, True)
    assert vllm.starts_and_stops == (0, 0)


def test_manual_start_and_stop(vllm, server, tmp_path):
    user = User()

    def press_start():
        assert vllm.starts_and_stops == (0, 0)
        user.controls.start.set()

    user.at = {Stage.READY: press_start, Stage.PROFILE: user.controls.stop.set}
    result = user.capture(server, tmp_path, Load(LoadKind.MANUAL))

    assert (vllm.starts_and_stops, vllm.events("request")) == ((1, 1), [])
    assert not user.warned("time cap")
    assert is_whole(result.path, vllm)
