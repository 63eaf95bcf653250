"""Late imports, in a process that has not yet made them."""

import json
import os
import subprocess
import sys

PROGRAM = """
import builtins, json, os, sys, threading
from pathlib import Path

import shiboken6

build_class, threads = builtins.__build_class__, {}

def watched(*arguments, **options):
    made = build_class(*arguments, **options)
    if isinstance(made, type) and issubclass(made, shiboken6.Shiboken.Object):
        threads[made.__name__] = threading.current_thread().name
    return made

builtins.__build_class__ = watched
libraries = {}

def audit(event, arguments):
    if event == "import":
        libraries.setdefault(arguments[0], threading.current_thread().name)

sys.addaudithook(audit)

from tests.benchmarks.window import MainWindow, Preferences, _start_qt, settle

window = MainWindow(Preferences(_start_qt(sys.exit), stored=False))
window.show()
window.open_path(Path(sys.argv[1]))
settle()
for command in ("capture", "pull", "copy_markdown"):
    window.menus.commands[command].trigger()
    settle()
print(json.dumps([threads, libraries]), flush=True)
os._exit(0)
"""


def test_qt_classes_are_defined_on_the_ui_thread_and_libraries_imported_off_it(small_capture, pytestconfig):
    output = subprocess.check_output(
        [sys.executable, "-c", PROGRAM, small_capture],
        cwd=pytestconfig.rootpath,
        env=os.environ | {"QT_QPA_PLATFORM": "offscreen"},
    )
    threads, libraries = json.loads(output)
    assert {"PlotWidget", "TimelineView", "CaptureDialog", "PullDialog"} <= threads.keys()
    assert set(threads.values()) == {"MainThread"}
    assert {libraries[name] for name in ("pyarrow", "keyring", "jinja2")} == {"job"}
    assert "pandas" not in libraries
