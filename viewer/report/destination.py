"""Where an export may go."""

from collections.abc import Sequence
from pathlib import Path

from viewer.api import Capture
from viewer.support.errors import ViewerError
from viewer.support.i18n import _


def refuse_inside(output: Path, *captures: Capture, others: Sequence[Path] = ()) -> None:
    """`others` are further files that are being read."""
    sources = [source for capture in captures for source in capture.sources]
    read = [*others, *(capture.path for capture in captures)]
    read += [path for source in sources for path in (source.path, *source.files)]
    if any(output.resolve().is_relative_to(path.resolve()) for path in read):
        raise ViewerError(
            output, _("This lies in the capture being read."), _("Choose a file outside the capture.")
        )
