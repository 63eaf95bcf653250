"""A small vllm-ascend trace with much left out. It shares nothing with the demo's simulator.

Times are microseconds.
"""

import csv
import json
from contextlib import contextmanager
from dataclasses import dataclass

EPOCH = 1_790_000_000_000_000
PYTHON, CANN, DEVICE, OVERLAP = 100, 200, 300, 400
PROCESSES = {PYTHON: "Python", CANN: "CANN", DEVICE: "Ascend Hardware", OVERLAP: "Overlap Analysis"}
MAIN, LAUNCHER, STREAM, GRAPH_STREAM = 100, 101, 2, 72
NO_MODEL = 2**32 - 1

RUNNER = "vllm_ascend/worker/model_runner_v1.py"
FILES = {
    "_process_input_queue": "vllm/v1/engine/core.py",
    "get": "queue.py",
    "dequeue": "vllm/distributed/device_communicators/shm_broadcast.py",
    "schedule": "vllm/v1/core/sched/scheduler.py",
    "execute_dummy_batch": "vllm_ascend/worker/worker.py",
    "compute_logits": "vllm/model_executor/models/qwen3.py",
    "update_full_graph_params": "vllm_ascend/compilation/acl_graph.py",
    "replay": "torch_npu/npu/graphs.py",
    **dict.fromkeys(
        ["execute_model", "_prepare_inputs", "_model_forward", "_sample", "_bookkeeping_sync"], RUNNER
    ),
}
FRAMES = (*FILES, "module")
SCOPES = ("prepare input", "forward", "post process", "sample_token")
KERNEL_NAMES = {
    "Cast": "aclnnInplaceCopy_CastAiCore_Cast",
    "GatherV2": "aclnnEmbedding_GatherV2AiCore_GatherV2",
    "MatMulV2": "aclnnMatmul_MatMulCommon_MatMulV2",
    "ArgMaxV2": "aclnnArgMax_ArgMaxV2AiCore_ArgMaxV2",
}
PREFILL, DECODE, DUMMY, EMPTY, WAIT = "prefill", "decode", "dummy", "empty", "wait"


@dataclass(frozen=True)
class Sketch:
    plan: tuple = (PREFILL, *[DECODE] * 6)
    mode: str = "eager"
    frames: tuple = ()
    scopes: tuple = ()
    layers: int = 4
    batch: int = 8
    prompt: int = 64
    host_us: int = 100  # for each operator
    kernel_us: int = 10
    between_us: int = 200
    update_us: int = 5  # for each layer of a full graph
    wait_us: int = 1_000_000
    without: tuple = ()  # kernel types
    samplers: int = 1
    logits: bool = True
    embeds_midway: bool = False
    attention: tuple = ("FusedInferAttentionScore",) * 2  # of prefill and of decode
    bare_names: bool = False
    table: bool = True
    shapes: bool | tuple = True  # or the kernel types that have them
    links: tuple = ("ids", "launch_flows", "operator_flows")
    queue: bool = True
    runtime: bool = True
    replay_tasks: bool = True
    update_calls: bool = True
    runs_ahead: bool = False
    worker: bool = False
    operator_in_wait: bool = False
    lanes_wider_by: int | None = None
    kept: tuple = (0, 1)  # the part of the time that is captured


def write(folder, sketch, run_type=None):
    """Returns the run, for its `steps`, `kernels` and `stalled_us`."""
    run = (run_type or Run)(sketch)
    for entry in sketch.plan:
        run.turn(entry)
    low, high = (share * max(run.now, run.device_free) for share in sketch.kept)
    events = [event for event in run.events if low <= event["ts"] <= high]
    kernels = [kernel for kernel in run.kernels if low <= kernel["start"] <= high]
    if sketch.lanes_wider_by is not None:
        events += _overlap_lanes(kernels, sketch.lanes_wider_by)
    events = [event | {"ts": f"{EPOCH + event['ts']}.000"} for event in events]
    names = [{"ph": "M", "name": "process_name", "pid": p, "args": {"name": n}} for p, n in PROCESSES.items()]
    output = folder / "rank0_1_20260101000000000_ascend_pt" / "ASCEND_PROFILER_OUTPUT"
    output.mkdir(parents=True)
    (output / "trace_view.json").write_text(json.dumps(names + events))
    if sketch.table:
        _write_table(output / "kernel_details.csv", kernels, sketch.shapes)
    return run


