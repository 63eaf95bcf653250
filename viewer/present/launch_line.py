"""The new launch line, as every surface shows it."""

from dataclasses import dataclass
from typing import Any

from viewer.analysis.findings import Finding, costliest_first
from viewer.analysis.findings.recommendation import Recommendation, recommend
from viewer.analysis.launch_line import recorded_line
from viewer.analysis.verdict import Diagnosis
from viewer.releases.conflicts import newer_release_note
from viewer.releases.edits import Edit
from viewer.releases.shell import Change, Piece
from viewer.support.i18n import _


@dataclass(frozen=True)
class NewLine:
    """Without a `text` there is nothing to run: the line is not known, or the advice does not change it."""

    text: str
    pieces: list[Piece]  # those of `text`
    dropped: list[str]  # what the user's line had in their place, or besides
    notes: list[str]
    gain: str
    edits: tuple[Edit, ...]
    is_wanted: bool  # the line is not known, and the advice would change it

    @property
    def differences(self) -> list[str]:
        added = [f"+ {piece.text}" for piece in self.pieces if piece.change is Change.ADDED]
        return [*(f"- {text}" for text in self.dropped), *added]

    def holds(self, finding: Finding) -> bool:
        return bool(self.text and finding.edits) and set(finding.edits) <= set(self.edits)


def new_line(diagnosis: Diagnosis) -> NewLine:
    scene, findings = diagnosis.verdict.scene, _findings(diagnosis)
    profile = diagnosis.profiles[scene]
    advised = recommend(profile, findings) if profile.is_vllm else Recommendation((), (), ())
    changes = bool(advised.changes)
    newer = newer_release_note(recorded_line(profile).release)
    gain = diagnosis.line_gain if changes else None
    return NewLine(
        text=(advised.line or "") if changes else "",
        pieces=[piece for piece in advised.pieces if piece.change is not Change.REMOVED],
        dropped=[piece.text for piece in advised.pieces if piece.change is Change.REMOVED],
        notes=list(advised.notes) if changes else [*filter(None, [newer])],
        gain=gain.text if gain else "",
        edits=advised.edits,
        is_wanted=advised.line is None and bool(advised.edits),
    )


def launch_json(diagnosis: Diagnosis) -> dict[str, Any]:
    advised = recommend(diagnosis.profiles[diagnosis.verdict.scene], _findings(diagnosis))
    changes = {
        str(change): [piece.text for piece in advised.changes if piece.change is change]
        for change in (Change.ADDED, Change.REMOVED)
    }
    return {
        "launch_line": advised.line,
        "launch_changes": changes if advised.line else None,
        "launch_notes": list(advised.notes),
    }


def how_to_give_the_line() -> str:
    return _(
        "The launch line was not recorded. Give it with --launch-line to get it back with this advice "
        "applied."
    )


def _findings(diagnosis: Diagnosis) -> list[Finding]:
    return costliest_first([*diagnosis.across_ranks, *diagnosis.findings(diagnosis.verdict.scene)])
