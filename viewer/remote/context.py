"""What every step of a workflow shares: the observer, progress and the warnings so far."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from viewer.remote.observer import Observer, Secret, SecretRequest, Stage, StageError
from viewer.store.secrets import SecretKind, get_secret, set_secret, without_secrets
from viewer.support.errors import Cancelled, ViewerError
from viewer.support.i18n import _
from viewer.support.progress import Progress

_TRIES = 3


class Context:
    def __init__(self, observer: Observer | None, progress: Progress | None) -> None:
        self.observer = observer or Observer()
        self.progress = progress or Progress()
        self.warnings: list[str] = []
        self._excuses: set[str] = set()

    @contextmanager
    def stage(self, stage: Stage) -> Iterator[None]:
        self.observer.on_stage(stage)
        with suppress(Cancelled):
            self.progress.report(stage.title)
        with self.naming(stage):
            yield

    @contextmanager
    def naming(self, stage: Stage) -> Iterator[None]:
        """Put a stage's name on failures."""
        try:
            yield
        except StageError:
            raise
        except ViewerError as error:
            raise StageError(stage, error) from error

    def hold_on(self, text: str) -> None:
        """Report work that must go on even when cancelled. Progress is silent by then, so it is a warning."""
        try:
            self.progress.report(text)
        except Cancelled:
            if text not in self._excuses:
                self._excuses.add(text)
                self.observer.on_warning(text)

    def warn(self, text: str, aside: str = "") -> None:
        """`aside` is shown but not kept, for another program's output, in which we cannot spot secrets."""
        text = without_secrets(text)
        if text not in self.warnings:
            self.warnings.append(text)
            self.observer.on_warning(f"{text} {without_secrets(aside)}".strip())

    def warn_of(self, error: ViewerError) -> None:
        self.warn(f"{error.subject}: {error.cause} {error.remedy}")

    def secrets_to_try(self, kind: SecretKind, subject: str, *, ask: bool = True) -> Iterator[Secret]:
        """The stored secret, then the user's answers, until one works or the user gives up."""
        stored = get_secret(kind, subject)
        if stored is not None:
            yield Secret(stored)
        for attempt in range(_TRIES if ask else 0):
            answer = self.observer.ask_secret(SecretRequest(kind, subject, attempt > 0 or stored is not None))
            if answer is None:
                return
            yield answer

    def keep_secret(self, kind: SecretKind, subject: str, secret: Secret) -> None:
        if not set_secret(kind, subject, secret.value, remember=secret.remember) and secret.remember:
            self.warn(_("There is no system keyring, so the secret is kept only until the program ends."))
