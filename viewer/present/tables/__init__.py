"""The registry of tables. The window, the reports, the terminal, CSV and Python all read it.

A table is a function that returns a `Sheet`. It takes a profile, a time range or None, and its options by
name. Its module is imported when the table is first filled, so that `--help` needs no NumPy.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from viewer.model.causes import StepKind
from viewer.support.i18n import N_

if TYPE_CHECKING:
    from viewer.analysis.profile import Profile
    from viewer.model.arrays import Span
    from viewer.present.sheet import Sheet


@dataclass(frozen=True)
class Option:
    """A text that a table takes: `step_kind` in Python is `--step-kind` on the command line."""

    name: str
    help: str
    choices: tuple[str, ...] = ()  # none: any text, which the table checks itself


@dataclass(frozen=True)
class Entry:
    title: str
    function: str  # "module:name". A module without a dot lies in this package
    options: tuple[Option, ...] = ()
    per_capture: bool = False  # the function takes all profiles, and a range by the first one's clock
    any_rank: bool = False  # it is of the whole capture, but one profile is enough to fill it
    placed: bool = False  # the report places it by hand, or leaves it out. Otherwise it gets a section
    brief: bool = False  # its first rows belong in the summaries too: the terminal's and Markdown's


_STEP_KIND = Option("step_kind", N_("Only what ran in steps of this kind."), tuple(map(str, StepKind)))
_GROUP_BY = Option(
    "group_by",
    N_("How to group operators; by type unless given. The last three list calls on the host."),
    ("type", "shape", "core", "operator", "module", "part", "collective", "python", "framework", "runtime"),
)
CHIP = Option(
    "chip",
    N_("The chip, such as 910B3, or its peaks, such as tflops=280,gb_per_s=1600. By default it is inferred."),
)

TABLES = {
    "operators": Entry(N_("Operators"), "operators:operators", (_GROUP_BY, _STEP_KIND), placed=True),
    "kernels": Entry(N_("Single kernels"), "operators:kernels", (_STEP_KIND,), placed=True),
    "gaps": Entry(N_("Gaps"), "idle:gaps", (_STEP_KIND,), placed=True),
    "recurring_gaps": Entry(N_("Recurring gaps"), "idle:recurring_gaps", placed=True),
    "steps": Entry(N_("Steps"), "steps:steps", (_STEP_KIND,), placed=True),
    "phases": Entry(N_("Time by phase"), "steps:phases", placed=True),
    "idle_functions": Entry(N_("Idle time by function"), "idle:idle_functions", placed=True),
    "slices": Entry(N_("Slices"), "slices:slices", placed=True),
    "idle_causes": Entry(N_("Idle time by cause"), "idle:idle_causes", placed=True),
    "step_times": Entry(N_("Time per step"), "steps:step_times", placed=True),
    "parts": Entry(N_("Time by part"), "parts:parts", (_STEP_KIND, CHIP), placed=True),
    "layers": Entry(N_("Layers"), "parts:layers", (_STEP_KIND,), placed=True),
    "roofline": Entry(N_("Roofline"), "roofline:roofline", (_STEP_KIND, CHIP), placed=True),
    "floor": Entry(N_("The best possible step"), "roofline:floor", (CHIP,), placed=True),
    "requests": Entry(N_("Single requests"), "requests:requests", per_capture=True, any_rank=True),
    "allocations": Entry(N_("Largest allocations"), "memory:allocations"),
    "ranks": Entry(N_("Ranks"), "ranks:ranks", per_capture=True, placed=True),
    "collectives": Entry(N_("Collectives"), "ranks:collectives", per_capture=True),
    "markers": Entry(N_("Markers"), "markers:markers", per_capture=True, placed=True),
}


def entry_of(name: str) -> Entry:
    if name not in TABLES:
        raise ValueError(f"no table {name!r}; choose from {', '.join(TABLES)}")
    return TABLES[name]


def fill(
    name: str, profiles: Sequence["Profile"], span: "Span | None" = None, **options: str | None
) -> "Sheet":
    """A table of `profiles[0]` or, if it is one of the whole capture, of all. An option of None is unset."""
    entry = entry_of(name)
    given = {key: value for key, value in options.items() if value is not None}
    known = {option.name: option.choices for option in entry.options}
    for key, value in given.items():
        if key not in known:
            raise ValueError(f"table {name!r} has no option {key!r}; it has: {', '.join(known) or 'none'}")
        if known[key] and value not in known[key]:
            raise ValueError(f"no {key} {value!r}; choose from {', '.join(known[key])}")
    function = resolve_name(entry.function if "." in entry.function else f"{__name__}.{entry.function}")
    sheet: Sheet = function(profiles if entry.per_capture else profiles[0], span, **given)
    return replace(sheet, rows=sheet.rows[:0]) if sheet.missing else sheet
