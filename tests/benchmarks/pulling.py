"""How much of a pull crosses the link before its verdict names the late rank.

Run it with `python -m pytest -s tests/benchmarks/pulling.py`. It counts bytes, and times nothing.
"""

from dataclasses import replace

import pytest

from tests.remote.helpers import User, through
from tests.standins.fixtures import *  # noqa: F403
from viewer.demo import DEMO, HEALTHY, generate
from viewer.remote.fetch.pulling import browse, pull
from viewer.store.servers import Server

SCENARIOS = {
    "eager, with stacks": replace(DEMO, layers=4, steps=8),
    "eager, without stacks": replace(DEMO, layers=4, steps=8, stacks=False),
    "full graphs, without stacks": replace(HEALTHY, layers=12, steps=12),
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_bytes_before_the_verdict(name, sshd, start_relay, tmp_path):
    generate(tmp_path / "there", replace(SCENARIOS[name], ranks=8, late_rank=5, late_ms=20))
    link, user, moved = start_relay(sshd.port), User(), []
    link.bytes_per_second = 400_000
    server = Server(ssh=through(link, sshd), key_file=str(sshd.key_file), profile_dir=str(tmp_path / "there"))
    user.on_landing = lambda arrival: moved.append(link.bytes_down)

    pull(server, browse(server, user)[0], tmp_path / "here", user, user.progress)

    print(f"\n{name}: {moved[0]:,} of {link.bytes_down:,} bytes, or {moved[0] / link.bytes_down:.1%}")
    assert "wait for rank 5" in user.arrivals[0].verdict
