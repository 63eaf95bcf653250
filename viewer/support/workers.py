"""Worker processes.

They are started with `subprocess`, because `multiprocessing` would run a user's script or notebook again.
A worker ends when its pipe closes, so none outlives its parent.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import IO, Any, Self, TypeVar

from viewer.support.errors import ViewerError, out_of_memory
from viewer.support.i18n import LANGUAGE_VARIABLE, language
from viewer.support.memory import available_bytes
from viewer.support.progress import Progress

T = TypeVar("T")
R = TypeVar("R")

WORKER_BYTES = 200_000_000  # with the libraries loaded, and at work on a small rank

_FLAG = "--worker-process"
_START = "import sys; sys.path[:] = sys.argv[1:]; from viewer.support.workers import _serve; _serve()"
_POLL_SECONDS = 0.05
# Idle BLAS threads spin, and nothing here multiplies matrices.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1"}


class WorkerLost(Exception):
    """The process could not start, or ended without an answer."""


class Worker:
    """One process that runs module-level functions, one at a time."""

    def __init__(self) -> None:
        frozen = getattr(sys, "frozen", False)
        try:
            self._process = subprocess.Popen(
                [sys.executable, _FLAG] if frozen else [sys.executable, "-c", _START, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**os.environ, **_ENVIRONMENT, LANGUAGE_VARIABLE: language()},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise WorkerLost(error) from error
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._listener = threading.Thread(
            target=_listen, args=(self._process.stdout, self._answers), daemon=True
        )
        self._listener.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._listener.join()
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                assert pipe
                pipe.close()

    def call(self, function: Callable[[T, Progress], R], argument: T, progress: Progress) -> R:
        """`function(argument, progress)` in the process. After a cancel the worker can only be closed."""
        try:
            assert self._process.stdin
            _send(self._process.stdin, (function, argument))
        except (OSError, ValueError) as error:
            raise WorkerLost(error) from error
        while True:
            progress.check()
            try:
                answer = self._answers.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            match answer:
                case ("progress", text, fraction):
                    progress.report(text, fraction)
                case ("result", result):
                    return result  # type: ignore[no-any-return]
                case ("error", error):
                    raise error
                case _:
                    self._answers.put(None)
                    raise WorkerLost(self._process.poll())


class WorkerPool:
    """Workers that start when a call finds none idle, and serve later calls too. Threads may share it."""

    def __init__(self) -> None:
        self._idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        while not self._idle.empty():
            self._idle.get().close()

    def call(self, function: Callable[[T, Progress], R], argument: T, progress: Progress) -> R:
        try:
            worker = self._idle.get_nowait()
        except queue.Empty:
            worker = Worker()
        with ExitStack() as on_failure:
            on_failure.enter_context(worker)
            result = worker.call(function, argument, progress)
            on_failure.pop_all()
        self._idle.put(worker)
        return result


def workers_for(tasks: int, worth_a_start: int) -> int:
    """As many as there are cores, memory and `worth_a_start` tasks for. 0 where not even two would pay."""
    if (count := min(core_count(), tasks // worth_a_start)) > 1:
        count = min(count, available_bytes() // WORKER_BYTES)
    return count if count > 1 else 0


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_threads(
    function: Callable[[T, Progress], R], items: Iterable[T], count: int
) -> Generator[tuple[T, R], None, None]:
    """Each item with its result, in order. Only a few items are taken ahead, which bounds the memory."""
    running = Progress()
    with ExitStack() as stack:
        threads = ThreadPoolExecutor(count)
        stack.callback(threads.shutdown, cancel_futures=True)
        stack.callback(running.cancel)
        pending: deque[tuple[T, Future[R]]] = deque()
        for item in items:
            pending.append((item, threads.submit(function, item, running)))
            if len(pending) > 2 * count:
                oldest, future = pending.popleft()
                yield oldest, future.result()
        for oldest, future in pending:
            yield oldest, future.result()


def map_in_workers(
    function: Callable[[T, Progress], R], items: Iterable[T], count: int
) -> Generator[tuple[T, R], None, None]:
    """The same, for work that holds the interpreter's lock."""
    idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()

    def run(item: T, running: Progress) -> R:
        worker = idle.get()
        try:
            return worker.call(function, item, running)
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        for _number in range(count):
            idle.put(stack.enter_context(Worker()))
        yield from map_in_threads(run, items, count)


def serve_if_worker() -> None:
    """A frozen app starts its workers through its own executable, so its entry point calls this first."""
    if sys.argv[1:] == [_FLAG]:
        _serve()


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl+C means
    # The pipes move aside, out of reach of a stray print and of this worker's own workers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    calls = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    try:
        while True:
            function, argument = pickle.load(calls)
            _send(answers, _answer(function, argument, answers))
    except (EOFError, OSError, pickle.UnpicklingError):
        pass  # the parent has gone
    os._exit(0)


def _answer(function: Callable[[T, Progress], R], argument: T, answers: IO[bytes]) -> tuple[str, object]:
    try:
        return "result", function(argument, Progress(lambda *report: _send(answers, ("progress", *report))))
    except (ViewerError, MemoryError, WorkerLost) as error:
        return "error", error
    except Exception as error:
        if out_of_memory(error):
            return "error", MemoryError()
        # Not every exception survives pickling, and none keeps its traceback.
        return "error", RuntimeError(traceback.format_exc())


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _listen(pipe: IO[bytes], answers: queue.SimpleQueue[Any]) -> None:
    try:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                answers.put(pickle.load(pipe))
    finally:
        answers.put(None)
