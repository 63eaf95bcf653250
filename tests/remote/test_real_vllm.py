"""Opt-in: capture from a real vLLM server on this machine, which nobody else is using.

ASCEND_VIEWER_TEST_VLLM=http://127.0.0.1:8000 pytest tests/remote/test_real_vllm.py
ASCEND_VIEWER_TEST_VLLM_KEY holds its API key, if it has one.
"""

import os

import pytest

from tests.remote.helpers import User
from viewer import api
from viewer.remote.context import Context
from viewer.remote.observer import Stage
from viewer.remote.options import Load
from viewer.remote.server.vllm import VllmClient
from viewer.store.servers import Server

URL = os.environ.get("ASCEND_VIEWER_TEST_VLLM")


@pytest.mark.skipif(not URL, reason="set ASCEND_VIEWER_TEST_VLLM to a real vLLM server's URL")
@pytest.mark.timeout(1800)
def test_a_capture_from_a_real_server_agrees_with_its_metrics(sshd, tmp_path):
    client = VllmClient(Server(url=URL), Context(None, None))
    counters = []

    def read_counters():
        counters.append(client.metrics(timeout=60).figures)

    user = User(
        secrets=[os.environ.get("ASCEND_VIEWER_TEST_VLLM_KEY", "")],
        at={Stage.BASELINE: read_counters, Stage.START: read_counters, Stage.FIND: read_counters},
    )
    server = Server(url=URL, ssh=sshd.target, key_file=str(sshd.key_file))

    result = user.capture(server, tmp_path, Load(requests=2, prompt_tokens=24, max_tokens=4))

    record = result.record
    for figures, before, after in ((record.unprofiled, *counters[:2]), (record.profiled, *counters[1:])):
        assert figures.output_tokens == after["generation_tokens"] - before["generation_tokens"] == 8
        assert figures.prompt_tokens == after["prompt_tokens"] - before["prompt_tokens"]
    profile = api.open_capture(result.path).load()
    kinds = profile.steps["kind"].astype(str).tolist()
    assert (kinds.count("prefill"), kinds.count("decode")) == (2, 6)
    assert "--profiler-config" in record.server.flags
    print(
        record.server, record.outputs, record.profiled, record.unprofiled, record.profiler_overhead, sep="\n"
    )
