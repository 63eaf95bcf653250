"""The failures that users are meant to read."""

import errno

from viewer.support.i18n import _
from viewer.support.prose import labelled
from viewer.support.text import readable

# What Python says of a thread's stack, the loader of a library, and Arrow of its own threads.
_SIGNS_OF_NO_MEMORY = ("can't start new thread", "failed to map segment", "Failed to launch worker thread")


class ViewerError(Exception):
    """Names what failed (a file, a server or a stage), why, and what to do. All three are plain text."""

    def __init__(self, subject: object, cause: str, remedy: str) -> None:
        self.subject, self.cause, self.remedy = readable(subject), readable(cause), readable(remedy)
        super().__init__(self.subject, self.cause, self.remedy)

    def __str__(self) -> str:
        return f"{labelled(self.subject, self.cause)}\n{self.remedy}"


def out_of_memory(error: BaseException) -> ViewerError | None:
    """The message for any of the ways in which a lack of memory shows; None for another failure."""
    if (
        isinstance(error, MemoryError)
        or (isinstance(error, OSError) and error.errno == errno.ENOMEM)
        or (not isinstance(error, ViewerError) and any(sign in str(error) for sign in _SIGNS_OF_NO_MEMORY))
        or (isinstance(error, ImportError) and error.__cause__ and out_of_memory(error.__cause__))
    ):
        return ViewerError(
            _("Out of memory"),
            _("The machine, or a limit set on this program, has too little memory for this work."),
            _("Close other programs or raise the limit, open one rank by itself, or profile a shorter time."),
        )
    return None


class Cancelled(Exception):
    """The user stopped a long piece of work."""
