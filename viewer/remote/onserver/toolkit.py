"""The Python and the CANN environment in which `analyse()` can run."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from viewer.remote.onserver.processes import (
    PROC,
    arguments_of,
    environment_of,
    is_python,
    link_target,
    parse_environment,
    working_folder,
)

_ASCEND = Path("/usr/local/Ascend")

# Importing torch_npu takes many seconds and loads the driver, so it is only looked up.
_PROBE = """
import json, importlib.metadata as metadata, importlib.util as util
versions = {}
for name in ("vllm", "vllm_ascend", "torch_npu"):
    for spelling in (name, name.replace("_", "-")):
        try:
            versions[name] = metadata.version(spelling)
        except Exception:
            pass
print("\\n" + json.dumps({"versions": versions, "torch_npu": util.find_spec("torch_npu") is not None}))
"""


class Surroundings:
    """The serving process's user, folder and environment, or our own where there is none to copy."""

    def __init__(self, pid: int | None) -> None:
        self.pid = self.owner = self.folder = None
        environment = None
        with suppress(OSError):
            if pid and is_python(arguments_of(pid)):
                self.pid, self.owner = pid, (PROC / str(pid)).stat()
                self.folder, environment = working_folder(pid), environment_of(pid)
        if not (self.folder and os.access(self.folder, os.X_OK)):
            self.folder = None
        self.environment = environment or dict(os.environ)
        if not self.which("msprof"):
            self._source_cann()

    def which(self, program: str) -> str | None:
        return shutil.which(program, path=self.environment.get("PATH"))

    def run(self, command: list[str], **options: Any) -> subprocess.CompletedProcess[bytes]:
        # Root must not run another user's programs as root, nor leave files that this user cannot remove.
        if self.owner and self.owner.st_uid != 0 and os.geteuid() == 0:
            options["preexec_fn"] = self._become_owner
        return subprocess.run(
            command, env=self.environment, cwd=self.folder, stdin=subprocess.DEVNULL, timeout=60, **options
        )

    def output(self, command: list[str]) -> bytes:
        with suppress(OSError, subprocess.SubprocessError):
            done = self.run(command, capture_output=True)
            if done.returncode == 0:
                return done.stdout
        return b""

    def pythons(self) -> list[str]:
        found: list[str | None] = []
        if self.pid:
            # /proc/PID/exe resolves links, and so would leave a virtual environment.
            program = arguments_of(self.pid)[0]
            if Path(program).name.startswith("python"):
                found.append(
                    str(Path(self.folder or "/", program)) if "/" in program else self.which(program)
                )
            found.append(link_target(PROC / str(self.pid) / "exe"))
        else:
            found.append(None if getattr(sys, "frozen", False) else sys.executable)
            found.append(self.which("python3"))
            found.extend(map(str, Path("/usr/local").glob("python3*/bin/python3")))
        return list(dict.fromkeys(filter(None, found)))

    def _become_owner(self) -> None:
        assert self.owner
        os.setgroups([])
        os.setgid(self.owner.st_gid)
        os.setuid(self.owner.st_uid)

    def _source_cann(self) -> None:
        for root in (_ASCEND, Path(self.environment.get("HOME", "/"), "Ascend")):
            for name in ("ascend-toolkit", "cann"):
                script = root / name / "set_env.sh"
                if os.access(script, os.R_OK):
                    block = self.output(["bash", "-c", '. "$1" >/dev/null; env -0', "bash", str(script)])
                    self.environment.update(parse_environment(block))
                    return


def describe_toolkit(pid: int | None, python: str) -> dict[str, Any]:
    surroundings = Surroundings(pid)
    found: dict[str, Any] = {"python": None, "torch_npu": False, "versions": {}}
    for candidate in [python] if python else surroundings.pythons():
        lines = surroundings.output([candidate, "-c", _PROBE]).splitlines()
        if lines:
            probed = {"python": candidate, **json.loads(lines[-1])}
            if probed["torch_npu"] or not found["python"]:
                found = probed
        if found["torch_npu"]:
            break
    environment = surroundings.environment
    home = Path(environment.get("ASCEND_HOME_PATH") or environment.get("ASCEND_TOOLKIT_HOME") or _ASCEND)
    found["versions"].update(_version("cann", list(home.glob("*/ascend_toolkit_install.info"))))
    found["versions"].update(_version("driver", [_ASCEND / "driver" / "version.info"]))
    smi = surroundings.which("npu-smi")
    found["npu_smi"] = surroundings.output([smi, "info"]).decode(errors="replace") if smi else None
    found["pid"] = surroundings.pid
    found["msprof"] = surroundings.which("msprof")
    return found


def _version(name: str, files: list[Path]) -> dict[str, str]:
    for path in files:
        with suppress(OSError):
            match = re.search(r"(?im)^version=(\S+)", path.read_text(errors="replace"))
            if match:
                return {name: match.group(1)}
    return {}
