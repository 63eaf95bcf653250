"""The kinds of load, and the figures that come of them."""

import base64
import io
import json
import shlex
import struct
import sys
import wave
import zlib
from dataclasses import replace

import psutil
import pytest

from tests.remote.helpers import QUICK, User
from tests.standins.waiting import wait_until
from viewer.remote.context import Context
from viewer.remote.load.bodies import Bodies
from viewer.remote.load.exchange import Exchange
from viewer.remote.load.figures import figures_of_counters, figures_of_requests
from viewer.remote.load.sender import Requests
from viewer.remote.observer import Stage, StageError
from viewer.remote.options import Load, LoadKind
from viewer.remote.server.metrics import Reading
from viewer.remote.server.vllm import VllmClient
from viewer.store.servers import Server
from viewer.support.errors import ViewerError
from viewer.support.units import SECOND

pytestmark = pytest.mark.usefixtures("left_unopened")


def media_of(load, count=2):
    bodies = Bodies(load)
    return [bodies.make(number, "m")[1]["messages"][0]["content"][0] for number in range(count)]


def decoded(part):
    return base64.b64decode(part[part["type"]]["url"].partition(",")[2])


def exchange(sent, arrivals, ended, **fields):
    made = Exchange()
    made.sent_ns, made.ended_ns = sent * SECOND, ended and ended * SECOND
    made.arrivals = [(time * SECOND, count) for time, count in arrivals]
    vars(made).update(prompt_tokens=10, **fields)
    return made


def test_generated_images_are_valid_and_all_different():
    first, second = map(decoded, media_of(Load(LoadKind.IMAGE, image_size=30)))

    assert first != second
    assert struct.unpack(">II", first[16:24]) == (30, 30)
    assert len(zlib.decompress(first[41:-16])) == 30 * (1 + 30 * 3)


def test_generated_sound_is_valid_and_all_different():
    first, second = map(decoded, media_of(Load(LoadKind.AUDIO, audio_seconds=0.5)))

    assert first != second
    with wave.open(io.BytesIO(first)) as sound:
        assert sound.getnframes() / sound.getframerate() == 0.5


def test_the_users_media_go_unchanged_under_fresh_ids(tmp_path):
    (tmp_path / "猫.jpg").write_bytes(b"picture")

    first, second = media_of(Load(LoadKind.IMAGE, files=(tmp_path / "猫.jpg",)))

    assert decoded(first) == decoded(second) == b"picture"
    assert first["image_url"]["url"].startswith("data:image/jpeg;")
    assert first["uuid"] != second["uuid"]


@pytest.mark.parametrize(
    "content", ["", "[]", "[1]", '{"a": 1}', '{"prompt": "x"}\nnot json', '{"body": "prompt"}', "\xff"]
)
def test_a_bad_file_of_bodies_is_refused(tmp_path, content):
    (tmp_path / "bodies").write_text(content, encoding="latin-1")

    with pytest.raises(ViewerError, match="not a file of request bodies"):
        Bodies(Load(LoadKind.BODIES, files=(tmp_path / "bodies",)))


@pytest.mark.parametrize(
    "write", [json.dumps, lambda bodies: "\n".join(map(json.dumps, bodies))], ids=["json", "jsonl"]
)
def test_bodies_from_a_file_stream_to_their_own_routes(vllm, tmp_path, write):
    given = [
        {"prompt": "a b", "max_tokens": 2},
        {"messages": [{"role": "user", "content": "c"}], "max_tokens": 3},
    ]
    (tmp_path / "bodies").write_text(write(given))
    bodies = Bodies(Load(LoadKind.BODIES, files=(tmp_path / "bodies",)))
    client = VllmClient(Server(url=vllm.url), Context(None, None))

    traffic = Requests([(client, "smol")], bodies, bodies.default_count, 1)
    traffic.start()
    wait_until(traffic.is_done)

    assert [(item.prompt_tokens, item.output_tokens, len(item.arrivals)) for item in traffic.exchanges] == [
        (2, 2, 2),
        (32, 3, 3),
    ]
    assert len({event["body"]["cache_salt"] for event in vllm.events("request")}) == 2


def test_concurrent_image_requests_are_counted_in_flight(vllm, tmp_path):
    vllm.hold("tokens")
    user = User()

    def release_when_all_are_seen(text):
        if any(sample.in_flight == sample.running == 3 for sample in user.samples):
            user.on_text = lambda text: None
            vllm.release("tokens")

    user.on_text = release_when_all_are_seen
    load = replace(QUICK, kind=LoadKind.IMAGE, requests=3, concurrency=3, image_size=16)
    record = user.capture(Server(url=vllm.url), tmp_path, load).record

    assert max(sample.in_flight for sample in record.metrics) == 3
    assert (record.load.kind, record.profiled.output_tokens) == ("image", 12)
    assert len({json.dumps(event["body"]) for event in vllm.events("request")}) == 3


