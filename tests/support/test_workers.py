import os
import subprocess
import sys
import threading
import time

import psutil
import pytest

from tests.support import errands
from viewer.support.errors import Cancelled, ViewerError
from viewer.support.progress import Progress
from viewer.support.workers import Worker, WorkerLost, map_in_workers


def test_results_progress_and_errors_come_back():
    reports = []
    with Worker() as worker:
        assert worker.call(errands.double, 21, Progress(lambda *report: reports.append(report))) == 42
        with pytest.raises(ViewerError) as refusal:
            worker.call(errands.refuse, "a file", Progress())
        with pytest.raises(RuntimeError, match=r"(?s)errands.*TypeError"):
            worker.call(errands.double, None, Progress())
    assert reports == [("doubling", 0.5)]
    assert (refusal.value.subject, refusal.value.remedy) == ("a file", "remedy")


def test_a_worker_that_dies_is_reported():
    with Worker() as worker, pytest.raises(WorkerLost):
        worker.call(errands.die, None, Progress())


def test_cancel_ends_a_busy_worker_and_its_own_workers():
    pids = []

    def cancel_at_once(text, share):
        pids.extend(map(int, text.split()))
        progress.cancel()

    progress = Progress(cancel_at_once)
    with pytest.raises(Cancelled), Worker() as worker:
        worker.call(errands.hang_with_a_worker, None, progress)
    assert len(pids) == 2
    while any(map(is_running, pids)):  # the test's timeout is the failure
        time.sleep(0.01)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_mapping_keeps_the_order_and_takes_few_items_ahead():
    items = iter(range(1000))
    threads = threading.active_count()
    results = map_in_workers(errands.double, items, 2)
    assert [next(results) for _ in range(8)] == [(n, 2 * n) for n in range(8)]
    results.close()
    assert next(items) < 20
    assert threading.active_count() <= threads


SCRIPT = """
import sys
from tests.support import errands
from viewer.support.progress import Progress
from viewer.support.workers import Worker, serve_if_worker
{start}
print("started")
with Worker() as worker:
    print(worker.call(errands.double, 4, Progress()))
"""


def run_script(path, start, root):
    path.write_text(f"#!{sys.executable}" + SCRIPT.format(start=start))
    path.chmod(0o755)
    environment = {**os.environ, "PYTHONPATH": str(root)}
    return subprocess.run(
        [sys.executable, path], env=environment, capture_output=True, text=True
    ).stdout.split()


def test_a_script_without_a_main_guard_runs_once(tmp_path, pytestconfig):
    assert run_script(tmp_path / "script.py", "", pytestconfig.rootpath) == ["started", "8"]


@pytest.mark.skipif(sys.platform == "win32", reason="a script stands in for the frozen executable")
def test_a_frozen_app_is_its_own_worker(tmp_path, pytestconfig):
    start = "serve_if_worker(); sys.frozen = True; sys.executable = __file__"
    assert run_script(tmp_path / "app", start, pytestconfig.rootpath) == ["started", "8"]
