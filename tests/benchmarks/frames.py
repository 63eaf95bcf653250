"""Times the timeline on a capture: opening it, frames of panning and zooming, search and range totals.

    python -m tests.benchmarks.frames PATH [--cpu-time]

A frame runs from the input event until Qt has painted the window. Nothing uses a GPU.
"""

import gc
import json
import os
import random
import sys
import time
from pathlib import Path

import numpy as np

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from viewer import api
from viewer.model.arrays import Span
from viewer.ui.runtime.jobs import jobs_running
from viewer.ui.views.document import Document
from viewer.ui.views.timeline.menus import expand_all
from viewer.ui.views.timeline.view import TimelineView
from viewer.ui.widgets.theme import apply_theme

SIZE = (1600, 900)
NARROWEST_NS = 100


def measure_frames(path: Path, cpu_time: bool = False) -> dict:
    """Times are milliseconds. On a busy machine, `cpu_time` leaves out the wait for a core."""
    clock = time.thread_time if cpu_time else time.perf_counter
    application = QApplication.instance() or QApplication([])
    apply_theme("light")
    capture = api.open_capture(path)
    document = Document(capture, capture.load())
    interval = sys.getswitchinterval()
    gc.disable()  # both as in the application
    sys.setswitchinterval(0.0002)
    try:
        began = clock()
        view = TimelineView(document)
        view.resize(*SIZE)
        view.show()
        stall = max(clock() - began, _settle(application, clock))
        result = {"slices": len(document.profile.rank.slices), "open_stall_ms": _ms(stall)}
        expand_all(view.scene)
        result |= _frames(application, view, clock)
        result |= _queries(application, view, time.process_time if cpu_time else clock)
        view.close()
        view.deleteLater()
        application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    finally:
        gc.enable()
        sys.setswitchinterval(interval)
        document.close()
    return result


def _frames(application, view, clock) -> dict:
    """On each screenful of lanes, from the whole capture down to nanoseconds and back, panning on the way."""
    scene, generator, frames = view.scene, random.Random(1), []
    starts = view.document.profile.rank.slices.start

    def frame(receiver, *events):
        shown, began = scene.viewport.span, clock()
        for event in events:
            application.sendEvent(receiver, event)
        application.processEvents()
        if scene.viewport.span != shown:
            frames.append((clock() - began, shown.length))

    def zoom_and_pan(notches, target):
        x = min(max(scene.scale.x_of(target), scene.scale.left), scene.scale.right)
        frame(view.canvas.viewport(), _wheel(x, notches))
        for key in (Qt.Key.Key_D, Qt.Key.Key_A):
            frame(view.canvas, *_key(key))

    page = scene.height - scene.scrolling_top
    screens = np.unique(
        np.linspace(0, scene.scroll_limit, min(scene.scroll_limit // page + 2, 8)).astype(int)
    )
    for scroll in screens.tolist():
        scene.scroll_to(scroll)
        target = int(starts[generator.randrange(len(starts))])
        while scene.viewport.span.length > NARROWEST_NS:
            zoom_and_pan(1, target)
        while scene.viewport.span != scene.viewport.limits:
            zoom_and_pan(-2, target)
    seconds, lengths = np.array(frames).T
    decades = np.log10(lengths).astype(int)
    return {
        "frames": len(frames),
        "frame_p50_ms": _ms(np.percentile(seconds, 50)),
        "frame_p95_ms": _ms(np.percentile(seconds, 95)),
        "frame_max_ms": _ms(seconds.max()),
        "frame_p95_ms_by_scale": {
            f"1e{decade} ns": _ms(np.percentile(seconds[decades == decade], 95))
            for decade in np.unique(decades)
        },
    }


def _queries(application, view, clock) -> dict:
    """Until the answer is on screen. "e" matches most slices, which is the worst case."""

    def timed(action):
        began = clock()
        action()
        _settle(application, clock)
        return clock() - began

    view.activateWindow()
    application.processEvents()
    searches, preparing = [], timed(view.search.box.setFocus)
    for text in ("e", "MatMul|Attention", "1024", "step 12"):
        view.search.box.setText(text)
        searches += [timed(view.search.search), timed(lambda: view.search.move_on(1))]
    view.search.box.clear()
    limits = view.scene.viewport.limits
    most = Span(limits.start + limits.length // 20, limits.end - limits.length // 20)
    lanes = view.scene.tracks_between(0, view.scene.height)
    return {
        "search_index_ms": _ms(preparing),
        "search_ms": _ms(max(searches)),
        "range_ms": _ms(timed(lambda: view.document.set_range(most))),
        "range_of_lanes_ms": _ms(timed(lambda: view.scene.set_range(most, lanes))),
    }


def _settle(application, clock) -> float:
    """Wait for background work, and return the longest that the window did not answer."""
    longest, busy = 0.0, True
    while busy:
        busy, began = jobs_running(), clock()
        time.sleep(0.001)
        application.processEvents()
        longest = max(longest, clock() - began)
    return longest


def _wheel(x, notches):
    point, control = QPointF(x, 300), Qt.KeyboardModifier.ControlModifier
    angle, phase = QPoint(0, 120 * notches), Qt.ScrollPhase.NoScrollPhase
    return QWheelEvent(point, point, QPoint(), angle, Qt.MouseButton.NoButton, control, phase, False)


def _key(key):
    kinds = (QEvent.Type.KeyPress, QEvent.Type.KeyRelease)
    return [QKeyEvent(kind, key, Qt.KeyboardModifier.NoModifier) for kind in kinds]


def _ms(seconds) -> float:
    return round(float(seconds) * 1000, 1)


if __name__ == "__main__":
    print(json.dumps(measure_frames(Path(sys.argv[1]), "--cpu-time" in sys.argv), indent=1))
