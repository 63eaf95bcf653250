"""The captures that explain a sweep: one at its best level, and one just past it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from viewer.analysis.sweep.search import best_level, level_after
from viewer.analysis.sweep.wording import level_text
from viewer.analysis.verdict import Diagnosis
from viewer.api import open_capture
from viewer.model.sweep import Level, LevelCapture, Sweep
from viewer.remote.capture import capture
from viewer.remote.context import Context
from viewer.remote.options import CaptureOptions
from viewer.remote.sweep.options import SweepOptions
from viewer.support.errors import ViewerError

_LEAST_DELAY_SECONDS, _MOST_DELAY_SECONDS = 0.5, 30.0


def capture_levels(options: SweepOptions, sweep: Sweep, context: Context) -> Iterator[LevelCapture]:
    """Each is an ordinary capture, so the stop rule holds for it. One that fails ends the series."""
    best = best_level(sweep.levels, sweep.slo)
    for level in filter(None, (best, level_after(sweep.levels, best))):
        name = f"{'rate' if level.rate else 'concurrency'}-{level.load:g}"
        capture(_options_at(options, level, name), context.observer, context.progress)
        yield LevelCapture(level.load, name, *_verdict(options.destination / name, context))


def _options_at(options: SweepOptions, level: Level, name: str) -> CaptureOptions:
    """After one request's time the load is steady: the first burst of prompts has passed."""
    latency = level.serving.end_to_end
    return CaptureOptions(
        servers=(options.server,),
        destination=options.destination / name,
        load=replace(
            options.load, requests=None, concurrency=level.concurrency or 1, rate=level.rate, warm_up=False
        ),
        label=", ".join(
            filter(None, [options.label or options.destination.resolve().name, level_text(level)])
        ),
        delay=min(max(latency.mean_s if latency else 0, _LEAST_DELAY_SECONDS), _MOST_DELAY_SECONDS),
    )


def _verdict(folder: Path, context: Context) -> tuple[str, str | None]:
    try:
        with open_capture(folder, context.progress) as opened:
            verdict = Diagnosis(opened.load_all(context.progress)).verdict
            return verdict.title, verdict.finding.id if verdict.finding else None
    except ViewerError as error:
        context.warn_of(error)
        return "", None
