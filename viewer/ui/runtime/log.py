"""The log file."""

import faulthandler
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from viewer.store.folders import data_folder

_LARGEST_BYTES = 1_000_000


def log_path() -> Path:
    return data_folder() / "logs" / "ascend-viewer.log"


@contextmanager
def logging_to_file() -> Iterator[None]:
    """Only our own loggers are kept: a library's may quote a secret. Without a writable folder, none are."""
    logger, path = logging.getLogger("viewer"), log_path()
    with ExitStack() as stack:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            handler = RotatingFileHandler(
                path, maxBytes=_LARGEST_BYTES, backupCount=2, encoding="utf-8", errors="backslashreplace"
            )
            stack.callback(handler.close)
            handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
            logger.addHandler(handler)
            logger.setLevel(logging.INFO)
            stack.callback(logger.removeHandler, handler)
            if not faulthandler.is_enabled():
                faulthandler.enable(stack.enter_context(path.with_name("crashes.log").open("ab")))
                stack.callback(faulthandler.disable)
        yield
