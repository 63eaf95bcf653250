"""A prediction in place of a finding's bound, where its remedy can be replayed and the range is narrow."""

from collections.abc import Sequence
from dataclasses import replace

from viewer.analysis.findings.finding import Advice, Finding, Pattern, Speedup
from viewer.analysis.findings.fixes import fix_of, steps_of
from viewer.analysis.profile import Profile
from viewer.analysis.ranks.comparison import RankComparison
from viewer.analysis.replay.edits import Edit
from viewer.analysis.replay.late_rank import predict_on_time
from viewer.analysis.replay.path import limit_after
from viewer.analysis.replay.prediction import Gain, Prediction, Replay
from viewer.analysis.replay.wording import edit_name, gain_sentences, is_negligible, limit_sentence
from viewer.model.arrays import Span
from viewer.support.i18n import _
from viewer.support.prose import join_sentences


def with_gains(profile: Profile, findings: Sequence[Finding], span: Span | None = None) -> list[Finding]:
    fixes = [fix_of(profile, finding) for finding in findings]

    def with_gain(place: int, finding: Finding) -> Finding:
        if (fix := fixes[place]) is None:
            return finding
        replay = Replay(profile, steps_of(profile, finding, span))
        prediction = replay.predict([fix]) if replay.possible and fix.suits(replay.graph) else None
        predicted = _predicted(finding, edit_name(fix), prediction, replay)
        if not prediction or not is_negligible(prediction.leading):
            return predicted
        if _pays_later(replay, fixes[:place] + fixes[place + 1 :], fix):
            later = _("It pays once the other findings are cured.")
            return replace(predicted, gain=join_sentences([predicted.gain, later]))
        if finding.instead and is_negligible(prediction.profiled):
            return _without_overlap(finding, finding.instead)
        return predicted

    return [with_gain(place, finding) for place, finding in enumerate(findings)]


def _without_overlap(finding: Finding, advice: Advice) -> Finding:
    why = _("The host is slower than the device, so --async-scheduling would gain nothing yet (predicted).")
    remedy = join_sentences([advice.text, why])
    return replace(finding, remedy=remedy, command=advice.command, edits=advice.edits, instead=None)


def _pays_later(replay: Replay, fixes: Sequence[Edit | None], fix: Edit) -> bool:
    if not (others := [edit for edit in dict.fromkeys(fixes) if edit and edit != fix]):
        return False
    ratio = replay.run(others, unprofiled=True).period_ns / replay.run([*others, fix], True).period_ns
    return not is_negligible(Gain(replay.step_ns, 1, ratio))


def with_rank_on_time(profiles: Sequence[Profile], ranks: RankComparison | None, finding: Finding) -> Finding:
    """Only for one rank that the others wait for in their collectives: no wait on the host is replayed."""
    late = ranks and ranks.late
    in_collectives = (
        late and not late.companions and (late.rank, late.caused_wait_ns) == (finding.rank, finding.cost_ns)
    )
    if not ranks or not in_collectives or not finding.alarm or finding.pattern is Pattern.STALL:
        return finding
    return _predicted(
        finding, _("Having that rank on time"), predict_on_time(profiles, finding.rank, ranks.parts)
    )


def speedup_of(prediction: Prediction | None) -> Speedup | None:
    if prediction is None:
        return None
    profiled = prediction.profiled.narrow
    unprofiled = prediction.unprofiled.narrow if prediction.unprofiled else None
    return Speedup(profiled, unprofiled) if profiled or unprofiled else None


def _predicted(
    finding: Finding, change: str, prediction: Prediction | None, replay: Replay | None = None
) -> Finding:
    finding = replace(finding, speedup=speedup_of(prediction))
    if prediction is None or not prediction.leading.narrow:
        return finding
    gain = gain_sentences(change, prediction, replay)
    if replay and is_negligible(prediction.leading):
        gain = join_sentences([gain, limit_sentence(limit_after(replay, prediction))])
    return replace(finding, gain=gain)
