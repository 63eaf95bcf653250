"""The launch line of the server that made a capture."""

from viewer.analysis.profile import Profile
from viewer.releases.launch import clean_environment
from viewer.releases.line import Line
from viewer.releases.version import Release


def recorded_line(profile: Profile) -> Line:
    """The record's, with the variables and versions that the profiler saved."""
    info, server = profile.rank.info, profile.record.server if profile.record else None
    return Line(
        options=(server and server.flags) or {},
        variables=clean_environment(info.environment | (server.environment if server else {})),
        release=Release(info.versions | (server.versions if server else {})),
        known=bool(server and server.flags is not None),
        model=(server and server.model) or "",
    )
