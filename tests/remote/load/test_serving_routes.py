"""Every body that vLLM serves finds its route, and a proxy's login page is named as one."""

import json

import pytest

from tests.remote.helpers import QUICK, User
from tests.standins.waiting import wait_until
from viewer.remote.context import Context
from viewer.remote.load.bodies import Bodies
from viewer.remote.load.sender import Requests
from viewer.remote.observer import StageError
from viewer.remote.options import Load, LoadKind
from viewer.remote.server.vllm import VllmClient
from viewer.store.servers import Server

pytestmark = pytest.mark.usefixtures("left_unopened")

CHAT = [{"role": "user", "content": "hi"}]


def load_of(body, folder):
    (folder / "bodies.jsonl").write_text(json.dumps(body), encoding="utf-8-sig")
    return Load(LoadKind.BODIES, files=(folder / "bodies.jsonl",), baseline=False)


@pytest.mark.parametrize(
    ("body", "served", "route", "streams"),
    [
        ({"input": ["a", "b"]}, "/v1/embeddings /pooling", "/v1/embeddings", False),
        ({"input": "a"}, "/classify /pooling", "/classify", False),
        ({"input": "a"}, "/v1/responses", "/v1/responses", True),
        ({"messages": CHAT}, "/v1/embeddings", "/v1/embeddings", False),
        ({"messages": CHAT, "system": "s"}, "/v1/chat/completions /v1/messages", "/v1/messages", True),
        ({"query": "q", "documents": ["d"]}, "/v1/rerank", "/v1/rerank", False),
        ({"text_1": "a", "text_2": "b"}, "/score", "/score", False),
        ({"url": "/pooling", "body": {"input": "a"}}, "/v1/embeddings /pooling", "/pooling", False),
        (
            {"file": "data:audio/wav;base64,AAAA"},
            "/v1/audio/transcriptions",
            "/v1/audio/transcriptions",
            True,
        ),
    ],
)
def test_a_body_goes_to_the_route_that_the_server_has_for_it(tmp_path, body, served, route, streams):
    bodies = Bodies(load_of(body, tmp_path))
    bodies.settle(served.split().__contains__)

    path, sent = bodies.make(0, "m")

    assert (path, sent.get("stream", False)) == (route, streams)


def test_an_embedding_model_can_be_captured(start_vllm, tmp_path):
    vllm = start_vllm(pooling=["/v1/embeddings"])

    result = User().capture(Server(url=vllm.url), tmp_path / "out", load_of({"input": "a b c"}, tmp_path))

    figures = result.record.profiled
    assert (figures.request_count, figures.failed_count, figures.prompt_tokens) == (1, 0, 3)
    assert (figures.end_to_end.count, figures.time_to_first_token) == (1, None)


@pytest.mark.parametrize(
    ("routes", "status"),
    [
        (["/health", "/v1/models"], 200),
        (["/v1/models"], 200),
        (["/v1/models"], 401),
        (["/v1/completions"], 200),
    ],
)
def test_a_login_page_is_named(start_vllm, tmp_path, routes, status):
    vllm = start_vllm(login_page_at=routes, login_status=status)

    with pytest.raises(StageError, match=r"proxy's login page.*Sign in"):
        User().capture(Server(url=vllm.url), tmp_path, Load(requests=1))

    assert vllm.starts_and_stops == (0, 0)


@pytest.mark.parametrize("route", ["/health", "/v1/completions"])
def test_a_redirect_to_a_login_page_is_named(start_vllm, tmp_path, route):
    vllm = start_vllm(login_page_at=[route, *["/v1/models"] * (route == "/health")], login_status=302)

    with pytest.raises(StageError, match="a redirect to /login, as a proxy sends for its login page"):
        User().capture(Server(url=vllm.url), tmp_path, Load(requests=1))


def send_one(url, load):
    client = VllmClient(Server(url=url), Context(None, None))
    client.connect(None)
    traffic = Requests([(client, "smol")], Bodies(load), 1, 1)
    traffic.start()
    wait_until(traffic.is_done)
    return traffic.exchanges[0]


def test_a_sound_to_transcribe_goes_as_a_form(vllm, tmp_path):
    (tmp_path / "said.wav").write_bytes(b"RIFF sound")

    exchange = send_one(vllm.url, load_of({"file": "said.wav", "language": "zh"}, tmp_path))

    form = vllm.events("request")[0]["body"]
    assert exchange.complete
    assert 'filename="said.wav"\r\n\r\nRIFF sound' in form
    assert 'name="language"\r\n\r\nzh' in form


def test_load_goes_through_the_proxy_by_which_the_server_was_reached(vllm, closed_port, monkeypatch):
    monkeypatch.setenv("http_proxy", vllm.url)
    monkeypatch.setattr("viewer.remote.server.address.Address.is_loopback", False)

    assert send_one(f"http://127.0.0.1:{closed_port}", QUICK).output_tokens == QUICK.max_tokens


def test_requests_still_queued_at_the_time_cap_count(start_vllm, tmp_path):
    vllm = start_vllm(slots=2, token_seconds=0.02)
    load = Load(**{**vars(QUICK), "requests": 8, "concurrency": 8, "max_tokens": 400})

    figures = User().capture(Server(url=vllm.url), tmp_path, load, max_seconds=1).record.profiled

    assert (figures.request_count, figures.unfinished_count, figures.time_to_first_token.count) == (8, 8, 8)
    assert "p99" in figures.time_to_first_token.at_least
    assert figures.time_to_first_token.p99_s > 0.7