def _slice(pid, tid, name, start, end, cat=None, **args):
    event = {"ph": "X", "pid": pid, "tid": tid, "name": name, "ts": start, "dur": end - start, "args": args}
    return event | ({"cat": cat} if cat else {})


def _overlap_lanes(kernels, margin):
    busy = [(kernel["start"], kernel["end"]) for kernel in kernels]
    edges = [busy[0][0] - margin, *(edge for span in busy for edge in span), busy[-1][1] + margin]
    free = [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if end > start]
    lanes = enumerate({"Computing": busy, "Free": free}.items())
    return [_slice(OVERLAP, tid, name, *span) for tid, (name, spans) in lanes for span in spans]


def _write_table(path, kernels, shapes):
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["Name", "Type", "Accelerator Core", "Start Time(us)", "Duration(us)", "Input Shapes"])
        for k in kernels:
            shape = f'"{k["rows"]},2048"' if shapes is True or k["type"] in (shapes or ()) else "N/A"
            start = f"{EPOCH + k['start']}.000\t"
            rows.writerow([k["name"], k["type"], "AI_CORE", start, k["end"] - k["start"], shape])


class Run:
    def __init__(self, sketch):
        self.sketch = sketch
        self.events, self.kernels, self.steps = [], [], []
        self.now = self.launcher_free = self.device_free = self.last_step_done = 0
        self.number = self.stalled_us = 0

    def turn(self, entry):
        sketch = self.sketch
        if entry == WAIT:
            with self.frame("dequeue" if sketch.worker else "_process_input_queue"):
                if sketch.operator_in_wait:
                    self.now += sketch.wait_us // 2
                    with self.host_slice("aten::empty", "cpu_op"):
                        self.now += 5
                with self.frame("get"):
                    self.now += sketch.wait_us // (2 if sketch.operator_in_wait else 1)
            return
        with self.frame("dequeue" if sketch.worker else "_process_input_queue"):
            self.now += sketch.between_us if sketch.worker else 2
        if not sketch.worker:
            with self.frame("schedule"):
                self.now += sketch.between_us
        if entry == DUMMY:
            self.steps.append(DUMMY)
            with self.frame("execute_dummy_batch"):
                self.operators([("Cast", 1)])
                self.forward(DUMMY, 1)
            return
        self.step(entry)

    def step(self, kind):
        sketch = self.sketch
        tokens, requests = (sketch.prompt, 1) if kind == PREFILL else (sketch.batch, sketch.batch)
        with self.frame("execute_model"):
            with self.scope("prepare input"):
                self.now += 10
                if kind == EMPTY:
                    return
                with self.frame("_prepare_inputs"):
                    self.operators([("Cast", tokens)])
            self.steps.append(kind)
            with self.scope("forward"):
                self.forward(kind, tokens)
            with self.scope("post process"), self.frame("compute_logits"):
                self.operators([("MatMulV2", requests)] * sketch.logits)
        with self.scope("sample_token"), self.frame("_sample"):
            self.operators([("ArgMaxV2", requests)] * sketch.samplers)
        with self.frame("_bookkeeping_sync"):
            self.synchronise(self.last_step_done if sketch.runs_ahead else self.device_free)
            self.now += 20
        self.last_step_done = self.device_free

    def forward(self, kind, tokens):
        sketch = self.sketch
        attention = sketch.attention[kind != PREFILL]
        layer = ["RmsNorm", "MatMulV2", "ReshapeAndCacheNdKernel", attention, "AddRmsNorm", "MatMulV2"]
        types = ["GatherV2", *layer * sketch.layers, "RmsNorm"]
        if sketch.embeds_midway:
            types.insert(len(types) // 2, "GatherV2")
        with self.frame("_model_forward"), self.frame("module"):
            if kind == PREFILL or sketch.mode == "eager":
                self.operators([(name, tokens) for name in types], tokens // 16 if kind == PREFILL else 1)
            elif sketch.mode == "full_graph":
                self.replay(types, tokens, attention)
            else:
                while "ReshapeAndCacheNdKernel" in types:
                    cut = types.index("ReshapeAndCacheNdKernel")
                    self.replay(types[:cut], tokens)
                    self.operators([(name, tokens) for name in types[cut : cut + 2]])
                    types = types[cut + 2 :]
                self.replay(types, tokens)

    def operators(self, kernels, weight=1):
        for kind, rows in kernels:
            if kind not in self.sketch.without:
                self.operator(kind, rows, self.sketch.kernel_us * max(weight, 1))

    def operator(self, kind, rows, length):
        sketch, links = self.sketch, self.sketch.links
        self.number += 1
        self.now += sketch.host_us - 10
        began, thread, called = self.now, MAIN, self.now + 2
        if sketch.queue:
            thread, called = LAUNCHER, max(self.now + 4, self.launcher_free)
            entry = {"correlation_id": self.number}
            self.events += [
                _slice(PYTHON, MAIN, f"Enqueue@{kind}", began + 2, began + 3, "enqueue", **entry),
                _slice(PYTHON, thread, f"Dequeue@{kind}", called, called + 5, "dequeue", **entry),
            ]
            self.launcher_free = called + 5
        self.now += 10
        self.events.append(_slice(PYTHON, MAIN, f"aten::op{len(kind)}", began, self.now, "cpu_op"))
        link = {"connection_id": self.number} if "ids" in links else {}
        self.call(thread, "Node@launch", called + 1, called + 4, **link)
        start = self.kernel(kind, rows, called + 6, length, STREAM, link)
        if "launch_flows" in links:
            self.flow("HostToDevice", CANN, thread, called + 1, start)
        if "operator_flows" in links:
            self.flow("async_npu", PYTHON, MAIN, began, start)

    def replay(self, types, rows, updated=None):
        sketch = self.sketch
        self.number += 1
        link = {"connection_id": self.number} if "ids" in sketch.links else {}
        self.now += sketch.host_us - 10
        with self.frame("replay"):
            self.call(MAIN, "AscendCL@aclmdlRIExecuteAsync", self.now + 1, self.now + 9, **link)
            self.now += 10
        began = self.device_free = max(self.device_free, self.now)
        with self.frame("update_full_graph_params" if updated else ""):
            for kind in types:
                ready = began + 1
                if kind == updated:
                    self.now += sketch.update_us
                    if sketch.update_calls:
                        self.call(MAIN, "AscendCL@aclmdlRICaptureTaskUpdateEnd", self.now - 2, self.now)
                    ready = self.now
                    self.stalled_us += max(ready - self.device_free, 0)
                if kind not in sketch.without:
                    self.kernel(kind, rows, ready, sketch.kernel_us, GRAPH_STREAM, {"connection_id": 10**7})
        if sketch.replay_tasks:
            self.events += [
                _slice(DEVICE, STREAM, "MODEL_EXECUTE", began, began + 1, **link),
                _slice(DEVICE, STREAM, "NOTIFY_WAIT", began + 1, self.device_free, **link),
            ]

    def kernel(self, kind, rows, ready, length, stream, link):
        start = max(ready, self.device_free)
        self.device_free = end = start + length
        name = kind if self.sketch.bare_names else KERNEL_NAMES.get(kind, kind)
        args = {"Task Type": "AI_CORE", "Model Id": NO_MODEL if stream == STREAM else 47}
        self.events.append(_slice(DEVICE, stream, name, start, end, **args, **link))
        self.kernels.append({"name": name, "type": kind, "rows": rows, "start": start, "end": end})
        return start

    def synchronise(self, until):
        end = max(self.now, until) + 3
        self.call(MAIN, "AscendCL@aclrtSynchronizeStream", self.now, end)
        self.now = end

    def call(self, thread, name, start, end, **args):
        if self.sketch.runtime:
            self.events.append(_slice(CANN, thread, name, start, end, **args))

    def flow(self, cat, pid, tid, start, end):
        shared = {"cat": cat, "name": cat, "id": self.number}
        self.events += [
            shared | {"ph": "s", "pid": pid, "tid": tid, "ts": start},
            shared | {"ph": "f", "pid": DEVICE, "tid": STREAM, "ts": end, "bp": "e"},
        ]

    def frame(self, function):
        name = "nn.Module: Qwen3Model_0" if function == "module" else f"{FILES.get(function)}(1): {function}"
        return self.host_slice(name, "python_function", function in self.sketch.frames)

    def scope(self, name):
        return self.host_slice(name, "cpu_op", name in self.sketch.scopes)

    @contextmanager
    def host_slice(self, name, cat, recorded=True):
        start = self.now
        self.now += 1
        yield
        self.now += 1
        if recorded:
            self.events.append(_slice(PYTHON, MAIN, name, start, self.now, cat))
