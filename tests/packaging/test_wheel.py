import zipfile
from email import message_from_bytes
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

from viewer.readers.trace import compiled

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    (path,) = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(path) as archive:
        yield archive


def files_under(folder, pattern):
    return {path.relative_to(folder).as_posix() for path in folder.rglob(pattern) if path.is_file()}


def test_it_holds_every_resource_and_module_and_nothing_else(wheel):
    resources = {f"viewer/_resources/{name}" for name in files_under(ROOT / "resources", "*")}
    modules = {f"viewer/{name}" for name in files_under(ROOT / "viewer", "*.py")}
    assert "viewer/_resources/templates/report.html" in resources
    shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    scanner = {f"viewer/readers/trace/{name}" for name in ("scanner.c", "scanner.h", compiled.LIBRARY.name)}
    assert shipped == resources | modules | scanner | {"viewer/py.typed"}


def test_without_a_compiler_the_wheel_is_pure(tmp_path, monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    (path,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    assert path.endswith("py3-none-any.whl")
    with zipfile.ZipFile(path) as archive:
        assert not [name for name in archive.namelist() if name.endswith(compiled.LIBRARY.name)]


def test_every_catalogue_ships_compiled(wheel):
    names = set(wheel.namelist())
    assert {name.removesuffix(".po") + ".mo" for name in names if name.endswith(".po")} <= names


@pytest.mark.parametrize(
    ("extra", "system", "wanted"),
    [("npu", "linux", ["torch-npu"]), ("npu", "win32", []), ("npu", "darwin", []), ("", "linux", [])],
)
def test_torch_comes_only_with_the_npu_extra_on_linux(wheel, extra, system, wanted):
    (name,) = (name for name in wheel.namelist() if name.endswith(".dist-info/METADATA"))
    requirements = map(Requirement, message_from_bytes(wheel.read(name)).get_all("Requires-Dist"))
    installed = [
        each.name
        for each in requirements
        if not each.marker or each.marker.evaluate({"extra": extra, "sys_platform": system})
    ]
    assert [name for name in installed if "torch" in name] == wanted
