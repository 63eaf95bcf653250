"""A report's size, and the time it takes to open: `python -m tests.report.benchmark CAPTURE...`"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.report.browser import browser_tab
from tests.report.simulated import load
from viewer.report.html import write_report

RUNS = 3
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now() / 1000))))"


def measure_opening(tab, path):
    """Seconds until the page has run its scripts and painted: by the clock, and on its main thread."""
    tab.page.goto("about:blank")
    session = tab.page.context.new_cdp_session(tab.page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    wall = tab.visit(path).evaluate(PAINTED)
    metrics = {
        metric["name"]: metric["value"] for metric in session.send("Performance.getMetrics")["metrics"]
    }
    session.detach()
    return wall, metrics["TaskDuration"]


def main(captures):
    with tempfile.TemporaryDirectory() as folder, browser_tab() as tab:
        path = Path(folder) / "report.html"
        for capture in captures:
            profiles, started = load(Path(capture)), time.process_time()
            write_report(profiles, path)
            writing = time.process_time() - started
            wall, busy = map(median, zip(*(measure_opening(tab, path) for _run in range(RUNS)), strict=True))
            print(
                f"{capture}: {path.stat().st_size / 1e6:.2f} MB, written in {writing:.1f} s of CPU; "
                f"opens in {wall:.2f} s, with {busy:.2f} s on the main thread"
            )


if __name__ == "__main__":
    main(sys.argv[1:])
