"""The demo capture, made once in the cache folder."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from viewer import __version__
from viewer.demo.scenario import DEMO, Scenario
from viewer.demo.simulation import generate
from viewer.store.folders import cache_folder
from viewer.support.errors import ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress


def demo_capture(progress: Progress | None = None, scenario: Scenario = DEMO) -> Path:
    """The folder of the demo, or of its twin `GRAPH_DEMO`."""
    progress = progress or Progress()
    home = cache_folder() / "demo"
    folder, seal = home / scenario.label, home / f"{scenario.label}.seal"
    try:
        home.mkdir(parents=True, exist_ok=True)
        with _locked(home / f"{scenario.label}.lock", progress):
            if not seal.is_file() or seal.read_bytes() != _fingerprint(folder, scenario):
                shutil.rmtree(folder, ignore_errors=True)
                generate(folder, scenario, progress)
                seal.write_bytes(_fingerprint(folder, scenario))
    except OSError as error:
        raise ViewerError(
            home,
            _("The simulated capture could not be written: {reason}.").format(reason=error.strerror or error),
            _("Set ASCEND_VIEWER_CACHE_DIR to a folder that you can write to."),
        ) from error
    return folder


@contextmanager
def _locked(path: Path, progress: Progress) -> Iterator[None]:
    """Wait, cancellably, while another process makes the same capture."""
    lock = FileLock(path, timeout=0.2)
    while not lock.is_locked:
        progress.check()
        with suppress(Timeout):
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _fingerprint(folder: Path, scenario: Scenario) -> bytes:
    """Changes with the simulator and the scenario, and when a file of the capture is lost or cut."""
    digest = hashlib.sha256(f"{__version__} {scenario}".encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    for file in sorted(folder.rglob("*")):
        if file.suffix in (".json", ".csv"):
            digest.update(f"{file.name} {file.stat().st_size}".encode())
    return digest.hexdigest().encode()
