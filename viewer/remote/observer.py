"""How a workflow talks to whoever runs it: the window or the command line."""

import threading
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from viewer.model.record import MetricsSample
from viewer.model.sweep import Sweep
from viewer.releases.pasting import GivenLaunch
from viewer.store.secrets import SecretKind
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_, _


class Stage(Enum):
    """In order. A workflow leaves out those that it does not need."""

    CHECK = N_("Check the server")
    WARM_UP = N_("Warm up")
    SWEEP = N_("Run the levels")
    BASELINE = N_("Run the load unprofiled")
    READY = N_("Wait for Start")
    START = N_("Start profiling")
    PROFILE = N_("Profile")
    STOP = N_("Stop profiling")
    FIND = N_("Find the output")
    UPLOAD = N_("Send the raw capture")
    ANALYSE = N_("Analyse")
    PULL = N_("Pull the files")
    OPEN = N_("Open the capture")

    @property
    def title(self) -> str:
        return _(self.value)


class StageError(ViewerError):
    """A failure that names its stage. With a `pending_id`, something is left to stop or to collect."""

    def __init__(self, stage: Stage, error: ViewerError) -> None:
        subject = _("{stage} ({subject})").format(stage=stage.title, subject=error.subject)
        super().__init__(subject, error.cause, error.remedy)
        self.stage = stage
        self.pending_id: str | None = None


_PROMPTS = {
    SecretKind.API_KEY: N_("API key for {subject}"),
    SecretKind.PASSWORD: N_("Password for {subject}"),
    SecretKind.PASSPHRASE: N_("Passphrase for {subject}"),
    SecretKind.CODE: N_("The SSH server asks: {subject}"),
}


@dataclass(frozen=True)
class SecretRequest:
    kind: SecretKind
    subject: str
    retry: bool = False  # the last answer was refused

    @property
    def prompt(self) -> str:
        return _(_PROMPTS[self.kind]).format(subject=self.subject)


@dataclass(frozen=True, repr=False)
class Secret:
    value: str
    remember: bool = False  # in the system keyring, once it has worked


@dataclass(frozen=True)
class Arrival:
    """More of a capture has come, and it opens as it stands."""

    path: Path
    text: str  # what came
    verdict: str = ""  # the provisional one, once every rank's tables are in
    outlook: str = ""  # the rate and the time left, for whoever shows no progress of their own


class Observer:
    """Override what you need. Questions block the thread that runs the workflow; the default answer is no."""

    def on_stage(self, stage: Stage) -> None:
        pass

    def on_warning(self, text: str) -> None:
        pass

    def on_metrics(self, sample: MetricsSample) -> None:
        """About twice a second while load runs, from a thread of its own."""

    def on_arrival(self, arrival: Arrival) -> None:
        """While the pull goes on. What comes last is told by the workflow's result."""

    def on_sweep(self, sweep: Sweep) -> None:
        """As it stands after each level, and after each of its captures."""

    def confirm_load(self, plan: list[tuple[str, str]]) -> bool:
        """What a sweep is about to send, as labelled texts. Whoever does not listen has agreed."""
        return True

    def confirm_host_key(self, host: str, algorithm: str, fingerprint: str) -> bool:
        return False

    def given_api_key(self) -> Secret | None:
        """A key to send without waiting for the server to ask."""
        return None

    def given_launch(self) -> GivenLaunch:
        """How the first server was started, for one whose process cannot be read."""
        return GivenLaunch()

    def ask_secret(self, request: SecretRequest) -> Secret | None:
        return None

    def confirm_stop(self, server: str) -> bool:
        """A start of ours may have left profiling on there. Send the stop?"""
        return False


class Controls:
    """Buttons that any thread may press during a capture. Cancel is `Progress.cancel`."""

    def __init__(self) -> None:
        self.start = threading.Event()  # begins a manual profile
        self.stop = threading.Event()  # ends any profile early, and collects it
        self.collect_later = threading.Event()  # gives up waiting for the stop's answer
