"""Saying what a cut or damaged database has lost."""

from pathlib import Path

from viewer.readers.database.tables import Database
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_, _
from viewer.support.notice import Notice

_DEVICE_TABLES = ("TASK", "COMMUNICATION_OP")
_HOST_TABLES = ("PYTORCH_API", "CANN_API", "CONNECTION_IDS")
# Read only when a slice is selected, so their loss would otherwise go unmentioned.
_READ_LATER = ("PYTORCH_CALLCHAINS",)


def device_is_intact(database: Database) -> bool:
    return all(map(database.is_intact, _DEVICE_TABLES))


def loss_notices(database: Database, path: Path) -> list[Notice]:
    """To be asked once the tables have been read."""
    for table in _READ_LATER:
        database.is_intact(table)
    if not database.lost:
        text = N_("{file} is cut short, but every table that is needed is intact.")
        return [Notice(text, file=path.name)] * database.is_cut
    text = N_("{file} is cut short or damaged. Its intact tables are shown, and these are lost: {tables}.")
    notices = [Notice(text, file=path.name, tables=", ".join(sorted(database.lost)))]
    if not database.is_intact("TASK"):
        notices.append(
            Notice(N_("The kernels are lost with them, so computing and idle time are not known."))
        )
    elif not device_is_intact(database):
        notices.append(Notice(N_("The collectives are lost with them, so idle time is not known.")))
    elif not all(map(database.is_intact, _HOST_TABLES)):
        notices.append(
            Notice(N_("Part of the host's activity is lost with them, so causes of idle time are missing."))
        )
    return notices


def nothing_intact(path: Path) -> ViewerError:
    return ViewerError(
        path,
        _("The database is cut short or damaged, and the tables that are needed are lost."),
        _("Copy it again from where it was made, or analyse the raw capture again."),
    )