def test_a_delay_profiles_the_middle_of_steady_load(vllm, tmp_path):
    user = User()

    def stop_once_profiled(text):
        if text.startswith("Waiting for the load"):
            vllm.wait_for("request")
        elif any(event["profiled"] for event in vllm.events("request")):
            user.controls.stop.set()

    user.on_text = stop_once_profiled
    record = user.capture(Server(url=vllm.url), tmp_path, replace(QUICK, requests=None), delay=0.2).record

    assert record.load.delay_s == 0.2
    assert not vllm.events("request")[0]["profiled"]
    assert all(request.ended_ns >= record.profile_started_ns for request in record.requests)
    assert vllm.starts_and_stops == (1, 1)


def test_load_that_ends_within_the_delay_starts_nothing(vllm, tmp_path):
    with pytest.raises(StageError, match="ended before the delay"):
        User().capture(Server(url=vllm.url), tmp_path, delay=60)

    assert vllm.starts_and_stops == (0, 0)


def test_a_failing_command_is_reported_and_stopped(vllm, tmp_path):
    user = User()

    record = user.capture(
        Server(url=vllm.url), tmp_path, Load(LoadKind.COMMAND, command="echo no bench; exit 3")
    ).record

    assert user.warned("status 3. no bench")
    assert (record.load.kind, vllm.starts_and_stops) == ("command", (1, 1))
    assert "no bench" not in (tmp_path / "capture_record.json").read_text()


def test_a_command_is_ended_with_the_profile(vllm, tmp_path):
    script = (
        "import os, sys, time; print(os.getpid(), file=open(sys.argv[1], 'w'), flush=True); time.sleep(600)"
    )
    pid = tmp_path / "pid"
    user = User()
    user.on_text = lambda text: pid.exists() and pid.read_text() and user.controls.stop.set()
    command = shlex.join([sys.executable, "-c", script, str(pid)]) + "; true"

    user.capture(Server(url=vllm.url), tmp_path / "out", Load(LoadKind.COMMAND, command=command))

    def is_gone():
        try:
            return psutil.Process(int(pid.read_text())).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert wait_until(is_gone)


def test_a_timer_takes_its_figures_from_the_servers_counters(start_vllm, tmp_path):
    vllm = start_vllm(flags=["--api-key", "not-needed"])
    user = User()

    def other_traffic(text):
        if Stage.PROFILE in user.stages and user.samples and not vllm.events("request"):
            body = {"model": "smol", "prompt": "a b c", "max_tokens": 5}
            vllm.send("POST", "/v1/completions", json=body, headers={"Authorization": "Bearer not-needed"})
        elif user.samples and user.samples[-1].generation_tokens:
            user.controls.stop.set()

    user.on_text = other_traffic
    record = user.capture(Server(url=vllm.url), tmp_path, Load(LoadKind.TIMER, seconds=60)).record

    assert (record.profiled.source, record.profiled.prompt_tokens, record.profiled.output_tokens) == (
        "metrics",
        3,
        5,
    )
    assert (user.asked, record.unprofiled, record.profiler_overhead) == ([], None, None)


def test_figures_worked_by_hand():
    quick = exchange(0, [(1, 1), (2, 3), (3, 5)], 3)  # chunks of two tokens
    slow = exchange(0, [(3, 1), (6, 2), (9, 3)], 10)

    figures = figures_of_requests([quick, slow], 0, 10 * SECOND)

    assert (figures.output_tokens, figures.prompt_tokens, figures.tokens_per_second) == (8, 20, 0.8)
    first = figures.time_to_first_token
    assert (first.mean_s, first.p50_s, first.p90_s, first.p99_s) == pytest.approx((2, 2, 2.8, 2.98))
    assert figures.time_per_token.mean_s == (0.5 + 3) / 2
    assert figures.end_to_end.mean_s == 6.5


def test_only_the_part_of_a_request_inside_the_window_counts():
    straddling = exchange(0, [(1, 1), (2, 2), (5, 3), (7, 4)], None)

    figures = figures_of_requests([exchange(0, [(1, 1)], 2), straddling], 4 * SECOND, 8 * SECOND)

    assert (figures.request_count, figures.output_tokens, figures.prompt_tokens) == (1, 2, 0)
    assert (figures.time_per_token.mean_s, figures.time_to_first_token, figures.end_to_end) == (2, None, None)


def test_chunks_are_never_passed_off_as_tokens():
    whole = exchange(0, [(1, None), (3, None)], 3, output_tokens=5)
    cut = exchange(0, [(1, None), (3, None)], None)

    assert figures_of_requests([whole], 0, 4 * SECOND).time_per_token.mean_s == 0.5
    assert figures_of_requests([whole, cut], 0, 4 * SECOND).tokens_per_second is None


def test_counters_that_fell_give_no_figures():
    readings = [(0, Reading({"generation_tokens": 9})), (SECOND, Reading({"generation_tokens": 2}))]

    assert figures_of_counters(readings) is None
