"""The stand-ins behave as the real things do."""

import json
import subprocess
import sys

from tests.standins.vllm import HERE
from viewer.remote.server.metrics import parse_metrics

_VARYING = ("id", "created", "root", "content", "text", "prompt_tokens", "total_tokens")


def agrees(ours, real):
    """We may leave fields out, but invent none, and differ only in ids, times and text."""
    if isinstance(real, dict):
        needed = real.keys() & {"choices", "usage", "error", "data", "delta", "text", "message", "detail"}
        return needed <= ours.keys() <= real.keys() and all(
            type(value) is type(real[key]) if key in _VARYING else agrees(value, real[key])
            for key, value in ours.items()
        )
    if isinstance(real, list):
        return len(ours) == len(real) and all(map(agrees, ours, real))
    return ours == real


def parsed(body):
    if not body.startswith("data: "):
        return body and json.loads(body)
    events = [event.removeprefix("data: ") for event in body.split("\n\n")]
    return [*map(json.loads, events[:-2]), *events[-2:]]


def test_the_server_agrees_with_a_real_vllms_transcript(shared, start_vllm):
    vllm = start_vllm(flags=["--api-key", "key"])

    for step in json.loads((shared / "vllm" / "transcript.json").read_text()):
        headers = {"Authorization": "Bearer key"} if step["api_key_sent"] else {}
        reply = vllm.send(step["method"], step["path"], json=step["request"], headers=headers)

        assert (reply.status_code, reply.headers.get("Content-Type")) == (
            step["status"],
            step["content_type"],
        )
        if step["path"] == "/metrics":
            real = (shared / "vllm" / "metrics.txt").read_text()
            assert all(f"\n{line.split()[0].split('{')[0]}" in real for line in reply.text.splitlines())
            ours, theirs = parse_metrics(reply.text).figures, parse_metrics(real).figures
            assert all(
                ours[name] == theirs[name] for name in ("prompt_tokens", "generation_tokens", "finished")
            )
        else:
            assert agrees(parsed(reply.text), parsed(step["body"])), step["note"]


def test_analyse_deletes_good_output_first_and_fails_with_status_0(vllm):
    vllm.behave(inline=True)
    vllm.record_a_profile()
    output = vllm.rank_folders[0] / "ASCEND_PROFILER_OUTPUT"
    assert (output / "kernel_details.csv").exists()

    script = "import sys; from torch_npu.profiler.profiler import analyse; analyse(sys.argv[1])"
    done = subprocess.run(
        [sys.executable, "-B", "-c", script, vllm.profile_dir],
        env={"PYTHONPATH": str(HERE / "site"), "PATH": str(vllm.folder)},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0
    assert "'msprof' command not found" in done.stdout
    assert "All profiling data parsed in" in done.stdout
    assert sorted(path.name for path in output.iterdir()) == ["analyse.done", "trace_view.json"]
    assert (output / "trace_view.json").read_bytes().endswith(b"}")
