"""A finding may send its reader to one of the window's views. In a report, that is a link to a section."""

import re

from markupsafe import Markup, escape

from viewer.support.i18n import N_, _

SECTIONS = {
    N_("Idle gaps"): "idle",
    N_("Steps"): "steps",
    N_("Model"): "model",
    N_("Timeline"): "timeline",
    N_("Operators"): "operators",
}


def linked(text: str, has_model: bool = True) -> Markup:
    """English cites a view as "under Steps" or "the Steps view", and Chinese puts its title in quotes.

    Of these sections, only the model's can be missing.
    """
    sections = {_(title): section for title, section in SECTIONS.items() if has_model or section != "model"}
    titles = "|".join(map(re.escape, sections))
    cited = re.compile(rf"(?<=under )(?:{titles})\b|\b(?:{titles})(?= view)|(?<=“)(?:{titles})(?=”)")
    link = '<a class="link" href="#{}">{}</a>'
    return Markup(cited.sub(lambda title: link.format(sections[title[0]], title[0]), str(escape(text))))
