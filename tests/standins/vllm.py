"""Starts and steers the stand-in vLLM server."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import requests

from tests.standins.waiting import wait_until

HERE = Path(__file__).parent


class StandInVllm:
    """`behaviour` can be changed later with `behave`:

    ranks=1, inline=False (the server analyses at the stop), failing_ranks=[] (analyse() fails with status 0),
    no_output, start_status, stop_status, stop_unanswered, health_status, accepts_second_start, version,
    stream_error="always"|"profiled", token_seconds, max_model_len, no_metrics, restarted_after, prefix,
    hidden_routes=["GET /health"] (as a gateway hides them), key_for_posts,
    bare_streams (without token counts or [DONE]), slots (the rest queue), kv_per_request,
    pooling=["/v1/embeddings"] (the routes of a model that generates nothing), login_page_at=["/health"],
    login_status.
    """

    def __init__(
        self,
        folder,
        sources,
        *,
        profile_dir="vllm_profile",
        flags=(),
        environment=None,
        msprof=True,
        own_script=False,
        **behaviour,
    ):
        """A relative `profile_dir` is under `folder`; None starts it without profiling.

        With `own_script`, its command line does not show that it is vLLM.
        """
        self.folder = folder
        self.profile_dir = profile_dir and folder / profile_dir
        self._control = folder / "control"
        self._control.mkdir(parents=True)
        (self._control / "events").touch()
        self._behaviour = {"sources": [str(source / "ASCEND_PROFILER_OUTPUT") for source in sources]}
        self.behave(**behaviour)
        config = {
            "profiler": "torch",
            "torch_profiler_dir": str(profile_dir),
            "torch_profiler_with_stack": False,
        }
        with socket.create_server(("127.0.0.1", 0), backlog=64) as listener:
            self.port = listener.getsockname()[1]
            self.url = f"http://127.0.0.1:{self.port}"
            program = (
                [HERE / "vllm_server.py"] if own_script else [HERE / "bin" / "vllm", "serve", "example/smol"]
            )
            command = [sys.executable, "-S", *program, "--port", str(self.port)]  # -S: it starts sooner
            self.process = subprocess.Popen(
                [*command, *(["--profiler-config", json.dumps(config)] if profile_dir else []), *flags],
                cwd=folder,
                env={
                    "PATH": os.pathsep.join([str(HERE / "bin")] * msprof + ["/usr/bin", "/bin"]),
                    "HOME": str(folder),
                    "TMPDIR": str(self._control),
                    "PYTHONPATH": str(HERE / "site"),
                    "PYTHONDONTWRITEBYTECODE": "1",
                    "STANDIN_CONTROL": str(self._control),
                    "STANDIN_SOCKET": str(listener.fileno()),
                    **(environment or {}),
                },
                pass_fds=[listener.fileno()],
                stdout=subprocess.DEVNULL,
            )

    def behave(self, **behaviour):
        self._behaviour |= behaviour
        (self._control / "next.json").write_text(json.dumps(self._behaviour))
        (self._control / "next.json").replace(self._control / "behaviour.json")

    def hold(self, step):
        """Make "start", "stop", "analyse", "tokens" (profiled) or "plain-tokens" wait until released."""
        (self._control / f"hold-{step}").touch()

    def release(self, step):
        (self._control / f"hold-{step}").unlink()

    def events(self, name):
        """Those called "start", "stop", "stopped", "request", "aborted" or "analyse"."""
        lines = (self._control / "events").read_text().split("\n")[:-1]
        return [event for event in map(json.loads, lines) if event["event"] == name]

    def wait_for(self, name):
        return wait_until(lambda: self.events(name))

    @property
    def starts_and_stops(self):
        return len(self.events("start")), len(self.events("stop"))

    @property
    def rank_folders(self):
        return sorted(self.profile_dir.glob("*_ascend_pt"))

    def send(self, method, route, **options):
        """As someone else would."""
        with requests.Session() as session:
            session.trust_env = False
            return session.request(method, self.url + route, timeout=60, **options)

    def record_a_profile(self):
        self.send("POST", "/start_profile").raise_for_status()
        self.send("POST", "/stop_profile").raise_for_status()

    def close(self):
        for held in self._control.glob("hold-*"):
            held.unlink()
        self.process.kill()
        self.process.wait()
