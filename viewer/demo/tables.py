"""Writes the vendor's CSV files."""

import csv
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from viewer.demo.communication_file import CommunicationFile
from viewer.demo.scenario import Scenario
from viewer.demo.tasks import CUBE, VECTOR, Role, Shape, Task
from viewer.demo.trace_file import NO_MODEL, microseconds

_MISSING = "N/A"
_CYCLES_PER_US = 1800
_CUBE_CORES = 24
_ACTIVE_SHARE = 0.92  # of a kernel's time, the rest being its start and end
_CUBE_PIPES = ("mac", "scalar", "mte1", "mte2", "fixpipe")
_VECTOR_PIPES = ("vec", "scalar", "mte2", "mte3")

_LEVEL0_COLUMNS = "Device_id,Name,Type,Accelerator Core,Start Time(us),Duration(us),Wait Time(us),Block Num"
_LEVEL1_COLUMNS = (
    "Device_id,Model ID,Task ID,Stream ID,Name,Type,OP State,Accelerator Core,Start Time(us),Duration(us),"
    "Wait Time(us),Block Num,Mix Block Num,HF32 Eligible,Input Shapes,Input Data Types,Input Formats,"
    "Output Shapes,Output Data Types,Output Formats,Context ID"
)
_PIPE_COLUMNS = (
    "aicore_time(us)",
    "aic_total_cycles",
    *(f"aic_{pipe}_{unit}" for pipe in _CUBE_PIPES for unit in ("time(us)", "ratio")),
    "aic_icache_miss_rate",
    "aiv_time(us)",
    "aiv_total_cycles",
    *(f"aiv_{pipe}_{unit}" for pipe in _VECTOR_PIPES for unit in ("time(us)", "ratio")),
    "aiv_icache_miss_rate",
    "cube_utilization(%)",
)
_STATISTIC_COLUMNS = (
    "Device_id,OP Type,Core Type,Count,Total Time(us),Min Time(us),Avg Time(us),Max Time(us),Ratio(%)"
)
_STEP_COLUMNS = (
    "Device_id,Step,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Stage,Bubble,"
    "Communication(Not Overlapped and Exclude Receive),Preparing"
)


class KernelRow(NamedTuple):
    task: Task
    name: str
    start: int
    end: int
    stream: int
    number: int
    model: int


