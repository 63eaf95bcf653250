"""All that someone else needs in order to judge a capture: its server, chip, versions and load."""

import shlex

from viewer.analysis.profile import Profile
from viewer.analysis.provenance import capture_facts
from viewer.analysis.roofline.chip import find_hardware
from viewer.analysis.roofline.wording import chip_sentences
from viewer.model.record import LoadRecord
from viewer.present.cells import Table, facts_table
from viewer.support.i18n import N_, _
from viewer.support.prose import labelled
from viewer.support.units import format_count

_LOADS = {
    "text": N_("Generated text prompts"),
    "image": N_("Generated prompts with images"),
    "audio": N_("Generated prompts with audio"),
    "bodies": N_("Requests from a file"),
    "command": N_("The user's own command"),
    "timer": N_("The server's own traffic"),
    "manual": N_("The server's own traffic"),
}


def environment_table(profile: Profile) -> Table:
    """The chip, the load and the variables always have a row, which may say that they were not recorded."""
    record, hardware = profile.record, find_hardware(profile)
    variables = profile.rank.info.environment | (record.server.environment if record else {})
    facts = [
        *capture_facts(profile),
        (_("Hardware"), chip_sentences(hardware) if hardware.chips else ""),
        (_("Load"), _load(record.load) if record and record.load else ""),
        (
            _("Environment variables"),
            "\n".join(f"{name}={shlex.quote(value)}" for name, value in variables.items()),
        ),
    ]
    return facts_table("environment", _("Environment"), facts)


def _load(load: LoadRecord) -> str:
    counts = {
        _("Requests"): load.requests,
        _("Concurrency"): load.concurrency,
        _("Prompt tokens"): load.prompt_tokens,
        _("Most output tokens"): load.max_tokens,
    }
    parts = [labelled(name, format_count(count)) for name, count in counts.items() if count is not None]
    if load.rate is not None:
        parts.append(labelled(_("Requests per second"), f"{load.rate:g}"))
    return " · ".join(filter(None, [_(_LOADS[load.kind]) if load.kind in _LOADS else load.kind, *parts]))
