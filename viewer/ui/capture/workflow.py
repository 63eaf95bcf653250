"""Runs a workflow of `viewer.remote` in a job, and brings its news and questions to the UI thread."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from viewer.model.record import MetricsSample
from viewer.model.sweep import Sweep
from viewer.remote.observer import Arrival, Observer, Secret, SecretRequest, Stage
from viewer.support.errors import Cancelled, ViewerError
from viewer.support.progress import Progress
from viewer.ui.runtime.jobs import Job

_POLL_MS = 40

Work = Callable[[Observer, Progress], object]


@dataclass(frozen=True)
class HostKeyRequest:
    host: str
    algorithm: str
    fingerprint: str


@dataclass(frozen=True)
class StopRequest:
    server: str


@dataclass(frozen=True)
class LoadRequest:
    plan: list[tuple[str, str]]


Request = HostKeyRequest | SecretRequest | StopRequest | LoadRequest


@dataclass(frozen=True)
class Question:
    request: Request
    answer: Future[Any]  # None is a refusal


@dataclass(frozen=True)
class Outcome:
    """Neither a result nor an error means that a cancel ended the work."""

    result: Any = None
    error: ViewerError | None = None
    cancelled: bool = False  # it was asked for, even if too late


class Workflow(QObject):
    """Unlike a bare job, it still answers after a cancel: only then is the server known to be left alone."""

    stage_entered = Signal(object)
    progressed = Signal(str, object)
    warned = Signal(str)
    sampled = Signal(object)
    swept = Signal(object)  # a Sweep, as it stands
    arrived = Signal(object)  # an Arrival
    asked = Signal(object)  # a Question
    withdrawn = Signal()  # its question, if it has one open, needs no answer now

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._job = Job(self)
        self._relay = _Relay()
        self._poll = QTimer(self, interval=_POLL_MS)
        self._poll.timeout.connect(self._pass_on_news)
        self._job.progressed.connect(self._pass_on_progress)

    @property
    def busy(self) -> bool:
        return self._job.busy

    @property
    def cancelling(self) -> bool:
        return self.busy and self._relay.cancelled

    def start(self, work: Work, on_outcome: Callable[[Outcome], object]) -> None:
        """`work` runs on another thread, and must not touch Qt."""
        self._relay = _Relay()
        self._poll.start()
        self._job.start(
            partial(self._relay.run, work),
            partial(self._end, on_outcome),
            partial(self._end, on_outcome, None),
        )

    def cancel(self) -> None:
        if self.busy and not self._relay.cancelled:
            self._relay.cancel()
            self.withdrawn.emit()

    def _end(
        self, on_outcome: Callable[[Outcome], object], result: object, error: ViewerError | None = None
    ) -> None:
        self._poll.stop()
        self._pass_on_news()
        on_outcome(Outcome(result, error, self._relay.cancelled))

    def _pass_on_progress(self, text: str, fraction: float | None) -> None:
        self._pass_on_news()  # the stage that the text belongs to comes first
        self.progressed.emit(text, fraction)

    def _pass_on_news(self) -> None:
        signals = {
            Stage: self.stage_entered,
            str: self.warned,
            MetricsSample: self.sampled,
            Sweep: self.swept,
            Arrival: self.arrived,
        }
        while not self._relay.news.empty():
            item = self._relay.news.get()
            if not isinstance(item, Question):
                signals[type(item)].emit(item)
            elif not self._relay.cancelled:
                self.asked.emit(item)


class _Relay(Observer):
    """Holds no Qt object, since the workflow's threads may be the last to let go of it."""

    def __init__(self) -> None:
        self.news: SimpleQueue[Stage | str | MetricsSample | Sweep | Arrival | Question] = SimpleQueue()
        self.cancelled = False
        self._progress = Progress()

    def run(self, work: Work, progress: Progress) -> object:
        self._progress = progress
        try:
            return None if self.cancelled else work(self, progress)
        except Cancelled:
            return None

    def cancel(self) -> None:
        self.cancelled = True
        self._progress.cancel()

    def on_stage(self, stage: Stage) -> None:
        self.news.put(stage)

    def on_warning(self, text: str) -> None:
        self.news.put(text)

    def on_metrics(self, sample: MetricsSample) -> None:
        self.news.put(sample)

    def on_sweep(self, sweep: Sweep) -> None:
        self.news.put(sweep)

    def on_arrival(self, arrival: Arrival) -> None:
        self.news.put(arrival)

    def confirm_load(self, plan: list[tuple[str, str]]) -> bool:
        return bool(self._ask(LoadRequest(plan)))

    def confirm_host_key(self, host: str, algorithm: str, fingerprint: str) -> bool:
        return bool(self._ask(HostKeyRequest(host, algorithm, fingerprint)))

    def ask_secret(self, request: SecretRequest) -> Secret | None:
        answer = self._ask(request)
        return answer if isinstance(answer, Secret) else None

    def confirm_stop(self, server: str) -> bool:
        return bool(self._ask(StopRequest(server)))

    def _ask(self, request: Request) -> object:
        question = Question(request, Future())
        if not self._progress.cancelled:
            self.news.put(question)
        while not self._progress.cancelled:
            if wait([question.answer], _POLL_MS / 1000).done:
                return question.answer.result()
        return None
