"""Which files of a folder are parts or versions of one another."""

import re
from collections import defaultdict

from viewer.readers.discovery.folders import MSPROF_OUTPUT
from viewer.readers.discovery.recognition import Recognised

Family = list[Recognised]  # one file, or the slices of one in order

_VENDOR_NAME = re.compile(
    r"(trace_view|kernel_details|op_summary|op_statistic|msprof|ascend_pytorch_profiler)"
    r"(_\d+|_slice|_temp)*\.(json|csv|db)(\.gz)?",
    re.IGNORECASE,
)
_SLICE = re.compile(r"_slice_(\d{1,6})")
_EXPORT_TIME = re.compile(r"_\d{14,17}(?=\.)")


def has_vendor_name(family: Family) -> bool:
    return bool(_VENDOR_NAME.fullmatch(family[0].path.name))


def families_of(files: list[Recognised]) -> list[Family]:
    """Files of one kind, with slices joined and without the copies that another file supersedes."""
    names = {file.path.name for file in files}
    by_stem: dict[str, list[Recognised]] = defaultdict(list)
    for file in files:
        name = file.path.name
        if name.replace("_temp.", ".") in names - {name} or name.removesuffix(".gz") in names - {name}:
            continue
        by_stem[_SLICE.sub("", _EXPORT_TIME.sub("", name.removesuffix(".gz")))].append(file)
    families = []
    for versions in by_stem.values():
        exports = _exports(versions)
        # Each run of `msprof --export` adds its files to those of the last.
        families += exports[-1:] if versions[0].path.parent.name == MSPROF_OUTPUT else exports
    return families


def missing_slices(family: Family) -> list[int]:
    numbers = {number for file in family if (number := _slice_number(file)) is not None}
    return [number for number in range(max(numbers, default=0)) if number not in numbers][:20]


def _exports(versions: list[Recognised]) -> list[Family]:
    """Oldest first. The slices of one export may be stamped seconds apart."""
    exports: list[Family] = []
    for file in sorted(
        versions, key=lambda file: (_EXPORT_TIME.findall(file.path.name), _slice_number(file) or 0)
    ):
        number, taken = (
            _slice_number(file),
            [_slice_number(other) for other in exports[-1]] if exports else [None],
        )
        if number is None or None in taken or number in taken:
            exports.append([])
        exports[-1].append(file)
    return [sorted(family, key=lambda file: _slice_number(file) or 0) for family in exports]


def _slice_number(file: Recognised) -> int | None:
    match = _SLICE.search(file.path.name)
    return int(match[1]) if match else None
