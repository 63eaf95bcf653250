"""What some edits would do to the typical step: in figures, in words, and drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

from viewer.analysis.replay import wording
from viewer.analysis.replay.edits import Edit
from viewer.analysis.replay.path import limit_of, path_table
from viewer.analysis.replay.prediction import Gain, Prediction, Replay
from viewer.model.rows import Rows
from viewer.present.sheet import Column, Kind, Sheet
from viewer.present.what_if.picture import RESOURCE_COLOURS, StepPicture, legend, step_picture
from viewer.support.i18n import _
from viewer.support.prose import join_sentences
from viewer.support.units import SECOND, format_duration


@dataclass(frozen=True)
class Tile:
    title: str
    text: str
    detail: str


@dataclass(frozen=True)
class Answer:
    prediction: Prediction
    tiles: list[Tile]
    text: str
    pictures: list[StepPicture]
    legend: dict[str, str]
    path: Sheet


def answer(replay: Replay, edits: Sequence[Edit]) -> Answer | None:
    """None if no step can be replayed."""
    if (prediction := replay.predict(edits)) is None:
        return None
    graph, real = replay.graph, prediction.unprofiled is not None
    runs = {_("Measured"): replay.run([])}
    if real:
        runs[_("Without the profiler (inferred)")] = replay.run([], unprofiled=True)
    after = runs[_("Predicted, without the profiler") if real else _("Predicted")] = replay.run(edits, real)
    widest = max(graph.span.length, *(run.period_ns for run in runs.values()))
    pictures = [
        step_picture(title, graph, run, widest, measured=number == 0)
        for number, (title, run) in enumerate(runs.items())
    ]
    path = path_table(graph, after)
    gain = wording.gain_sentences(_("These changes"), prediction, replay) if edits else ""
    text = join_sentences([gain, wording.limit_sentence(limit_of(replay, path), changed=bool(edits))])
    tiles = _tiles(replay, prediction)
    return Answer(prediction, tiles, text, pictures, legend(pictures), _path_sheet(path))


def _tiles(replay: Replay, prediction: Prediction) -> list[Tile]:
    gain, was = prediction.leading, _("now {value}")
    tokens = replay.tokens_a_step
    return [
        Tile(
            _("Times as fast"),
            wording.factor(gain) if prediction.edits else "1×",
            _("in real serving") if prediction.unprofiled else _("under the profiler"),
        ),
        Tile(
            _("Time per step"),
            wording.duration_range(gain),
            was.format(value=format_duration(gain.before_ns)),
        ),
        Tile(
            _("Tokens a second") if tokens else _("Steps a second"),
            _rate(tokens or 1, gain),
            was.format(value=_rate(tokens or 1, Gain(gain.before_ns, 1, 1))),
        ),
    ]


def _rate(count: float, gain: Gain) -> str:
    rates = (count * SECOND / time for time in reversed(gain.after_ns))
    return "–".join(dict.fromkeys(f"{rate:,.0f}" if rate >= 100 else f"{rate:.3g}" for rate in rates))


def _path_sheet(path: Rows) -> Sheet:
    colours = {str(resource): colour for resource, colour in RESOURCE_COLOURS.items()}
    columns = [
        Column("resource", _("On the critical path"), label=wording.resource_label, colours=colours),
        Column("part", _("Phase or operator")),
        Column("time_ns", _("Time"), Kind.DURATION, _("How much of the predicted step it accounts for.")),
        Column("share", _("Share"), Kind.SHARE),
    ]
    parts = list(map(wording.part_label, path["resource"], path["part"]))
    return Sheet(path.assign(resource=[*map(str, path["resource"])], part=parts), columns)
