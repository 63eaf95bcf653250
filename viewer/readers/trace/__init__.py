"""Chrome-trace JSON: Ascend's trace_view.json and msprof_*.json, and PyTorch's own traces.

`blocks` cuts a file anywhere, `scanning` finds the events in a block and `columns` makes arrays of them,
all three on every core for a large file. `compiled` does the last two faster, where it was built.
`stream` joins the blocks, and `content` builds the model.
Instant, async and sample events are left out on purpose: no view shows them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from viewer.readers.trace.arguments import read_event_args
    from viewer.readers.trace.content import TraceContent, read_trace

__all__ = ["TraceContent", "read_event_args", "read_trace"]


def __getattr__(name: str) -> object:
    """Imported on first use, so that the parsing workers start without the other readers."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(
        import_module(f"{__name__}.{'arguments' if name == 'read_event_args' else 'content'}"), name
    )
