"""What a sweep will send, in words, for the user to see before it starts."""

from collections.abc import Sequence

from viewer.analysis.sweep.search import MOST_LEVELS
from viewer.analysis.sweep.slo import objective_text
from viewer.analysis.sweep.wording import load_text, request_text
from viewer.model.sweep import Sweep
from viewer.releases.routes import Route
from viewer.remote.options import STEADY_CAP_SECONDS
from viewer.remote.sweep.options import LEVEL_SECONDS, SweepOptions
from viewer.support.i18n import _
from viewer.support.prose import join_sentences


def plan_of(options: SweepOptions, sweep: Sweep, url: str, routes: Sequence[Route]) -> list[tuple[str, str]]:
    profiler = _("Off for the sweep. Then two captures of up to {seconds:g} s each.")
    return [
        (_("Sent to"), ", ".join(url + route.path for route in routes)),
        (_("Model"), sweep.server.model or ""),
        (_("Each request"), request_text(sweep.load)),
        (_("Levels"), _levels(options)),
        (_("Requests"), _requests(options)),
        ("SLO", ", ".join(map(objective_text, options.slo)) or _("None")),
        (_("Profiler"), profiler.format(seconds=STEADY_CAP_SECONDS) if options.profile else _("Off")),
    ]


def _levels(options: SweepOptions) -> str:
    if options.levels:
        text = _("{count} requests/s") if options.by_rate else _("concurrency {count}")
        return text.format(count=", ".join(f"{level:g}" for level in options.levels))
    return _(
        "Doubling until throughput stops growing or the SLO breaks, then narrowing in: "
        "at most {count} levels, up to {level}."
    ).format(count=MOST_LEVELS, level=load_text(options.most, options.by_rate))


def _requests(options: SweepOptions) -> str:
    total = sum(map(options.requests_at, options.levels))
    if options.load.requests:
        each = _("{count} a level.") if options.by_rate else _("{count} a level, and at least one a client.")
    elif options.by_rate:
        each = _("Each level sends for {seconds:g} s, and at least 20.")
    else:
        each = _("About 100 a level, or 4 a client; fewer where that takes over {seconds:g} s.")
    return join_sentences(
        [
            each.format(count=options.load.requests, seconds=LEVEL_SECONDS),
            _("At most {count} in all.").format(count=f"{total:,}") if total else "",
            _("Short ones warm up each level first.") if options.load.warm_up else "",
        ]
    )
