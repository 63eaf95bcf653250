"""Version numbers, and the kinds of row that say what a release does."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

VLLM, ASCEND = "vllm", "vllm_ascend"  # as in a record's `versions`


class Version(NamedTuple):
    major: int
    minor: int
    patch: int = 0
    candidate: float = math.inf  # 1 for rc1; the final release comes after all of them

    @classmethod
    @lru_cache(maxsize=256)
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

    def may_have(self, feature: Feature) -> bool:
        return not self.lacks(feature)


@dataclass(frozen=True)
class Option:
    """A setting, with where each release reads it and what it is when left out.

    A place is `VARIABLE`, `--option` or `--option.key.key`. The earlier of two places wins, and is written.
    """

    places: Mapping[str, Feature]
    defaults: tuple[tuple[object, Feature], ...] = ()  # the first that the release has

    def places_in(self, release: Release) -> list[str]:
        return [place for place, feature in self.places.items() if release.may_have(feature)]

    def default_in(self, release: Release) -> object:
        """None where it depends on a release that is not known."""
        for value, where in self.defaults:
            if release.may_have(where):
                return value if release.has(where) or not (where.since or where.before) else None
        return None


@dataclass(frozen=True)
class Conflict:
    """Traits of a launch line that fail at start-up together, or of which one is then ignored."""

    traits: str  # names from `releases.conflicts.TRAITS`, separated by spaces
    where: Feature
    reason: str
