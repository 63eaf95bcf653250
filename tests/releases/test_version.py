"""Version numbers as servers report them, and the features that they have."""

import pytest

from viewer.releases import features
from viewer.releases.version import ASCEND, VLLM, Feature, Release, Version


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("v0.11.0", Version(0, 11)),
        ("0.10.2rc1", Version(0, 10, 2, 1)),
        ("0.11.0rc2.dev34+gabc", Version(0, 11, 0, 2)),
        ("0.32.0+cpu", Version(0, 32)),
        ("2.5.1.post1", Version(2, 5, 1)),
        ("0.1.dev1+g123", None),
        ("main", None),
        (None, None),
    ],
)
def test_versions(text, expected):
    assert Version.parse(text) == expected


@pytest.mark.parametrize(
    ("version", "expected"),
    [("0.11.0rc0", False), ("0.11.0rc1", True), ("0.11.0", True), ("0.12.9", True), ("0.13.0rc1", False)],
)
def test_a_bound_includes_its_release_candidates_unless_it_names_one(version, expected):
    feature, release = Feature(ASCEND, "file", since="0.11.0rc1", before="0.13"), Release({ASCEND: version})

    assert (release.has(feature), release.lacks(feature)) == (expected, not expected)


def test_a_feature_goes_by_its_own_project_and_else_by_the_other():
    assert Release({VLLM: "0.14.0", ASCEND: "0.13.0"}).has(features.ASYNC_BY_DEFAULT)
    assert Release({VLLM: "0.1.dev1", ASCEND: "0.14.0rc1"}).has(features.ASYNC_BY_DEFAULT)


def test_an_unknown_release_neither_has_nor_lacks_anything():
    assert not Release({}).has(features.STACKS)
    assert not Release({}).lacks(features.STACKS)
