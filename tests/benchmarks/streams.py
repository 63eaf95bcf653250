"""How many streams our client holds before it adds 5% to the time per token.

    python -m tests.benchmarks.streams [--step-ms 20] [--streams 64,256]

The server times its own tokens, so what the client measures beyond that is the client's doing.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import numpy as np

from viewer.analysis.sweep.queues import mean_open
from viewer.remote.context import Context
from viewer.remote.load.bodies import Bodies
from viewer.remote.load.sender import allow_sockets
from viewer.remote.options import Load
from viewer.remote.server.vllm import VllmClient
from viewer.remote.sweep.levels import LevelRunner
from viewer.remote.sweep.options import MAX_TOKENS, SweepOptions
from viewer.store.servers import Server

ROUNDS = 4


def measure(server, streams):
    """A level of a sweep, and the server's own mean times to the first token and per token."""
    context, load = Context(None, None), Load(requests=ROUNDS * streams, max_tokens=MAX_TOKENS, warm_up=False)
    client = VllmClient(server, context)
    runner = LevelRunner(SweepOptions(server, Path(), load), client, (client, "paced"), Bodies(load), context)
    return runner.run(streams), np.mean(json.loads(client.get("/times").text), axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--step-ms", type=float, default=20)
    parser.add_argument("--streams", default="16,64,128,256,384,512,768,1024")
    options = parser.parse_args()
    counts = [int(count) for count in options.streams.split(",")]
    allow_sockets(max(counts))
    program = [sys.executable, Path(__file__).with_name("paced_server.py"), str(options.step_ms / 1000)]
    with subprocess.Popen(program, stdout=subprocess.PIPE) as process:
        try:
            server = Server(url=f"http://127.0.0.1:{int(process.stdout.readline())}")
            print(
                "| Streams | Open | Server, per token | Added to it | Added to TTFT | Client CPU | Failed |"
            )
            print("|---:|---:|---:|---:|---:|---:|---:|")
            for streams in counts:
                level, (first, pace) = measure(server, streams)
                serving = level.serving
                print(
                    f"| {streams} | {mean_open(level) or 0:.0f} "
                    f"| {pace * 1000:.1f} ms | {serving.time_per_token.mean_s / pace - 1:+.1%} "
                    f"| {(serving.time_to_first_token.mean_s - first) * 1000:.1f} ms "
                    f"| {level.client_cpu_share:.0%} | {serving.failed_count} |",
                    flush=True,
                )
        finally:
            process.kill()


if __name__ == "__main__":
    main()
