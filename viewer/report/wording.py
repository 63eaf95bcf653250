"""The reports' fixed wording that is not in a template: what the scripts say, and the definitions."""

from viewer.model.causes import CAUSES
from viewer.support.i18n import _, pgettext


def script_texts() -> dict[str, str]:
    return {
        "rowsShown": _("Rows: {shown} of {total}"),
        "noMatch": _("No row matches the filter."),
        "showAll": _("Show all"),
        "showFewer": _("Show fewer"),
        "allIdle": _("All idle time"),
        "foldedCallers": _("All idle time (callers folded: {count})"),
        "idleShare": _("{duration} idle, {share} of all idle time"),
        "matches": _("Idle time under matches: {duration} ({share})"),
        "sliceTimes": _("{duration}, starting at {start}"),
        "useLane": _("Device use"),
        "useAt": _("Computing {computing}, exposed communication {communication}"),
        "copy": pgettext("verb", "Copy"),
        "copied": _("Copied"),
        "showOnTimeline": _("Show on the timeline"),
        "zoomToThis": _("Zoom to this"),
        "markers": _("Markers"),
        "found": _("Matches: {count}"),
        "foundAt": _("Match {number} of {count}"),
        "enterToGo": _("Press Enter to go there."),
        "outside": _("This timeline runs from {start} to {end}."),
        "showing": _("Showing {duration}."),
    }


def definitions() -> list[tuple[str, str]]:
    return [
        (_("Window"), _("The time that the device was profiled: computing, exposed communication and idle.")),
        (
            _("Operator share"),
            _("Computing over the window. While serving, waiting for requests is left out."),
        ),
        (_("Exposed communication"), _("Communication while nothing was computing.")),
        (_("Gap"), _("A stretch in which the device neither computed nor communicated.")),
        (_("Step"), _("One run of the model: prefill, which includes mixed batches, or decode.")),
        (_("Phase"), _("The part of vLLM's step that the host was in.")),
        (_("Inferred"), _("The capture lacks a link, so the nearest evidence was used.")),
        *((cause.label, cause.definition) for cause in reversed(CAUSES)),
    ]


def comparison_definitions() -> list[tuple[str, str]]:
    return [
        (
            _("Within noise"),
            _(
                "The spread between steps, requests or repeated captures could explain the difference "
                "(99% confidence), or it is under 3%. With fewer than four samples it must pass 10%."
            ),
        ),
        (_("Noise"), _("The least difference that would count as a change.")),
        (
            _("Typical step"),
            _("The median. The breakdowns use means without stalls, so that their parts add up."),
        ),
        *definitions(),
    ]
