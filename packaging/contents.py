"""What goes into the standalone app, and what stays out. `hooks/` decides for Qt's plugins and Arrow."""

from fnmatch import fnmatch
from pathlib import Path

from layout import ROOT

from viewer.support.i18n import LANGUAGES

Entry = tuple[str, str, str]  # PyInstaller's: name in the app, source, kind

UNUSED_MODULES = [
    *("torch", "torch_npu"),
    "pandas",  # for the Python interface alone
    *("PIL", "PyInstaller", "pytest", "_pytest", "setuptools", "pkg_resources"),  # build tools
    *("tkinter", "readline", "curses", "pydoc_data"),
    *(f"PySide6.Qt{name}" for name in ("Network", "Test", "DBus", "UiTools", "PrintSupport")),
    *(f"pyarrow.{name}" for name in ("flight", "fs", "dataset", "parquet", "orc", "substrait", "tests")),
]

# Every other system library comes from the user's desktop, whose drivers and fonts need its own versions.
LINUX_LIBRARIES = [
    *(f"lib{name}.so*" for name in ("ssl", "crypto", "sqlite3", "ffi", "bz2", "lzma", "z", "zstd", "uuid")),
    *("libexpat.so*", "libmpdec.so*"),
    # Qt needs these, and desktops often lack them. The two xkbcommon libraries must be of one version.
    *(f"libxcb-{name}.so*" for name in ("cursor", "icccm", "image", "keysyms", "render-util", "util")),
    *("libxcb-shape.so*", "libxcb-xkb.so*", "libxkbcommon*"),
]

MACOS_PROPERTIES = {
    "NSHighResolutionCapable": True,
    "LSBackgroundOnly": False,
    "CFBundleLocalizations": ["en", "zh-Hans"],  # or the system's file dialogs stay in English
    "NSLocalNetworkUsageDescription": "To capture profiles from the servers that you name.",
    "CFBundleDocumentTypes": [
        {
            "CFBundleTypeName": "Profile",
            "CFBundleTypeRole": "Viewer",
            "LSHandlerRank": "Alternate",
            "LSItemContentTypes": ["public.folder", "public.json", "public.archive", "public.data"],
        }
    ],
}

_UNUSED_FILES = ("*/opengl32sw.dll", "pyqtgraph/icons/peegee/*", "*.dist-info/direct_url.json")


def own_modules() -> list[str]:
    """All of them, because commands and views are imported by name."""
    paths = (path.relative_to(ROOT).with_suffix("") for path in sorted((ROOT / "viewer").rglob("*.py")))
    return [".".join(path.parts).removesuffix(".__init__") for path in paths if path.name != "__main__"]


def own_data() -> list[tuple[str, str]]:
    """The resources, and the modules that are sent to the server as source."""
    return [
        (str(ROOT / "resources"), "viewer/_resources"),
        (str(ROOT / "viewer/remote/onserver/*.py"), "viewer/remote/onserver"),
    ]


def own_binaries() -> list[tuple[str, str]]:
    """The scanner, which installing the checkout has compiled."""
    from viewer.readers.trace.compiled import LIBRARY

    return [(str(LIBRARY), LIBRARY.parent.relative_to(ROOT).as_posix())]


def without_unused(entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if _is_used(Path(entry[0]))]


def _is_used(path: Path) -> bool:
    if path.suffix == ".qm":
        return path.stem.removeprefix("qtbase_") in LANGUAGES
    return not any(fnmatch(path.as_posix(), pattern) for pattern in _UNUSED_FILES)
