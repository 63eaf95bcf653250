"""Simulated captures, analysed, beside the simulator's own truth."""

from dataclasses import replace

from viewer.api import open_capture
from viewer.demo import HEALTHY, Scenario, generate
from viewer.model.causes import ExecutionMode

EAGER, PIECEWISE, FULL = ExecutionMode.EAGER, ExecutionMode.PIECEWISE, ExecutionMode.FULL_GRAPH


def small(**options):
    return Scenario(**{"layers": 2, "steps": 6, **options})


def healthy(**options):
    return replace(HEALTHY, **{"layers": 8, "steps": 8, **options})


def simulate(folder, scenario):
    truth = generate(folder, scenario)
    return open_capture(folder).load(0), truth
