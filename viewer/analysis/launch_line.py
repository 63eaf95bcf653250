"""The launch line of the server that made a capture."""

from viewer.analysis.profile import Profile
from viewer.model.causes import StepKind
from viewer.model.record import ServerRecord
from viewer.releases.launch import clean_environment, json_flag
from viewer.releases.line import Line
from viewer.releases.version import Release


def own_server(profile: Profile) -> ServerRecord | None:
    """A record does not say which of its servers a rank belongs to, but a prefill node never decodes."""
    record = profile.record
    if record is None or not record.other_servers:
        return record.server if record else None
    kinds = set(profile.steps["kind"]) - {StepKind.DUMMY}
    only_prefills = bool(kinds) and StepKind.DECODE not in kinds
    for server in (record.server, *record.other_servers):
        is_producer = json_flag(server.flags, "--kv-transfer-config").get("kv_role") == "kv_producer"
        if server.flags is not None and is_producer == only_prefills:
            return server
    return record.server


def recorded_line(profile: Profile) -> Line:
    """The record's, with the variables and versions that the profiler saved."""
    info, server = profile.rank.info, own_server(profile)
    return Line(
        options=(server and server.flags) or {},
        variables=clean_environment(info.environment | (server.environment if server else {})),
        release=Release(info.versions | (server.versions if server else {})),
        known=bool(server and server.flags is not None),
        model=(server and server.model) or "",
    )
