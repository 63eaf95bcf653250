"""The release's snapshots, and the captures that they were taken from."""

import json
import shutil
import tarfile
from pathlib import Path

RELEASE = Path(__file__).parent / "5e6c1fe"


def snapshot(name):
    return json.loads((RELEASE / f"{name}.json").read_bytes())


def simulated_inputs(folder):
    """The release's simulator wrote these, so that a change to today's simulator moves no snapshot."""
    with tarfile.open(RELEASE / "simulated.tar.xz") as archive:
        for member in archive:
            (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / member.name).write_bytes(archive.extractfile(member).read())
    # Its record has every serving figure, where the simulator's leaves some out.
    shutil.copytree(next(folder.glob("eager/rank0_*")), folder / "full-record" / "rank0_ascend_pt")
    shutil.copy(RELEASE / "stored" / "capture_record.json", folder / "full-record")
    return {path.name: path for path in sorted(folder.iterdir())}


def real_inputs(captures):
    folders = [*captures.iterdir(), *(captures / "llm-rows").iterdir()]
    return {
        folder.relative_to(captures).as_posix(): folder
        for folder in sorted(folders)
        if folder.is_dir() and folder.name != "llm-rows"
    }
