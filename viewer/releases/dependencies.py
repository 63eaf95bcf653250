"""Names that tell what a call on the host waits for, or what it releases on the device."""

import re

from viewer.releases import features
from viewer.releases.line import Line

# These wait for one recorded point of a stream. The other blocking calls wait for all that was issued.
EVENT_SYNC = re.compile(r"SynchronizeEvent|EventSynchronize|^Event::synchronize$")
# With memory that is not pinned, a copy under any name returns only when it is done.
COPY_CALL = re.compile(r"(?i:memcpy)")
# A replayed attention kernel starts once the host has given it this step's parameters.
ATTENTION_UPDATED = re.compile(r"aclmdlRICaptureTaskUpdateEnd$|\(\d+\): graph_task_update_end$")
# Under asynchronous scheduling, vLLM reads a step's tokens here, after it has issued the next step.
LATE_OUTPUT_FRAME = re.compile(r"(model_runner\w*|async_utils)\.py\(\d+\): get_output$")


def has_worker_processes(line: Line) -> bool:
    """Unless told otherwise, vLLM runs the worker in the engine's process when there is only one."""
    if backend := line.value(features.EXECUTOR):
        return backend in ("mp", "ray")
    return any(
        (line.number(size) or 1) > 1 for size in (features.TENSOR_PARALLEL, features.PIPELINE_PARALLEL)
    )
