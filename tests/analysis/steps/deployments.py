"""Sketches of servers other than the plain one, with batches of seeded sizes."""

import random
from dataclasses import dataclass, replace
from typing import NamedTuple

from tests.analysis.sketches import DECODE, DUMMY, EMPTY, PREFILL, RUNNER, SCOPES, Run, Sketch, write
from viewer.analysis.pipeline import analyse, attach_record
from viewer.model.record import CaptureRecord, LoadRecord, ServerRecord
from viewer.readers.discovery import find_runs
from viewer.readers.formats import read_rank
from viewer.support.progress import Progress

V2_RUNNER = "vllm/v1/worker/gpu/model_runner.py"
EVIDENCE = {"frames": {"stacks": True}, "scopes": {"scopes": SCOPES}, "kernels": {}}


class Batch(NamedTuple):
    kind: str
    tokens: int = 1
    requests: int = 1
    slower: int = 1
    stall_us: int = 0


@dataclass(frozen=True)
class Deployment(Sketch):
    stacks: bool = False
    runner_v2: bool = False
    annotation: str = ""  # "tokens" or "requests"
    graph_sizes: tuple = (1, 2, 4, 8, 16, 24, 32)
    prefill_in_graph: bool = False
    drafts: int = 0
    encoder: str = ""  # its attention kernel
    encoder_frame: str = ""
    pools: bool = False
    last_stage: bool = True
    lost: tuple = ()  # places in the plan


def serving(seed, drafts=0, prompts=(40, 900)):
    """Two rounds, each of one prefill step and a few decode steps."""
    draw, plan = random.Random(seed), []
    for _round in range(2):
        requests = draw.randint(1, 7)
        plan.append(Batch(PREFILL, draw.randint(*prompts), requests))
        plan += [Batch(DECODE, requests * (1 + drafts), requests)] * draw.randint(3, 5)
    return tuple(plan)


def prompts(seed):
    draw = random.Random(seed)
    return tuple(Batch(PREFILL, draw.randint(90, 700), draw.randint(1, 4)) for _step in range(6))


def profile_of(folder, plan, flags=None, load=None, **options):
    write(folder, Deployment(plan=plan, **options), _DeploymentRun)
    profile = analyse(read_rank(find_runs(folder, Progress())[0].ranks[0], Progress()))
    if flags is None and load is None:
        return profile
    server = ServerRecord(flags=flags, versions={"vllm": "0.18.0"})
    return attach_record(profile, CaptureRecord(server=server, load=load and LoadRecord(**load)))


class _DeploymentRun(Run):
    turns = 0

    def turn(self, batch):
        usual, events, kernels = self.sketch, len(self.events), len(self.kernels)
        self.sketch = replace(usual, kernel_us=usual.kernel_us * batch.slower)
        self.now += usual.between_us
        if batch.kind == DUMMY:
            with self.call_to("execute_dummy_batch", "vllm_ascend/worker/worker.py"):
                self.model(batch)
                self.synchronise(self.device_free)
        else:
            self.step(batch)
        if self.turns in usual.lost:
            self.events[events:] = [e for e in self.events[events:] if "Task Type" not in e.get("args", ())]
            del self.kernels[kernels:]
        self.sketch, self.turns = usual, self.turns + 1

    def step(self, batch):
        sketch = self.sketch
        with self.annotation(batch), self.call_to("execute_model"):
            with self.scope("prepare input"):
                self.now += 10 + batch.stall_us
                if batch.kind == EMPTY:
                    return
                with self.call_to("prepare_inputs" if sketch.runner_v2 else "_prepare_inputs"):
                    self.operators([("Cast", batch.tokens)])
                if sketch.encoder and batch.kind == PREFILL:
                    self.encode()
            with self.scope("forward"):
                self.model(batch)
        if sketch.pools:
            with self.call_to("_pool"):
                self.operators([("LpNormV2", batch.requests)])
        elif sketch.last_stage:
            self.sample(batch)
        self.synchronise(self.device_free)

    def model(self, batch):
        sketch = self.sketch
        attention = ["FlashAttentionScore"] if sketch.pools else ["ScatterPaKvCache", sketch.attention[1]]
        layer = ["RmsNorm", "MatMulV2", *attention, "MatMulV2", "AddRmsNorm", "MatMulV2", "MatMulV2"]
        types = ["GatherV2", *layer * sketch.layers, *["RmsNorm"] * sketch.last_stage]
        size = next((size for size in sketch.graph_sizes if size >= batch.tokens), None)
        graphed = size and sketch.mode == "full_graph" and (batch.kind != PREFILL or sketch.prefill_in_graph)
        if batch.kind == DUMMY and not graphed:
            types = [kind for kind in types if kind not in attention]
        with self.host_slice(
            f"{RUNNER}(1): _model_forward", "python_function", sketch.stacks and not sketch.runner_v2
        ):
            if graphed:
                self.replay(types, size)
            else:
                self.operators([(kind, batch.tokens) for kind in types])

    def sample(self, batch):
        rows = batch.tokens if batch.kind == DECODE else batch.requests
        with self.scope("sample_token"), self.call_to("sample" if self.sketch.runner_v2 else "_sample"):
            self.operators([("MatMulV2", rows), ("ArgMaxV2", rows)])
        layer = ["GatherV2", "RmsNorm", "MatMulV2", "ScatterPaKvCache", self.sketch.attention[1], "RmsNorm"]
        for _draft in range(self.sketch.drafts):
            with self.call_to("propose_draft_token_ids"):
                self.operators([(kind, batch.requests) for kind in [*layer, "MatMulV2", "ArgMaxV2"]])

    def encode(self):
        layer = ["LayerNormV3", "MatMulV2", self.sketch.encoder, "MatMulV2", "MatMulV2"]
        with self.call_to("_execute_mm_encoder"), self.call_to("forward", self.sketch.encoder_frame):
            self.operators([(kind, 1500) for kind in ["MatMulV2", *layer * 3]], weight=20)

    def call_to(self, function, file=""):
        file = file or (V2_RUNNER if self.sketch.runner_v2 else RUNNER)
        return self.host_slice(f"{file}(1): {function}", "python_function", self.sketch.stacks)

    def annotation(self, batch):
        new, old = ((batch.requests * (batch.kind == kind)) for kind in (PREFILL, DECODE))
        name = f"execute_new_{new}_cached_{old}"
        if self.sketch.annotation == "tokens":
            name = f"execute_context_{new}({new and batch.tokens})_generation_{old}({old and batch.tokens})"
        return self.host_slice(name, "user_annotation", bool(self.sketch.annotation))
