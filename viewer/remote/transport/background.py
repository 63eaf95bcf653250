"""Blocking calls on threads of their own, so that a silent server can hold up neither Cancel nor exit."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from viewer.support.progress import Progress

T = TypeVar("T")

TICK_SECONDS = 0.05


def in_background(work: Callable[[], T]) -> Future[T]:
    # Not an executor: Python joins those threads at exit.
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def result_of(future: Future[T], progress: Progress) -> T:
    """Wait for a result, unless cancelled first."""
    while wait([future], TICK_SECONDS).not_done:
        progress.check()
    return future.result()
