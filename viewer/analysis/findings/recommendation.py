"""The user's own launch line with the advice of all findings applied."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from viewer.analysis.findings.finding import Finding
from viewer.analysis.findings.server import Server
from viewer.analysis.launch_line import own_server
from viewer.analysis.profile import Profile
from viewer.releases.conflicts import newer_release_note
from viewer.releases.edits import Edit, apply_edits
from viewer.releases.line import Line
from viewer.releases.shell import Change, Piece, compare_lines, line_text, secret_names
from viewer.support.i18n import _


@dataclass(frozen=True)
class Recommendation:
    pieces: tuple[Piece, ...]  # empty where the launch line is not known
    edits: tuple[Edit, ...]  # those that the line holds
    notes: tuple[str, ...]

    @property
    def line(self) -> str | None:
        return line_text(self.pieces) or None

    @property
    def changes(self) -> list[Piece]:
        return [piece for piece in self.pieces if piece.change is not Change.KEPT]


def recommend(profile: Profile, findings: Iterable[Finding]) -> Recommendation:
    """`findings` come most important first. Beside an alarm, mere information changes nothing."""
    findings, old = list(findings), Server.of(profile).line
    chosen = [finding for finding in findings if finding.alarm] or findings
    new, held = apply_edits(old, (edit for finding in chosen for edit in finding.edits))
    server = own_server(profile)
    # What only the profiler saw of a worker's environment is no part of the user's line.
    inherited = old.variables.keys() - (server.environment if server else {})
    pieces = compare_lines(old, new) if old.known else []
    pieces = [piece for piece in pieces if piece.change is not Change.KEPT or piece.name not in inherited]
    notes = list(_notes(old, line_text(pieces)))
    if pieces and profile.record and profile.record.other_servers and server:
        several = _("The capture covers several servers. This is the line of {server}.")
        notes.append(several.format(server=server.url or server.ssh_host))
    return Recommendation(tuple(pieces), held, tuple(notes))


def _notes(line: Line, text: str) -> Iterator[str]:
    if newer := newer_release_note(line.release):
        yield newer
    if text and line.release.version() is None:
        yield _("The release is not known, so options that depend on it are left out.")
    if names := secret_names(text):
        yield _("Secrets are not stored. Set {names} in the shell first.").format(names=_(", ").join(names))
    if text and "--model" not in line.options:
        yield _("The model's path was not recorded. Check the word after vllm serve.")
