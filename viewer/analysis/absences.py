"""Why a capture cannot show something, and the setting that records it. None where it can."""

from viewer.analysis.profile import Profile
from viewer.model.causes import Cause
from viewer.support.i18n import N_, _

RECORDED_BY_TRACE = N_("Open the whole capture with its trace_view.json, which holds the host's side.")


def unrecorded_causes(profile: Profile) -> list[str]:
    """A line for each setting that would record more causes."""
    labels: dict[str, list[str]] = {}
    for cause in profile.causes_not_recorded:
        labels.setdefault(_setting_for(profile, cause), []).append(cause.label)
    line = _("Not recorded: {causes}. {setting}")
    return [
        line.format(causes=_(", ").join(names), setting=setting).strip() for setting, names in labels.items()
    ]


def _setting_for(profile: Profile, cause: Cause) -> str:
    if profile.rank.info.device_kind != "NPU":
        return ""
    # Without the host's side, no other setting would help yet.
    if Cause.HOST in profile.causes_not_recorded:
        return _(RECORDED_BY_TRACE)
    if cause is not Cause.GC:
        return _("Profile at Level1 and keep trace_view.json, which holds the CANN calls.")
    if profile.is_vllm:
        return _("Set gc_detect_threshold in torch_npu's _ExperimentalConfig; vllm-ascend leaves it off.")
    return _("Set gc_detect_threshold in torch_npu's _ExperimentalConfig.")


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


def why_no_parts(profile: Profile) -> str | None:
    """Why nothing but communication could be told apart."""
    if profile.rank.kernels.empty:
        return why_no_kernels(profile)
    if profile.parts.training:
        return _("This capture is of training, whose backward kernels break the order that tells the parts.")
    if not profile.parts.found:
        return _("No layers of a language model were found among these kernels.")
    return None


def why_no_steps(profile: Profile) -> str | None:
    if len(profile.steps):
        return None
    return _(
        "No steps were found: there are no step marks, vLLM scopes, vLLM frames or repeating vLLM kernels. "
        "With vLLM, send requests while profiling; in your own script, call the profiler's step()."
    )
