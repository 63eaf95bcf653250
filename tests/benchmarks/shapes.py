"""Made-up captures that each grow in one direction. `SHAPES[name](folder, count)` writes one."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path

from viewer.demo import Scenario, generate
from viewer.demo.tasks import CUBE, Task
from viewer.demo.trace_file import TraceFile

_MAIN, _LAUNCHER = 1000, 500
_KERNELS_A_STEP = 10
_US = 1000
_FIRST_TYPES = ("ReshapeAndCacheNdKernel", "PagedAttentionMaskNdKernel")
_RUNNER = "vllm_ascend/worker/model_runner_v1.py(900): execute_model"


def simulated_ranks(folder: Path, count: int) -> None:
    """Tensor parallel, with the last rank but one late."""
    small = {"layers": 1, "requests": 1, "steps": 4, "images": False, "helper_threads": False}
    generate(folder, Scenario(ranks=count, late_rank=count - 2, **small))


def simulated_steps(folder: Path, count: int) -> None:
    generate(folder, Scenario(layers=1, requests=max(count // 20, 1), steps=19, images=False))


def eager_trace(
    folder: Path, kernels: int, *, names: int = 8, threads: int = 1, streams: int = 1, depth: int = 2
) -> None:
    """Steps of ten kernels. Each is issued beneath `depth` frames, and waited for."""
    folder.mkdir(parents=True)
    with ExitStack() as files:
        trace = TraceFile(folder / "trace_view.json", Scenario(), _MAIN, 0, files)
        trace.add_thread(_LAUNCHER)
        length = (300 + 2 * depth) * _US
        for number in range(kernels):
            start = 1_700_000_000 * 10**9 + number * length
            if number % _KERNELS_A_STEP == 0:
                end = start + _KERNELS_A_STEP * length - _US
                trace.frame(_RUNNER, _MAIN, start, end, number, "null")
                trace.operator("execute_context_0(0)_generation_1(1)", _MAIN, start, end)
            thread, name = _MAIN + number % threads, number % names
            trace.add_thread(thread)
            for level in range(1, depth + 1):
                frame = f"vllm/model_executor/layer_{name}.py({level}): forward"
                trace.frame(frame, thread, start + level * _US, start + length - (level + 1) * _US, 0, 0)
            _launch(trace, number, name, thread, 2 + number % streams, start + (depth + 100) * _US)
            trace.flush()
        trace.finish()


def _launch(trace: TraceFile, number: int, name: int, thread: int, stream: int, start: int) -> None:
    def at(microseconds: int) -> int:
        return start + microseconds * _US

    place = number % _KERNELS_A_STEP
    kind = _FIRST_TYPES[place] if place < len(_FIRST_TYPES) else f"Kind{name}Op"
    api = f"aclnn{kind}"
    task = Task(f"{api}_{kind}_{kind}", kind, CUBE, 70 * _US, f"aten::op_{name}", api)
    trace.operator(task.operator, thread, at(0), at(20))
    trace.queue(api, number, (thread, at(5), at(10)), (_LAUNCHER, at(12), at(40)))
    trace.node_launch(task.name, _LAUNCHER, at(20), at(30), number)
    trace.task(task, stream, at(50), at(120), number, 0, number)
    trace.launch_flow_start(number, _LAUNCHER, at(20))
    trace.launch_flow_end(number, "Ascend Hardware", stream, at(50))
    trace.operator_flow(thread, at(0), "Ascend Hardware", stream, at(50))
    trace.call("aclrtSynchronizeStream", thread, at(60), at(130), -1)


def _many(what: str, folder: Path, count: int) -> None:
    eager_trace(folder, 2 * count, **{what: count})


SHAPES = {
    "ranks": simulated_ranks,
    "steps": simulated_steps,
    "names": partial(_many, "names"),
    "threads": partial(_many, "threads"),
    "streams": partial(_many, "streams"),
    "depth": lambda folder, count: eager_trace(folder, 200, depth=count),
}
