"""When a capture was made, by this machine's clock."""

from datetime import datetime

from viewer.support.units import not_recorded


def parse_moment(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError, OSError):
        return None


def format_moment(text: str) -> str:
    moment = parse_moment(text)
    return moment.strftime("%Y-%m-%d %H:%M") if moment else not_recorded()
