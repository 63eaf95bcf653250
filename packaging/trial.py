"""Uses an installed or frozen app as a user would: by its command, far from the checkout, with a new home.

The simulated captures have known totals. A real one must give the same summary as this checkout does.
"""

import json
import os
import re
import shutil
import sys
import tarfile
import tempfile
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from layout import ROOT, resource_files
from PIL import Image

from viewer.api import open_capture
from viewer.cli.window import ViewName
from viewer.demo import Scenario, Truth, generate
from viewer.readers.trace.stream import BYTES_PER_WORKER
from viewer.support.workers import core_count

_TIMEOUT_SECONDS = 600
_FOREIGN_VARIABLE = re.compile(r"(?i)PYTHON|ASCEND_VIEWER_|XDG_.*_HOME|VIRTUAL_ENV|SSH_|VLLM_|.*_proxy")
_NOT_IN_THE_DEMO = (ViewName.RANKS, ViewName.MEMORY)
_REAL_CAPTURE = "captures/train-text-level1"
_TOTALS = ("slice_count", "window_ns", "computing_ns", "communication_ns", "idle_ns")


@dataclass(frozen=True)
class Outcome:
    output: str
    most_children: int
    loaded_qt: bool  # known only on Linux


class Trial:
    def __init__(self, command: Path, windowed: Path, folder: Path, *, compiled: bool = True) -> None:
        self._command, self._windowed, self._compiled = command, windowed, compiled
        self._home = folder / "用户 home"
        self._home.mkdir()
        self._environment = {
            **{name: value for name, value in os.environ.items() if not _FOREIGN_VARIABLE.match(name)},
            "HOME": str(self._home),
            "USERPROFILE": str(self._home),
            "ASCEND_VIEWER_CACHE_DIR": str(self._home / "cache"),
            "ASCEND_VIEWER_DATA_DIR": str(self._home / "data"),
            "ASCEND_VIEWER_LANG": "en",
            "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring",
        }
        self._small = self._home / "two ranks"
        self._truth = generate(self._small, Scenario(layers=2, steps=6, ranks=2))
        _add_memory_record(self._truth)

    def try_window(self, screenshots: Path) -> None:
        screenshots.mkdir(parents=True, exist_ok=True)
        for view in ViewName:
            capture = self._small if view in _NOT_IN_THE_DEMO else "--demo"
            self._screenshot(screenshots / f"{view}.png", capture, "--view", view)
        self._screenshot(screenshots / "chinese.png", "--demo", ASCEND_VIEWER_LANG="zh_CN")
        log = (self._home / "data/logs/ascend-viewer.log").read_text(encoding="utf-8")
        _expect(" ERROR " not in log, f"The window logged an error:\n{log}")

    def try_commands(self) -> None:
        _expect("summary" in self._run("help", "--help").output, "The help lists no commands.")
        self._try_chinese()
        self._try_files()
        self._try_parallel_reader()
        self._try_real_capture()
        if sys.platform == "linux":
            self._try_capture()
        else:
            print("  left out: a capture, since the stand-in server needs Linux")

    def _try_chinese(self) -> None:
        if not any(file.suffix in (".po", ".mo") for file in resource_files()):
            print("  left out: Chinese text, since there is no catalogue")
            return
        page = self._home / "chinese.html"
        self._run("a report in Chinese", "report", self._small, "-o", page, ASCEND_VIEWER_LANG="zh_CN")
        _expect("算子" in page.read_text(encoding="utf-8"), "The report is not in Chinese.")

    def _try_files(self) -> None:
        archive = self._home / "capture.tar.xz"
        with tarfile.open(archive, "w:xz", preset=0) as tar:
            tar.add(self._small, "capture")
        _check_totals(self._run("the summary of an archive", "summary", archive, "--json"), self._truth)
        outputs: list[tuple[str, list[str | Path], str]] = [
            ("a report", ["report", self._small], "report.html"),
            ("a comparison", ["compare", self._small, archive], "comparison.html"),
            ("a table", ["export", self._small, "--table", "operators"], "operators.csv"),
        ]
        for title, arguments, name in outputs:
            self._run(title, *arguments, "-o", name)
            _expect("MatMul" in (self._home / name).read_text(encoding="utf-8"), f"{name} has no operators.")

    def _try_parallel_reader(self) -> None:
        folder = self._home / "large"
        truth = generate(folder, Scenario(layers=6, size_mb=3 * BYTES_PER_WORKER / 1e6))
        outcome = self._run(
            "a capture large enough for the parallel reader",
            "summary",
            folder,
            "--json",
            ASCEND_VIEWER_SCANNER="python",
        )
        _check_totals(outcome, truth)
        _expect(outcome.most_children >= 2 or core_count() < 2, "No worker processes were seen.")

    def _try_real_capture(self) -> None:
        told = self._run("doctor", "doctor", self._small).output
        _expect(
            ("compiled scanner is in use" in told) == self._compiled, f"The wrong reader is in use: {told}"
        )
        capture = Path(
            os.environ.get("ASCEND_VIEWER_SHARED", ROOT.parent / "shared"), _REAL_CAPTURE
        ).resolve()
        if not capture.is_dir():
            print(f"  left out: a real capture, since {capture} is missing")
            return
        summary = json.loads(self._run("a real capture", "summary", capture, "--json").output)
        _expect(summary == open_capture(capture).summary(), "Its summary differs from this checkout's.")

    def _try_capture(self) -> None:
        sys.path.append(str(ROOT))
        from tests.standins.sshd import SSHD, Sshd
        from tests.standins.vllm import StandInVllm

        _expect(SSHD is not None, "Trying a capture needs OpenSSH's server (the package openssh-server).")
        truth = generate(self._home / "served", Scenario(layers=2, steps=6))
        with (
            tempfile.TemporaryDirectory() as server,
            closing(Sshd(Path(server))) as sshd,
            closing(StandInVllm(Path(server, "vllm"), [rank.path for rank in truth.ranks])) as vllm,
        ):
            reach = ["--ssh", sshd.target, "--key-file", sshd.key_file, "--host-key", sshd.fingerprint]
            self._run("a capture over SSH", "capture", vllm.url, "-o", "pulled", *reach)
            _expect(vllm.starts_and_stops == (1, 1), "Profiling was not started and stopped once.")
        _check_totals(self._run("the summary of that capture", "summary", "pulled", "--json"), truth)

    def _screenshot(self, path: Path, *arguments: str | Path, **variables: str) -> None:
        display = []
        if sys.platform == "linux" and not os.environ.get("DISPLAY"):
            if shutil.which("xvfb-run"):
                display = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1600x1000x24"]
            else:
                variables["QT_QPA_PLATFORM"] = "offscreen"
        path.unlink(missing_ok=True)
        options = ["--size", "1280x720", "--screenshot", str(path)]
        self._launch(f"the window: {path.stem}", [*display, self._windowed, *arguments, *options], variables)
        with Image.open(path) as picture:
            _expect(picture.getcolors(100) is None, f"{path} is blank.")

    def _run(self, title: str, *arguments: str | Path, **variables: str) -> Outcome:
        outcome = self._launch(title, [self._command, *arguments], variables)
        _expect(not outcome.loaded_qt, "That loaded Qt, so it would fail on a server.")
        return outcome

    def _launch(self, title: str, command: list[str | Path], variables: dict[str, str]) -> Outcome:
        began, most_children, loaded_qt = time.monotonic(), 0, False
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            process = psutil.Popen(
                command, cwd=self._home, env=self._environment | variables, stdout=output, stderr=errors
            )
            while process.poll() is None:
                with suppress(psutil.Error, OSError):
                    children = process.children(recursive=True)
                    most_children = max(most_children, len(children))
                    if sys.platform == "linux":
                        loaded_qt |= b"libQt6" in Path(f"/proc/{process.pid}/maps").read_bytes()
                    if time.monotonic() - began > _TIMEOUT_SECONDS:
                        for each in (*children, process):
                            each.kill()
                time.sleep(0.1)
            output.seek(0)
            errors.seek(0)
            said, complaint = (stream.read().decode(errors="replace") for stream in (output, errors))
        failed = process.returncode != 0 or "Traceback" in complaint
        _expect(not failed, f"Failed with status {process.returncode}: {title}\n{said}\n{complaint}")
        print(f"  works: {title}", flush=True)
        return Outcome(said, most_children, loaded_qt)


def _add_memory_record(truth: Truth) -> None:
    """The simulator writes none, and the memory view needs one."""
    for rank in truth.ranks:
        times = range(rank.window_start_ns, rank.window_start_ns + rank.window_ns, rank.window_ns // 10)
        rows = [f"PTA,{time // 1000},{100 + 10 * count},256,NPU\n" for count, time in enumerate(times)]
        header = "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Device Type\n"
        record = rank.path / "ASCEND_PROFILER_OUTPUT/memory_record.csv"
        record.write_text(header + "".join(rows), encoding="utf-8")


def _check_totals(outcome: Outcome, truth: Truth) -> None:
    found = [{key: rank[key] for key in _TOTALS} for rank in json.loads(outcome.output)["ranks"]]
    wanted = [{key: getattr(rank, key) for key in _TOTALS} for rank in truth.ranks]
    _expect(found == wanted, f"The totals are {found}, and should be {wanted}.")


def _expect(condition: bool, otherwise: str) -> None:
    if not condition:
        sys.exit(otherwise)
