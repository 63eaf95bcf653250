"""Why a capture cannot show something, and the setting that records it. None where it can."""

from viewer.analysis.gaps import RECORDED_BY, RECORDED_BY_TRACE
from viewer.analysis.profile import Profile
from viewer.model.causes import Cause
from viewer.support.i18n import _


def setting_for(cause: Cause) -> str:
    """For one of `Profile.causes_not_recorded`."""
    return _(RECORDED_BY.get(cause, RECORDED_BY_TRACE))


def why_no_gaps(profile: Profile) -> str | None:
    if profile.activity is not None:
        return None
    if not profile.rank.kernels.empty:
        return _(
            "The kernels' start times cannot be trusted, so gaps cannot be told. Open the file as the "
            "profiler wrote it, not as a spreadsheet saved it."
        )
    return why_no_kernels(profile)


def why_no_kernels(profile: Profile) -> str | None:
    if not profile.rank.kernels.empty:
        return None
    if profile.rank.operator_totals is not None:
        return _("This capture has only totals by type. Open it together with its kernel_details.csv.")
    return _(
        "This capture has no device data. Profile with ProfilerActivity.NPU among the activities, "
        "and analyse it where CANN is installed."
    )


def why_no_steps(profile: Profile) -> str | None:
    if len(profile.steps):
        return None
    return _(
        "No steps were found: there are no step marks, vLLM scopes, vLLM frames or repeating vLLM kernels. "
        "With vLLM, send requests while profiling; in your own script, call the profiler's step()."
    )
