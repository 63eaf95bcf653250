"""What bounds a kernel, from the share of its cycles that each hardware pipe was busy."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from viewer.model.arrays import Bools, Floats, Ints
from viewer.model.rows import Rows
from viewer.model.texts import Texts
from viewer.support.i18n import N_, _
from viewer.support.units import US

BUSY_PIPE = 0.6
# Loads overlap arithmetic, so once that is this busy, quicker memory would gain little.
SATURATED_ARITHMETIC = 0.75
SMALL_KERNEL_NS = 10 * US
# Counters and timestamps come from different clocks: sound rows exceed their duration by about 1%.
_CORE_TIME_SLACK = 1.1
_CORE_TIME_SLACK_US = 0.5


class Pipe(NamedTuple):
    key: str
    label: str
    meaning: str
    bound: str
    counters: tuple[str, ...]  # the vendor's columns; chips with one kind of core have no prefix


_CUBE_PIPES = (
    Pipe("cube_mac", N_("Cube: matrix"), N_("Matrix arithmetic (MAC)"), N_("matrix compute"),
         ("aic_mac_ratio", "mac_ratio")),
    Pipe("cube_load", N_("Cube: load"), N_("Loads from memory (MTE2)"), N_("memory loads"),
         ("aic_mte2_ratio", "mte2_ratio")),
    Pipe("cube_move", N_("Cube: L1 to L0"), N_("Moves between buffers (MTE1)"), N_("on-chip moves"),
         ("aic_mte1_ratio", "mte1_ratio")),
    Pipe("cube_store", N_("Cube: store"), N_("Writing results out (Fixpipe)"), N_("memory stores"),
         ("aic_fixpipe_ratio", "mte3_ratio")),
    Pipe("cube_vector", N_("Core: vector"), N_("Vector arithmetic"), N_("vector compute"), ("vec_ratio",)),
    Pipe("cube_scalar", N_("Cube: scalar"), N_("Scalar instructions"), N_("scalar code"),
         ("aic_scalar_ratio", "scalar_ratio")),
)  # fmt: skip
_VECTOR_PIPES = (
    Pipe("vector_compute", N_("Vector: compute"), N_("Vector arithmetic"), N_("vector compute"),
         ("aiv_vec_ratio",)),
    Pipe("vector_load", N_("Vector: load"), N_("Loads from memory (MTE2)"), N_("memory loads"),
         ("aiv_mte2_ratio",)),
    Pipe("vector_store", N_("Vector: store"), N_("Stores to memory (MTE3)"), N_("memory stores"),
         ("aiv_mte3_ratio",)),
    Pipe("vector_scalar", N_("Vector: scalar"), N_("Scalar instructions"), N_("scalar code"),
         ("aiv_scalar_ratio",)),
)  # fmt: skip
PIPES = _CUBE_PIPES + _VECTOR_PIPES
_CORE_TIMES = {"aicore_time(us)": _CUBE_PIPES, "aiv_time(us)": _VECTOR_PIPES}
_ARITHMETIC = ("cube_mac", "cube_vector", "vector_compute")
_SCALAR = ("cube_scalar", "vector_scalar")
_SMALL, _SPREAD, _AI_CPU = N_("start-up cost"), N_("no single pipe"), N_("the AI CPU")


def bound_of(kernels: Rows) -> str | None:
    """What bounds these kernel rows taken together, such as "memory loads". None without sound counters."""
    return str(pipe_table(kernels, np.zeros(len(kernels), np.int64), 1)["bound"][0]) or None


def pipe_table(kernels: Rows, group: Ints, size: int) -> Rows:
    """For groups 0 to `size` - 1: `bound` ("" if unknown), `impossible` and a ratio for each recorded pipe.

    `group` has an entry for each kernel row; rows of group `size` are left out. Ratios are weighted by
    duration. `impossible` counts the rows whose counters were left out because they cannot be true.
    """

    def sums(values: NDArray[np.generic] | None) -> Floats:
        return np.bincount(group, values, minlength=size + 1)[:size].astype(np.float64)

    duration = kernels["duration_ns"].astype(np.float32)
    ratios: dict[str, Floats] = {}
    impossible = np.zeros(len(kernels), bool)
    cores = []
    for time_column, pipes in _CORE_TIMES.items():
        recorded = {pipe.key: kernels[name] for pipe in pipes for name in pipe.counters if name in kernels}
        used, wrong = _judge_counters(kernels, time_column, list(recorded.values()), duration)
        impossible |= wrong
        cores.append((recorded, used))
    # Half of a mixed kernel's counters could name the wrong bound, so the whole row is left out.
    sound = (cores[0][1] | cores[1][1]) & ~impossible
    # Of all the group's time: one small cube kernel must not name the bound of many vector kernels.
    time = sums(np.where(sound, duration, 0)).clip(1)
    for recorded, used in cores:
        weights = np.where(sums(used & sound) > 0, time, np.nan)
        for key, values in recorded.items():
            ratios[key] = sums(np.where(sound, np.fmax(values, 0) * duration, 0)) / weights
    count = np.maximum(sums(None), 1)
    on_cpu = sums(kernels.texts("core") == "AI_CPU") == count
    bound = _bounds(ratios, sums(duration) / count, on_cpu)
    return Rows({"bound": bound, "impossible": sums(impossible).astype(np.int64), **ratios})


def _judge_counters(
    kernels: Rows, time_column: str, ratios: list[Floats], duration_ns: NDArray[np.float32]
) -> tuple[Bools, Bools]:
    """Which rows used this kind of core, and which of them hold an impossible value.

    Ratios are shares of the core's cycles, so one wrong count spoils them all.
    """
    used, wrong = np.zeros(len(kernels), bool), np.zeros(len(kernels), bool)
    for values in ratios:
        used |= values > 0
        wrong |= (values < 0) | (values > 1)
    if time_column in kernels:
        time_us = kernels[time_column]
        wrong |= (time_us < 0) | (time_us > duration_ns * (_CORE_TIME_SLACK / US) + _CORE_TIME_SLACK_US)
    return used, wrong


def _bounds(ratios: dict[str, Floats], mean_ns: Floats, on_cpu: Bools) -> Texts:
    phrases = ["", *dict.fromkeys(_(text) for text in (*(p.bound for p in PIPES), _SMALL, _SPREAD, _AI_CPU))]
    code = np.zeros(len(mean_ns), np.int8)

    def name_busiest(keys: list[str], least: float) -> None:
        busiest = np.full(len(mean_ns), least)
        for pipe in PIPES:
            if pipe.key in keys and pipe.key in ratios:
                code[ratios[pipe.key] >= busiest] = phrases.index(_(pipe.bound))
                np.fmax(busiest, ratios[pipe.key], out=busiest)

    # From the weakest explanation to the strongest, each overruling those before it.
    # The scalar pipe also counts as busy while it waits for the others, so it comes early.
    for values in ratios.values():
        code[~np.isnan(values)] = phrases.index(_(_SPREAD))
    name_busiest(list(_SCALAR), BUSY_PIPE)
    code[(code > 0) & (mean_ns < SMALL_KERNEL_NS)] = phrases.index(_(_SMALL))
    name_busiest([key for key in ratios if key not in _SCALAR], BUSY_PIPE)
    name_busiest(list(_ARITHMETIC), SATURATED_ARITHMETIC)
    code[on_cpu] = phrases.index(_(_AI_CPU))
    return Texts(code, phrases)
