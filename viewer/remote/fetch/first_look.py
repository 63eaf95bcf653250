"""What the tables of all ranks say, before any trace has come."""

from dataclasses import dataclass
from pathlib import Path

from viewer import api
from viewer.analysis.verdict import Diagnosis
from viewer.present.overview import verdict_text
from viewer.remote.context import Context
from viewer.support.errors import ViewerError
from viewer.support.i18n import _


@dataclass(frozen=True)
class FirstLook:
    verdict: str = ""
    scene: Path | None = None  # the folder of the rank whose trace holds the evidence
    simulated: bool = False


def first_look(folder: Path, context: Context) -> FirstLook:
    """Tables that cannot be read give none, and the traces may still be sound."""
    try:
        with api.open_capture(folder, context.progress) as capture:
            profiles = capture.load_all(context.progress)
    except ViewerError:
        return FirstLook()
    context.progress.report(_("Working out the findings"))
    diagnosis = Diagnosis(profiles)
    label = profiles[diagnosis.verdict.scene].label
    scene = next(source.path for source in capture.sources if source.label == label)
    return FirstLook(verdict_text(diagnosis), scene, any(profile.simulated for profile in profiles))
