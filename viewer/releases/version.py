"""Version numbers, and which releases have a feature."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

VLLM, ASCEND = "vllm", "vllm_ascend"  # as in a record's `versions`


class Version(NamedTuple):
    major: int
    minor: int
    patch: int = 0
    candidate: float = math.inf  # 1 for rc1; the final release comes after all of them

    @classmethod
    def parse(cls, text: str | None) -> "Version | None":
        match = re.match(r"v?(\d+)\.(\d+)(?:\.(\d+))?(?:[.-]?rc(\d+))?", text or "")
        found = match and cls(int(match[1]), int(match[2]), int(match[3] or 0), float(match[4] or math.inf))
        # A build from a clone without tags calls itself 0.1.dev, however new it is.
        return found if found and found >= (0, 2) else None


@dataclass(frozen=True)
class Feature:
    """What a project does from one release until before another. A bound includes its release candidates."""

    project: str
    source: str  # the upstream file that shows it in those releases
    since: str = ""
    before: str = ""

    def is_in(self, version: Version) -> bool:
        since, before = (Version.parse(f"{bound}rc0") for bound in (self.since, self.before))
        return (since is None or since <= version) and (before is None or version < before)


@dataclass(frozen=True)
class Release:
    """What a server runs. Where that is not known, it neither has nor lacks any feature."""

    versions: Mapping[str, str]

    def version(self, project: str = ASCEND) -> Version | None:
        """vllm-ascend's numbers follow vLLM's, so each stands in for the other."""
        found = (Version.parse(self.versions.get(name)) for name in (project, ASCEND, VLLM))
        return next(filter(None, found), None)

    def has(self, feature: Feature) -> bool:
        return (version := self.version(feature.project)) is not None and feature.is_in(version)

    def lacks(self, feature: Feature) -> bool:
        return (version := self.version(feature.project)) is not None and not feature.is_in(version)
