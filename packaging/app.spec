# PyInstaller's recipe for the standalone app. `build_app.py` runs it.

import sys
from pathlib import Path

sys.path.insert(0, SPECPATH)

import contents
from icon import draw_icon
from layout import COMMAND, DISTRIBUTION, HERE, NOTICES, ROOT, TITLE
from notices import write_notices

from viewer import __version__

analysis = Analysis(
    [str(HERE / "entry.py")],
    pathex=[str(ROOT)],
    hookspath=[str(HERE / "hooks")],
    hiddenimports=contents.own_modules(),
    binaries=contents.own_binaries(),
    datas=contents.own_data(),
    excludes=contents.UNUSED_MODULES,
)
if sys.platform == "linux":
    analysis.exclude_system_libraries(contents.LINUX_LIBRARIES)
    # This hook loads Qt at every start, which fails on a server without GLib. linux/qt.conf does its job.
    analysis.scripts = [script for script in analysis.scripts if script[0] != "pyi_rth_pyside6"]
analysis.binaries = contents.without_unused(analysis.binaries)
analysis.datas = contents.without_unused(analysis.datas)

notices = Path(workpath, NOTICES)
write_notices(notices, analysis.binaries, [*analysis.pure, *analysis.datas])
analysis.datas.append((NOTICES, str(notices), "DATA"))

icon = None if sys.platform == "linux" else str(draw_icon(Path(workpath, "icon.png"), 1024))
code = PYZ(analysis.pure)


def program(name, console):
    return EXE(code, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon, upx=False)


programs = [program(COMMAND, console=sys.platform != "darwin")]
if sys.platform == "win32":
    programs.append(program(TITLE, console=False))
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name=DISTRIBUTION, upx=False)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name=f"{TITLE}.app",
        icon=icon,
        version=__version__,
        bundle_identifier=f"org.{DISTRIBUTION}.app",
        info_plist=contents.MACOS_PROPERTIES,
    )
