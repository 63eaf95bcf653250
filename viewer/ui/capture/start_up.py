"""What the window says about captures as it starts."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from viewer.store.pending import pending_captures


def warn_of_profiling(window: QWidget, on_captured: Callable[[Path], object]) -> None:
    """Offer the stop if an earlier run may have left a profiler on."""
    if any(pending.may_be_profiling for pending in pending_captures()):
        from viewer.ui.capture.pending_dialog import PendingDialog

        dialog = PendingDialog(window)
        dialog.captured.connect(on_captured)
        dialog.show()
