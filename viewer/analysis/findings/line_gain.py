"""What the recommended launch line gains as a whole, and what limits the step after it."""

from collections.abc import Sequence
from dataclasses import dataclass

from viewer.analysis.findings.finding import Finding
from viewer.analysis.findings.fixes import line_fix, steps_of
from viewer.analysis.findings.recommendation import recommend
from viewer.analysis.profile import Profile
from viewer.analysis.replay import wording
from viewer.analysis.replay.path import Limit, limit_after
from viewer.analysis.replay.prediction import Prediction, Replay
from viewer.model.arrays import Span
from viewer.support.i18n import _
from viewer.support.prose import join_sentences


@dataclass(frozen=True)
class LineGain:
    replay: Replay
    prediction: Prediction
    limit: Limit | None
    not_modelled: tuple[str, ...]  # the names of the line's other edits

    @property
    def text(self) -> str:
        gain = wording.gain_sentences(_("The new launch line"), self.prediction, self.replay)
        return join_sentences([gain, self.left_out, wording.limit_sentence(self.limit)])

    @property
    def left_out(self) -> str:
        if not self.not_modelled or not self.prediction.leading.narrow:
            return ""
        counted = _(", ").join(map(wording.edit_name, self.prediction.edits))
        return _("Its other changes cannot be replayed, so only this is counted: {changes}.").format(
            changes=counted
        )


def predict_line(profile: Profile, findings: Sequence[Finding], span: Span | None = None) -> LineGain | None:
    """None if no edit of the line can be replayed."""
    fixes = {edit: line_fix(profile, edit) for edit in recommend(profile, findings).edits}
    leading = next((finding for finding in findings if any(map(fixes.get, finding.edits))), None)
    if leading is None:
        return None
    replay = Replay(profile, steps_of(profile, leading, span))
    if (prediction := replay.predict(dict.fromkeys(filter(None, fixes.values())))) is None:
        return None
    others = tuple(edit.name for edit, fix in fixes.items() if fix is None)
    return LineGain(replay, prediction, limit_after(replay, prediction), others)
