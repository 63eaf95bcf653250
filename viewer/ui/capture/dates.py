"""When a capture was made, by this machine's clock."""

from datetime import datetime

from viewer.store.library import LibraryEntry
from viewer.support.units import not_recorded


def parse_moment(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError, OSError):
        return None


def format_moment(text: str) -> str:
    moment = parse_moment(text)
    return moment.strftime("%Y-%m-%d %H:%M") if moment else not_recorded()


def newest_first(entries: list[LibraryEntry]) -> list[LibraryEntry]:
    def age(entry: LibraryEntry) -> tuple[float, str]:
        moment = parse_moment(entry.created)
        return -moment.timestamp() if moment else 0, entry.path

    return sorted(entries, key=age)
