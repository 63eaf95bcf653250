"""A simulated vllm-ascend server that writes captures in the real file format.

`scheduler` picks each step's batch. `engine`, `runner`, `decoder`, `graphs` and `vision` write what vLLM does
with it as a `program`, which `host` threads run against a `device`. `trace_file`, `tables` and `descriptions`
are the files, and `ledger` keeps the `truth`.
"""

from viewer.demo.cached import demo_capture
from viewer.demo.scenario import DEMO, GRAPH_DEMO, HEALTHY, LARGE_MODEL, Scenario
from viewer.demo.simulation import generate
from viewer.demo.truth import RankTruth, StepTruth, Truth

__all__ = [
    "DEMO",
    "GRAPH_DEMO",
    "HEALTHY",
    "LARGE_MODEL",
    "RankTruth",
    "Scenario",
    "StepTruth",
    "Truth",
    "demo_capture",
    "generate",
]
