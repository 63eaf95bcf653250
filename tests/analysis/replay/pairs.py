"""Seeded pairs of simulated servers, before and after a fix. The true gain is by the simulator's own clock.

python -m tests.analysis.replay.pairs [SEEDS] [FIRST]    prints predicted against true
"""

import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np

from tests.analysis.simulated import EAGER, FULL, PIECEWISE
from viewer.analysis.replay.edits import OverlapHost, RemoveSync, ScaleFunction, ScaleOperator
from viewer.analysis.replay.graphs_on import GraphsOn
from viewer.analysis.replay.late_rank import predict_on_time
from viewer.analysis.replay.prediction import Gain, Replay
from viewer.api import open_capture
from viewer.demo import LARGE_MODEL, Scenario, generate
from viewer.demo.scenario import SMALL_MODEL
from viewer.model.causes import StepKind

SLOW_FUNCTION = "vllm/v1/core/sched/scheduler.py(1402): _make_cached_request_data"


@dataclass(frozen=True)
class Outcome:
    predicted: Gain
    true: float

    @property
    def holds(self):
        narrow = self.predicted.narrow
        return narrow is not None and narrow[0] <= self.true <= narrow[1]


def server(random, **options):
    batch, stacks = random.choice([1, 4, 16]), random.random() < 0.5
    drawn = {
        "seed": random.randrange(10_000),
        "model": random.choice([SMALL_MODEL, LARGE_MODEL]),
        "layers": random.choice([3, 4, 8]),
        "steps": 8,
        "requests": batch,
        "batch": batch,
        "prompt_tokens": 64,
        "images": False,
        "host_scale": random.uniform(0.4, 1.6),
        "stacks": stacks,
        "scopes": not stacks and random.random() < 0.5,
        "helper_threads": False,
        "worker_process": random.random() < 0.3,
        "second_stream": random.random() < 0.3,
        "moe": random.random() < 0.2,
    }
    return Scenario(**drawn | options)


def full_graphs(random):
    before = server(random, mode=random.choice([EAGER, EAGER, PIECEWISE]), ranks=random.choice([1, 1, 2]))
    return before, replace(before, mode=FULL), [GraphsOn()]


def piecewise_graphs(random):
    before = server(random)
    return before, replace(before, mode=PIECEWISE), [GraphsOn(PIECEWISE)]


def asynchronous(random):
    before = server(random, mode=random.choice([FULL, FULL, PIECEWISE, EAGER]))
    return before, replace(before, async_scheduling=True), [OverlapHost()]


def whole_line(random):
    before = server(random)
    return before, replace(before, mode=FULL, async_scheduling=True), [GraphsOn(), OverlapHost()]


def free_function(random, ms=None, **options):
    after = server(random, **{"mode": FULL, "stacks": True, "worker_process": False} | options)
    planted_ms, usual_ms = ms or random.uniform(2, 10), (0.105 + 0.009 * after.batch) * after.host_scale
    # The fix takes out what was planted, and the function keeps its usual work.
    edit = ScaleFunction(SLOW_FUNCTION, usual_ms / (usual_ms + planted_ms))
    return replace(after, plant={"step_gap": planted_ms}), after, [edit]


def half_hidden_function(random):
    """The device hides about 5 ms of it."""
    return free_function(random, random.uniform(8, 12), **_DEVICE_BOUND)


def hidden_function(random):
    return free_function(random, random.uniform(0.5, 1.5), **_DEVICE_BOUND)


def no_synchronisation(random):
    mode, ms = random.choice([EAGER, PIECEWISE]), random.uniform(0.2, 3)
    before = server(random, mode=mode, model=LARGE_MODEL, host_scale=random.uniform(0.2, 0.6))
    return replace(before, plant={"sync_in_step": ms}), replace(before, plant={"host": ms}), [RemoveSync()]


def faster_operator(random):
    after, factor = server(random, mode=random.choice([FULL, EAGER])), random.uniform(1.5, 4)
    return replace(after, slow_operators={"MatMulV2": factor}), after, [ScaleOperator("MatMulV2", 1 / factor)]


def late_rank(random):
    after = server(random, mode=random.choice([FULL, EAGER]), ranks=random.choice([2, 3]), moe=False)
    return replace(after, late_rank=random.randrange(2), late_ms=random.uniform(2, 12)), after, None


_DEVICE_BOUND = {"model": LARGE_MODEL, "layers": 5, "async_scheduling": True, "host_scale": 0.6}
FIXES = (
    full_graphs,
    piecewise_graphs,
    asynchronous,
    whole_line,
    free_function,
    half_hidden_function,
    hidden_function,
    no_synchronisation,
    faster_operator,
    late_rank,
)


def true_step_ns(truth):
    return np.median(np.diff([step.start_ns for step in truth.steps if step.kind is StepKind.DECODE][1:]))


def outcome(folder, fix, seed, depth=1):
    """`depth` multiplies the model's layers."""
    before, after, edits = fix(Random(f"{fix.__name__}/{seed}"))
    if fix not in (half_hidden_function, hidden_function):
        before, after = (replace(each, layers=depth * each.layers) for each in (before, after))
    true = true_step_ns(generate(folder / "a", before)) / true_step_ns(generate(folder / "b", after))
    capture = open_capture(folder / "a")
    if edits is None:
        return Outcome(predict_on_time(capture.load_all(), before.late_rank).profiled, true)
    return Outcome(Replay(capture.load(0)).predict(edits).profiled, true)


def main(seeds=20, first=0, fixes=FIXES):
    for fix in fixes:
        outcomes = []
        for seed in range(first, first + seeds):
            with tempfile.TemporaryDirectory() as folder:
                outcomes.append(result := outcome(Path(folder), fix, seed, depth=1 + 3 * (seed % 2)))
            if not result.holds:
                low, high = result.predicted.low, result.predicted.high
                print(f"  seed {seed}: {result.true:.2f} against {low:.2f} to {high:.2f}")
        gains = [each.true for each in outcomes]
        widest = max(each.predicted.high / each.predicted.low for each in outcomes)
        print(
            f"{fix.__name__}: {sum(each.holds for each in outcomes)} of {seeds} hold; "
            f"true gains {min(gains):.2f} to {max(gains):.2f}; widest {widest:.2f}"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
