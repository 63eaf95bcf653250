"""The names of the folders that the profilers make."""

import re
from pathlib import Path

OUTPUT = "ASCEND_PROFILER_OUTPUT"
FRAMEWORK = "FRAMEWORK"
MSPROF_OUTPUT = "mindstudio_profiler_output"

_DEVICE = re.compile(r"device_\d+")
# Before mindstudio_profiler_output, each device had these two.
_OLD_MSPROF_OUTPUTS = ("summary", "timeline")
_RAW_DATA = (FRAMEWORK, "logs", "log", "host", "data", "sqlite", "mindstudio_profiler_log")


def is_msprof(folder: Path) -> bool:
    return folder.name.startswith("PROF_")


def is_device(folder: Path) -> bool:
    return bool(_DEVICE.fullmatch(folder.name))


def device_numbers(path: Path) -> set[int]:
    """Those in the names of msprof's folders."""
    folders = list(path.iterdir()) if is_msprof(path) and path.is_dir() else [path]
    return {int(folder.name.removeprefix("device_")) for folder in folders if is_device(folder)}


def is_worker(folder: Path) -> bool:
    """Whether torch_npu made the folder for one process, whatever it is called now."""
    return (
        folder.name.endswith("_ascend_pt")
        or (folder / FRAMEWORK).is_dir()
        or any(folder.glob("profiler_info*.json"))
    )


def is_output(folder: Path) -> bool:
    if folder.name in _OLD_MSPROF_OUTPUTS:
        return is_device(folder.parent)
    if folder.name == "analyze":
        return is_msprof(folder.parent)
    return folder.name.lower() in (OUTPUT.lower(), MSPROF_OUTPUT)


def is_raw_data(folder: Path) -> bool:
    """Thousands of binary files that only the vendor's tools can read."""
    parent = folder.parent
    return folder.name in _RAW_DATA and (is_msprof(parent) or is_device(parent) or is_worker(parent))


def home_of(folder: Path) -> Path:
    """The folder that stands for the process whose files are in `folder`."""
    parent = folder.parent
    belongs = is_output(folder) and (is_msprof(parent) or is_device(parent) or is_worker(parent))
    return parent if belongs else folder


def worker_around(folder: Path) -> Path | None:
    """The worker's folder that `folder` is, or is the output of."""
    while not is_worker(folder):
        if not (is_output(folder) or is_msprof(folder) or is_device(folder)):
            return None
        folder = folder.parent
    return folder
