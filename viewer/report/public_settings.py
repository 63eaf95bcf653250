"""A capture's record and settings without what identifies people or machines."""

import json
import re
from contextlib import suppress
from dataclasses import replace

from viewer.analysis.profile import Profile
from viewer.model.record import CaptureRecord, ServerRecord
from viewer.support.i18n import ngettext

PATH, REMOVED = "<path>", "<removed>"

_PRIVATE_SETTING = re.compile(
    r"host|addr|(?<![a-z])ip(?![a-z])|url|endpoint|user|name|dir(?![a-z])|path|file(?![a-z])|template|prompt"
    r"|(?<![a-z])key|secret|password|token$|origin|domain|module",
    re.IGNORECASE,
)
_PLAIN_VALUE = re.compile(r"[\w.,:+=\[\]-]*", re.ASCII)
_HARMLESS_VALUE = re.compile(r"\d*(\.\d+)?|true|false", re.IGNORECASE)


def public_profile(profile: Profile) -> Profile:
    """With the settings and the record cleaned, which findings and remedies quote."""
    info = profile.rank.info
    info = replace(info, host=None, environment=_public_settings(info.environment))
    record = profile.record and _public_record(profile.record)
    return replace(profile, rank=replace(profile.rank, info=info, source=PATH), record=record, label="")


def public_setting(name: str, value: str) -> str:
    """Numbers and single words stay, in JSON too, unless the name says that they identify something."""
    if _HARMLESS_VALUE.fullmatch(value):
        return value
    if name == "--model":
        return public_model(value)
    if value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.dumps(_public_json(name, json.loads(value)), separators=(",", ":"))
    return value if _PLAIN_VALUE.fullmatch(value) and not _PRIVATE_SETTING.search(name) else REMOVED


def _public_json(name: str, value: object) -> object:
    if isinstance(value, dict):
        inherited = name if _PRIVATE_SETTING.search(name) else ""
        return {key: _public_json(inherited or key, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_public_json(name, item) for item in value]
    return public_setting(name, value) if isinstance(value, str) else value


def _public_settings(settings: dict[str, str]) -> dict[str, str]:
    return {name: public_setting(name, value) for name, value in settings.items()}


def _public_record(record: CaptureRecord) -> CaptureRecord:
    # A server's error may quote the prompt that caused it.
    count = len(record.warnings)
    left_out = ngettext(
        "{count} warning from the capture run is left out, as it may quote the server.",
        "{count} warnings from the capture run are left out, as they may quote the server.",
        count,
    )
    return replace(
        record,
        label="",
        outputs=(),
        server=_public_server(record.server),
        other_servers=tuple(map(_public_server, record.other_servers)),
        requests=tuple(replace(request, error=request.error and REMOVED) for request in record.requests),
        warnings=(left_out.format(count=count),) if count else (),
    )


def _public_server(server: ServerRecord) -> ServerRecord:
    return ServerRecord(
        model=server.model and public_model(server.model),
        versions=server.versions,
        flags=server.flags and _public_settings(server.flags),
        environment=_public_settings(server.environment),
    )


def public_model(model: str) -> str:
    """A model's name tells much about a profile; the folder that it lies in tells nothing."""
    return re.split(r"[/\\]", model.rstrip("/\\"))[-1] if is_path(model) else model


def is_path(text: str) -> bool:
    return bool(re.match(r"[~.]*[/\\]|[A-Za-z]:[/\\]|[^\s/]+/[^/]+/", text))
