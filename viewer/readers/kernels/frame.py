"""The kernel table in its final form, whichever format its rows came from."""

from collections.abc import Callable

import numpy as np

from viewer.model.arrays import Bools, Int8s, Int32s
from viewer.model.groups import ranked
from viewer.model.rank import COMMUNICATION_CORE, KERNEL_TEXT_COLUMNS
from viewer.model.rows import Rows, Values
from viewer.model.slices import Slices
from viewer.model.tasks import TaskRole
from viewer.model.texts import Texts
from viewer.readers.kernels.naming import collective_type, function_name, type_from_name

# Tasks are typed as the scheduler sees them; kernel tables name the core.
_CORE_OF_TASK_TYPE = {
    "KERNEL_AICORE": "AI_CORE",
    "KERNEL_AIVEC": "AI_VECTOR_CORE",
    "KERNEL_AICPU": "AI_CPU",
    "KERNEL_MIX_AIC": "MIX_AIC",
    "KERNEL_MIX_AIV": "MIX_AIV",
    "HCCL": COMMUNICATION_CORE,
}
_NO_MODEL = 2**32 - 1


def finished(rows: Rows, on_gpu: bool = False) -> tuple[Rows, bool]:
    """The rows sorted, with types and cores filled in, and whether any type was inferred from a name.

    `rows` needs slice, start_ns, duration_ns, name and `collective`, and may have any other kernel column.
    """
    if (np.diff(rows["start_ns"]) < 0).any():
        rows = rows.sorted_by("start_ns")
    collective = rows["collective"]
    texts = {
        name: rows.texts(name) if name in rows else Texts.blank(len(rows)) for name in KERNEL_TEXT_COLUMNS
    }
    untyped = (texts["type"] == "") & ~collective
    texts["type"] = _overlaid(
        texts["type"], untyped, texts["name"], function_name if on_gpu else type_from_name
    )
    texts["type"] = _overlaid(texts["type"], collective, texts["name"], collective_type)
    core = _overlaid(
        texts["core"], ~collective, texts["core"], lambda text: _CORE_OF_TASK_TYPE.get(text, text)
    )
    texts["core"] = _overlaid(core, collective, core, lambda _text: COMMUNICATION_CORE)
    counters = [name for name in rows if name not in texts and rows[name].dtype == np.float32]
    columns: dict[str, Values] = {
        "slice": rows["slice"].astype(np.int32, copy=False),
        "start_ns": rows["start_ns"],
        "duration_ns": rows["duration_ns"],
        **{name: column.tidied() for name, column in texts.items()},
        **{name: rows[name] for name in counters if not np.isnan(rows[name]).all()},
    }
    if "model" in rows and (rows["model"] >= 0).any():
        columns["in_graph"] = (rows["model"] >= 0) & (rows["model"] < _NO_MODEL)
    return Rows(columns), bool(untyped.any())


def is_operator(role: Int8s, core: Texts) -> Bools:
    """Whether each row belongs in the kernel table, which holds what op_statistic.csv counts.

    That leaves out the twins of collectives, but not the AI CPU kernels that drive them, although the vendor
    counts neither as computing.
    """
    drivers: Bools = (role == TaskRole.COMMUNICATION_PART) & (core == "AI_CPU")
    return drivers | np.isin(role, (TaskRole.COMPUTE, TaskRole.COMMUNICATION))


def rows_of_slices(slices: Slices, indexes: Int32s, collective: Bools) -> Rows:
    codes, used = ranked(slices.name[indexes])
    return Rows(
        {
            "slice": indexes,
            "start_ns": slices.start[indexes],
            "duration_ns": slices.end[indexes] - slices.start[indexes],
            "name": Texts.picked([slices.names[name] for name in used.tolist()], codes),
            "collective": collective,
        }
    )


def _overlaid(column: Texts, where: Bools, source: Texts, convert: Callable[[str], str]) -> Texts:
    """`convert(source)` in the chosen rows and `column` in the rest; each distinct text is converted once."""
    if not where.any():
        return column
    converted = source[where].converted(convert)
    codes = column.codes.astype(np.int32)
    codes[where] = converted.codes.astype(np.int32) + len(column.names)
    return Texts.picked([*column.names, *converted.names], codes)
