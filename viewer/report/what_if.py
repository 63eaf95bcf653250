"""The report's section on the step that the recommended launch line would give."""

from typing import Any

from viewer.analysis.findings.line_gain import LineGain
from viewer.present.shown import as_cells
from viewer.present.what_if.answer import answer
from viewer.support.i18n import _

_PATH_ROWS = 6


def what_if_section(line: LineGain | None) -> dict[str, Any] | None:
    shown = line and answer(line.replay, line.prediction.edits)
    if not line or not shown:
        return None
    return {
        "text": line.text,
        "tiles": shown.tiles,
        "pictures": shown.pictures,
        "legend": shown.legend,
        "path": as_cells("critical_path", _("Critical path"), shown.path, _PATH_ROWS),
    }