class Tables:
    def __init__(self, folder: Path, scenario: Scenario, device: int, files: ExitStack) -> None:
        self._folder, self._device = folder, device
        self._detailed = scenario.level > 0
        self._has_pipes = self._detailed and not scenario.v0
        self._previous_end: int | None = None
        self._statistics: dict[tuple[str, str], tuple[int, int, int, int]] = {}  # count, total, least, most
        header = _LEVEL1_COLUMNS if self._detailed else _LEVEL0_COLUMNS
        header = header.replace("Block Num", "Block Dim") if scenario.v0 else header
        self._columns = [*header.split(","), *(_PIPE_COLUMNS if self._has_pipes else ())]
        file = files.enter_context((folder / "kernel_details.csv").open("w", encoding="utf-8", newline=""))
        self._kernels = csv.writer(file)
        self._kernels.writerow(self._columns)
        has_collectives = self._detailed and scenario.ranks > 1
        self._communication = CommunicationFile(folder, files) if has_collectives else None

    @property
    def operators(self) -> dict[str, tuple[int, int]]:
        return {kind: figures[:2] for (kind, _core), figures in self._statistics.items()}

    def add(self, row: KernelRow) -> None:
        """Rows must come in the order of their starts."""
        if row.task.role is Role.COLLECTIVE:
            # A collective that runs on vector cores is listed twice.
            self._write(row._replace(name="AivKernel"))
            if self._communication:
                self._communication.add(row.name, row.task, row.start, row.end)
        else:
            key, ns = (row.task.type, row.task.core), row.end - row.start
            count, total, least, most = self._statistics.get(key, (0, 0, ns, ns))
            self._statistics[key] = (count + 1, total + ns, min(least, ns), max(most, ns))
        self._write(row)

    def finish(self, lane_totals: Sequence[int], preparing_ns: int) -> None:
        communication, exposed, computing, free = lane_totals
        window = computing + exposed + free
        times = (
            computing,
            exposed,
            communication - exposed,
            communication,
            free,
            window,
            0,
            exposed,
            preparing_ns,
        )
        self._write_file("step_trace_time.csv", _STEP_COLUMNS, [["", *(ns / 1000 for ns in times)]])
        if self._communication:
            self._communication.finish()
        if self._detailed:
            whole = sum(total for _count, total in self.operators.values())
            rows = [
                [
                    *key,
                    count,
                    *(round(ns / 1000, 3) for ns in (total, least, total / count, most, total / whole * 1e5)),
                ]
                for key, (count, total, least, most) in sorted(
                    self._statistics.items(), key=lambda item: -item[1][1]
                )
            ]
            self._write_file("op_statistic.csv", _STATISTIC_COLUMNS, rows)

    def _write_file(self, name: str, header: str, rows: Iterable[Sequence[object]]) -> None:
        with (self._folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header.split(","), *([self._device, *row] for row in rows)])

    def _write(self, row: KernelRow) -> None:
        task, us = row.task, (row.end - row.start) / 1000
        wait = max(row.start - (self._previous_end or row.start), 0)
        self._previous_end = row.end
        times = (microseconds(row.start) + "\t", f"{us:.3f}", f"{wait / 1000:.6f}")
        whole_collective = row.name.startswith("hcom_")
        blocks = 0 if whole_collective else _blocks(task)
        cells: list[object]
        if not self._detailed:
            cells = [row.name, _MISSING, task.core if whole_collective else _MISSING, *times, blocks]
        elif task.role is Role.COLLECTIVE:
            place = (_MISSING, _MISSING) if whole_collective else (row.number, row.stream)
            cells = [row.model, *place, row.name, task.type, _MISSING, task.core, *times, blocks]
            cells += [_MISSING] * (len(self._columns) - len(cells) - 1)
        else:
            state = "dynamic" if row.model == NO_MODEL else "static"
            cells = [row.model, row.number, row.stream, row.name, task.type, state, task.core, *times, blocks]
            cells += [2 * blocks if task.core == "MIX_AIC" else 0, "NO"]
            cells += [
                *_tensors(task.inputs, task.data_type),
                *_tensors((task.output,), task.data_type),
                _MISSING,
            ]
            if self._has_pipes:
                cells += _pipes(task, us * _ACTIVE_SHARE, blocks)
        self._kernels.writerow([self._device, *cells])


def _blocks(task: Task) -> int:
    if task.core in (CUBE, "MIX_AIC"):
        return _CUBE_CORES
    return min(2 * _CUBE_CORES, 1 + task.bytes // 2048)


@lru_cache(maxsize=1024)
def _tensors(shapes: tuple[Shape, ...], data_type: str) -> tuple[str, str, str]:
    text = ";".join(",".join(map(str, shape)) for shape in shapes)
    return f'"{text}"', ";".join([data_type] * len(shapes)), ";".join(["ND"] * len(shapes))


def _pipes(task: Task, us: float, blocks: int) -> list[str]:
    arithmetic, loading = task.arithmetic, task.loading
    scalar = max(0.04, 0.55 * (1 - max(arithmetic, loading)))
    cube = (arithmetic, scalar, 0.6 * arithmetic + 0.1 * loading, loading, 0.02 + 0.1 * arithmetic)
    on_cube = task.core in (CUBE, "MIX_AIC")
    vector = (0.06, scalar, 0.08, 0.03) if on_cube else (arithmetic, scalar, loading, loading / 3)
    return [
        *_core_cells(us if on_cube else 0, blocks, cube),
        *_core_cells(us if task.core in (VECTOR, "MIX_AIC", "MIX_AIV") else 0, blocks, vector),
        f"{100 * _ACTIVE_SHARE * on_cube:.3f}",
    ]


def _core_cells(us: float, blocks: int, ratios: Sequence[float]) -> list[str]:
    if not us:
        return ["0.0", "0", *["0.0"] * (2 * len(ratios) + 1)]
    cells = [f"{us:.3f}", str(round(us * _CYCLES_PER_US * blocks))]
    for ratio in ratios:
        cells += (f"{us * ratio:.3f}", f"{ratio:.3f}")
    return [*cells, "0.004"]
