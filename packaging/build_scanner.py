"""Hatch's hook that compiles the trace scanner into a wheel, or into the checkout for an editable install."""

import os
import shutil
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FOLDER = "viewer/readers/trace"
LIBRARY = "scanner.dll" if os.name == "nt" else "libscanner.so.1"


def compile_scanner(root: Path, into: Path) -> Path:
    """A plain shared library, by the compiler that Python's own extensions would get."""
    from setuptools._distutils import ccompiler, sysconfig

    compiler = ccompiler.new_compiler()
    sysconfig.customize_compiler(compiler)
    options = ["/std:c11"] if compiler.compiler_type == "msvc" else ["-std=c11", "-O3", "-g0"]
    objects = compiler.compile([str(root / FOLDER / "scanner.c")], str(into), extra_postargs=options)
    compiler.link_shared_object(objects, str(into / LIBRARY))
    return into / LIBRARY


class ScannerHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = Path(tempfile.mkdtemp())
        try:
            library = compile_scanner(Path(self.root), self._scratch)
        except Exception as error:  # each platform fails in its own way, and none may stop the install
            self.app.display_warning(
                f"The scanner was not compiled, so large traces open more slowly: {error}"
            )
            return
        if version == "editable":
            in_place = Path(self.root, FOLDER, LIBRARY)
            in_place.unlink(missing_ok=True)  # a running program may have it mapped
            shutil.copy(library, in_place)
            return
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
        build_data["force_include"][str(library)] = f"{FOLDER}/{LIBRARY}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self._scratch)
