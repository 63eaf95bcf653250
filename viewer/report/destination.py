"""Where an export may go."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from viewer.api import Capture
from viewer.support.errors import ViewerError
from viewer.support.files import STANDARD_OUTPUT
from viewer.support.i18n import _


def refuse_inside(output: Path, *captures: Capture, others: Sequence[Path] = ()) -> None:
    """`others` are further files that are being read."""
    sources = [source for capture in captures for source in capture.sources]
    read = [*others, *(capture.path for capture in captures)]
    read += [path for source in sources for path in (source.path, *source.files)]
    if any(reaches(output, path) for path in read):
        raise ViewerError(
            output, _("This lies in the capture being read."), _("Choose a file outside the capture.")
        )


def reaches(output: Path, read: Path) -> bool:
    """Whether writing `output` would change `read`: by its path, or as a hard link."""
    if output == STANDARD_OUTPUT:
        return False
    with suppress(OSError):
        if output.samefile(read):
            return True
    return Path(os.path.realpath(output)).is_relative_to(os.path.realpath(read))
