"""One offline HTML file from a template, its style sheets and its scripts."""

import base64
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass, replace
from datetime import datetime
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from viewer import __version__
from viewer.report.references import linked
from viewer.report.wording import script_texts
from viewer.support.i18n import _, language, ngettext
from viewer.support.palette import ACTIVITY_COLOURS
from viewer.support.prose import LONGEST_TEXT
from viewer.support.resources import resource_path
from viewer.support.units import format_share

MAX_BYTES = 5_000_000

_STYLES = ("page.css", "charts.css", "print.css")
_SCRIPTS = (
    *("common.js", "address.js", "search.js", "details.js", "tables.js", "flame.js"),
    *("timeline_paint.js", "timeline_selection.js", "timeline_input.js", "timeline.js", "page.js"),
)
_KEPT_WHOLE = ("command", "launch")  # cut short, they would do something else


def render_within_limit(template: str, context_at: Callable[[float], dict[str, Any]]) -> bytes:
    """`context_at(1.0)` has the full measure of detail. Long names can make that too much: then it halves."""
    page = b""
    for halvings in range(8):
        page = _render(template, shortened(context_at(0.5**halvings)))
        if len(page) <= MAX_BYTES:
            break
    return page


def shortened(value: Any) -> Any:
    """A copy with every text in it cut to a length that can be read."""
    if isinstance(value, str):
        return value if len(value) <= LONGEST_TEXT else value[:LONGEST_TEXT] + "…"
    if is_dataclass(value) and not isinstance(value, type):
        return replace(
            value, **{field.name: shortened(getattr(value, field.name)) for field in fields(value)}
        )
    if isinstance(value, dict):
        return {key: item if key in _KEPT_WHOLE else shortened(item) for key, item in value.items()}
    if isinstance(value, Sequence) and value and not isinstance(value[0], int | float):
        return [shortened(item) for item in value]
    return value


def _render(template: str, context: dict[str, Any]) -> bytes:
    style, script = _joined(_STYLES), _joined(_SCRIPTS)
    policy = (
        f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    page = _environment().get_template(template)
    return page.render(
        context,
        style=Markup(style),
        script=Markup(script),
        policy=policy,
        texts=script_texts(),
        language=language().replace("_", "-"),
        version=__version__,
        written=datetime.now().strftime("%Y-%m-%d %H:%M"),
        activity_colours=ACTIVITY_COLOURS,
    ).encode("utf-8", errors="replace")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resource_path("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(_=_, ngettext=ngettext)
    environment.filters.update(share=format_share, linked=linked)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return environment


def _joined(names: Sequence[str]) -> str:
    return "\n".join(resource_path("templates", name).read_text(encoding="utf-8") for name in names)


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
