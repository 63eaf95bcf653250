"""Open a capture, and get its profiles and tables. This is the public Python interface.

>>> with open_capture("rank0_ascend_pt") as capture:
...     operators = capture.table("operators")
"""

from viewer.api.capture import Capture, find_runs, open_capture
from viewer.model.arrays import Span
from viewer.present import tables
from viewer.support.errors import Cancelled, ViewerError
from viewer.support.progress import Progress

TABLES = tuple(tables.TABLES)

__all__ = ["TABLES", "Cancelled", "Capture", "Progress", "Span", "ViewerError", "find_runs", "open_capture"]
