"""Warnings that are stored with a result and shown later, in whichever language is then chosen."""

from viewer.support.i18n import _
from viewer.support.prose import LONGEST_TEXT, shortened
from viewer.support.text import readable


class Notice:
    """`Notice(N_("{file} is cut short."), file=name)`; `str()` translates and fills it in."""

    def __init__(self, template: str, **values: str | int | float) -> None:
        self.template = template
        self.values = {
            name: shortened(readable(one), LONGEST_TEXT) if isinstance(one, str) else one
            for name, one in values.items()
        }

    def __str__(self) -> str:
        return _(self.template).format(**self.values)

    def __repr__(self) -> str:
        return f"Notice({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Notice) and (self.template, self.values) == (other.template, other.values)

    def __hash__(self) -> int:
        return hash((self.template, frozenset(self.values.items())))
