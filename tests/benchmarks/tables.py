"""The benchmark's figures as Markdown."""

import platform
import re
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

from viewer.support.workers import core_count

# A title, and for each row its label, its figure, the decimals shown, and the target at 1 GB on two cores.
TABLES = {
    "Input": [
        ("Trace, MB", "trace_mb", 0, ""),
        ("Slices", "slice_count", 0, ""),
        ("Steps", "step_count", 0, ""),
    ],
    "Opening": [
        ("`--help`, s", "help_s", 2, "0.3 at most"),
        ("Start page, s", "start_s", 1, "2 at most"),
        ("First open, s", "first_s", 1, ""),
        ("Without the compiled scanner, s", "python_s", 1, ""),
        ("Release 5e6c1fe, s", "release_s", 1, ""),
        ("Perfetto, s", "perfetto_s", 1, ""),
        ("`json.load`, s", "json_s", 1, ""),
        ("Times as fast as Perfetto", "perfetto_s/first_s", 1, "3; at 100 MB, 1"),
        ("Times as fast as 5e6c1fe", "release_s/first_s", 1, "3"),
        ("Times as fast as `json.load`", "json_s/first_s", 1, "3 or more"),
        ("Against its text twin, share of the time", "first_s/twin_s", 2, "1 at most"),
        ("First open, CPU s", "first_cpu_s", 1, ""),
        ("Open again, s", "again_s", 2, ""),
        ("Open again, times as fast as Perfetto", "perfetto_s/again_s", 1, "20"),
        ("Open again with other options, s", "anew_s", 1, ""),
        ("First open in the window, s", "window_s", 1, ""),
    ],
    "Memory and disk": [
        ("Peak of all processes, MB", "first_mb", 0, "no more than 5e6c1fe"),
        ("Release 5e6c1fe, MB", "release_mb", 0, ""),
        ("The same with the window, MB", "window_mb", 0, "1,000 at most"),
        ("Perfetto, MB", "perfetto_mb", 0, ""),
        ("`json.load`, MB", "json_mb", 0, ""),
        ("Cache on disk, MB", "cache_mb", 0, "300 at most"),
        ("HTML report, MB", "report_mb", 2, ""),
        ("Writing the report, s", "report_s", 1, ""),
    ],
    "Response, ms": [
        ("Longest stall while opening", "stall_ms", 0, "100 at most"),
        ("Longest stall as the timeline opens", "open_stall_ms", 0, "100 at most"),
        ("Cancel", "cancel_ms", 0, "1,000 at most"),
        ("Pan or zoom, median frame", "frame_p50_ms", 1, ""),
        ("Pan or zoom, p95 frame", "frame_p95_ms", 1, "under 16"),
        ("Sort all kernels", "sort_ms", 0, "under 200"),
        ("Filter all kernels", "filter_ms", 0, "under 200"),
        ("Search the timeline", "search_ms", 0, "under 200"),
        ("Range, on the timeline", "range_ms", 0, "under 200"),
        ("Range, in the overview", "range_overview_ms", 0, "under 200"),
        ("The same, without waiting for its findings", "range_figures_ms", 0, ""),
        ("Range, in the operators", "range_operators_ms", 0, "under 200"),
        ("Range, in the idle gaps", "range_gaps_ms", 0, "under 200"),
        ("What if, opening the view", "what_if_open_ms", 0, ""),
        ("What if, an answer", "what_if_ms", 0, "under 200"),
    ],
}


def markdown(runs_by_input: dict[str, list[dict]]) -> str:
    lines = [_machine(max(map(len, runs_by_input.values())))]
    for title, rows in TABLES.items():
        body = []
        for label, key, decimals, target in rows:
            values = [_figure(runs, key) for runs in runs_by_input.values()]
            if any(value is not None for value in values):
                cells = ["not run" if value is None else f"{value:,.{decimals}f}" for value in values]
                body.append([label, *cells, target])
        if body:
            head = [[title, *runs_by_input, "Target at 1 GB"], ["---", *["---:"] * len(runs_by_input), "---"]]
            width = None if any(row[-1] for row in body) else -1
            lines += ["", *(f"| {' | '.join(row[:width])} |" for row in head + body)]
    return "\n".join(lines)


def _figure(runs: list[dict], key: str) -> float | None:
    if "/" in key:
        above, below = (_figure(runs, part) for part in key.split("/"))
        return above / below if above and below else None
    values = [run[key] for run in runs if run.get(key) is not None]
    return median(values) if values else None


def _machine(runs: int) -> str:
    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    return (
        f"{processor}, {core_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GB of memory, "
        f"{platform.system()}, Python {platform.python_version()}. "
        + (f"Medians of {runs} runs." if runs > 1 else "One run.")
    )
