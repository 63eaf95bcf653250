"""The whole benchmark. It prints the tables of docs/performance.md.

python -m tests.benchmarks [--perfetto PATH] [--release PATH] [--inputs NAME...] [--only PART...]
"""

import argparse
import compileall
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import psutil

from tests.benchmarks.inputs import DEFAULT_INPUTS, prepare, trace_of
from tests.benchmarks.processes import Cost, measure
from tests.benchmarks.tables import markdown

PARTS = (
    "start",
    "open",
    "twin",
    "perfetto",
    "release",
    "python",
    "json",
    "cancel",
    "window",
    "queries",
    "frames",
    "report",
)
# Memory for each byte of trace, with room to spare. A peer that would swap is not run.
_JSON_APPETITE = 5.5
_PERFETTO_APPETITE = 2.5


class Bench:
    """Each part is a method that starts fresh processes and returns figures by name."""

    def __init__(self, capture: Path, scratch: Path, perfetto: Path | None, release: Path | None) -> None:
        self._capture = capture
        self._trace = trace_of(capture)
        self._scratch = scratch
        self._cache = scratch / "cache"
        self._perfetto = perfetto
        self._release = release

    def run(self, parts: list[str]) -> dict:
        figures = {"trace_mb": self._trace.stat().st_size / 1e6}
        for part in parts:
            self._warm_the_disk_cache()
            measured = getattr(self, part)()
            print(self._capture.name, part, json.dumps(measured), file=sys.stderr, flush=True)
            figures |= measured
        return figures

    def start(self) -> dict:
        program, environment = [sys.executable, "-m", "viewer"], self._environment()
        picture = [*program, "--screenshot", self._scratch / "start.png"]
        return {
            "help_s": measure([*program, "--help"], environment).seconds,
            "start_s": measure(picture, environment | {"QT_QPA_PLATFORM": "offscreen"}).seconds,
        }

    def open(self) -> dict:
        self._empty_cache()
        first, again = self._summary(), self._summary()
        anew = self._python("viewer", "summary", "--json", "--all-ranks")  # not printed before
        assert first.output == again.output == anew.output, "the cache changed the result"
        (rank,) = json.loads(first.output)["ranks"]
        return {
            "first_s": first.seconds,
            "first_cpu_s": first.cpu_seconds,
            "first_mb": first.peak_mb,
            "again_s": again.seconds,
            "anew_s": anew.seconds,
            "cache_mb": sum(path.stat().st_size for path in self._cache.rglob("*")) / 1e6,
            "slice_count": rank["slice_count"],
            "step_count": (rank["steps"] or {}).get("count"),
        }

    def twin(self) -> dict:
        """A database's text twin, straight after it, because the machine's speed drifts."""
        if not self._capture.name.startswith("database-"):
            return {}
        text = prepare(self._capture.name.replace("database-", "tiled-"), self._capture.parent)
        twin = Bench(text, self._scratch, None, None)
        twin._warm_the_disk_cache()
        return twin._first_open("twin", {})

    def python(self) -> dict:
        """The first open of an installation that had no compiler."""
        return self._first_open("python", {"ASCEND_VIEWER_SCANNER": "python"})

    def release(self) -> dict:
        return self._first_open("release", {"PYTHONPATH": str(self._release)}) if self._release else {}

    def json(self) -> dict:
        code = "import json, sys; json.load(open(sys.argv[1], encoding='utf-8'))"
        return self._peer("json", [sys.executable, "-c", code, self._trace], _JSON_APPETITE)

    def perfetto(self) -> dict:
        if not self._perfetto:
            return {}
        query = self._scratch / "count.sql"
        query.write_text("select count(*) from slice")
        return self._peer("perfetto", [self._perfetto, "-q", query, self._trace], _PERFETTO_APPETITE)

    def cancel(self) -> dict:
        self._empty_cache()
        return json.loads(self._python("tests.benchmarks.window", "cancel").output)

    def window(self) -> dict:
        self._empty_cache()
        cost = self._python("tests.benchmarks.window", "open")
        return json.loads(cost.output) | {"window_mb": cost.peak_mb}

    def queries(self) -> dict:
        return json.loads(self._python("tests.benchmarks.window", "queries").output)

    def frames(self) -> dict:
        return json.loads(self._python("tests.benchmarks.frames").output)

    def report(self) -> dict:
        self._summary()
        page = self._scratch / "report.html"
        seconds = self._python("viewer", "report", "-o", page).seconds
        return {"report_s": seconds, "report_mb": page.stat().st_size / 1e6}

    def _first_open(self, name: str, variables: dict) -> dict:
        self._empty_cache()
        # -P keeps the checkout in the working folder from hiding another.
        safe = ["-P"] if "PYTHONPATH" in variables else []
        command = [sys.executable, *safe, "-m", "viewer", "summary", "--json", self._capture]
        cost = measure(command, self._environment() | variables)
        return {f"{name}_s": cost.seconds, f"{name}_mb": cost.peak_mb}

    def _summary(self) -> Cost:
        return self._python("viewer", "summary", "--json")

    def _python(self, module: str, *arguments: object) -> Cost:
        return measure([sys.executable, "-m", module, *arguments, self._capture], self._environment())

    def _environment(self) -> dict:
        folders = {"ASCEND_VIEWER_CACHE_DIR": str(self._cache), "ASCEND_VIEWER_DATA_DIR": str(self._scratch)}
        return os.environ | folders

    def _peer(self, name: str, command: list, appetite: float) -> dict:
        if self._trace.suffix == ".db":
            return {}  # neither peer reads a database
        if appetite * self._trace.stat().st_size > psutil.virtual_memory().available:
            return {}
        cost = measure(command)
        return {f"{name}_s": cost.seconds, f"{name}_mb": cost.peak_mb}

    def _empty_cache(self) -> None:
        shutil.rmtree(self._cache, ignore_errors=True)

    def _warm_the_disk_cache(self) -> None:
        """So that no contender pays for the disk on behalf of the next."""
        with self._trace.open("rb") as stream:
            while stream.read(1 << 20):
                pass


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description="Time Ascend Trace Viewer.")
    parser.add_argument(
        "--inputs", nargs="+", default=DEFAULT_INPUTS, metavar="NAME", help="tiled-MB, database-MB or demo-MB"
    )
    parser.add_argument("--only", nargs="+", default=PARTS, choices=PARTS, help="the parts to run")
    parser.add_argument("--runs", type=int, default=3, help="how often to run each part")
    parser.add_argument("--perfetto", type=Path, help="the path of trace_processor_shell")
    parser.add_argument("--release", type=Path, help="a checkout of the last release, to compare with")
    default_work = Path(tempfile.gettempdir()) / "ascend-viewer-benchmark"
    parser.add_argument("--work", type=Path, default=default_work, help="where the inputs are made and kept")
    options = parser.parse_args(arguments)
    for checkout in filter(None, (Path(__file__).parents[2], options.release)):
        compileall.compile_dir(checkout / "viewer", quiet=1)  # as installing does
    captures = [prepare(name, options.work) for name in options.inputs]
    results = {}
    for capture in captures:
        with tempfile.TemporaryDirectory(dir=options.work) as scratch:
            bench = Bench(capture, Path(scratch), options.perfetto, options.release)
            results[capture.name] = [bench.run(options.only) for _ in range(options.runs)]
    print(markdown(results))


if __name__ == "__main__":
    main()
