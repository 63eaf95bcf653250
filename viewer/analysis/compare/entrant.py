"""One of several runs that stand side by side: a capture or a sweep, without its events."""

from dataclasses import dataclass

from viewer.analysis.compare.serving import Available, available_serving
from viewer.analysis.compare.settings import SetUp
from viewer.analysis.compare.stalls import Stalls, stalls_of
from viewer.analysis.compare.trace_figures import TraceMeasures, trace_measures
from viewer.analysis.profile import Profile
from viewer.model.causes import ExecutionMode
from viewer.model.record import CaptureRecord
from viewer.model.sweep import Sweep
from viewer.support.notice import Notice


@dataclass(frozen=True)
class Entrant:
    label: str
    set_up: SetUp
    serving: Available  # a sweep's depends on the SLO
    traces: TraceMeasures
    sweep: Sweep | None = None
    stalls: Stalls | None = None
    mode: ExecutionMode = ExecutionMode.UNKNOWN
    notices: tuple[Notice, ...] = ()

    @classmethod
    def of_capture(cls, label: str, profile: Profile, notices: tuple[Notice, ...] = ()) -> "Entrant":
        return cls(
            label,
            SetUp.of(profile),
            available_serving([profile.record] if profile.record else []),
            trace_measures([profile]),
            stalls=stalls_of([profile]),
            mode=profile.execution_mode,
            notices=(*notices, *profile.notices),
        )

    @classmethod
    def of_sweep(cls, label: str, sweep: Sweep) -> "Entrant":
        return cls(
            label, SetUp(CaptureRecord(server=sweep.server, load=sweep.load)), {}, trace_measures([]), sweep
        )
