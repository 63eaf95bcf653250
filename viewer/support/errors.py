"""The failures that users are meant to read."""

from viewer.support.prose import labelled


class ViewerError(Exception):
    """Names what failed (a file, a server or a stage), why, and what to do. All three are plain text."""

    def __init__(self, subject: object, cause: str, remedy: str) -> None:
        super().__init__(str(subject), cause, remedy)
        self.subject = str(subject)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{labelled(self.subject, self.cause)}\n{self.remedy}"


class Cancelled(Exception):
    """The user stopped a long piece of work."""
