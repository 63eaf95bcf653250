"""Replaces the stock hook, which takes all of Arrow: Flight, cloud storage, headers and tests."""

import sys

from PyInstaller.utils.hooks import collect_delvewheel_libs_directory

# What its compiled modules import, which PyInstaller cannot see.
hiddenimports = [
    "pyarrow._compute_docstrings",
    "pyarrow.compute",
    "pyarrow.vendored.docscrape",
    "pyarrow.vendored.version",
]

if sys.platform == "win32":
    datas, binaries = collect_delvewheel_libs_directory("pyarrow")  # its copy of the C++ runtime
