"""Functions for worker processes to run."""

import os
import time

from viewer.support.errors import ViewerError
from viewer.support.workers import Worker


def double(number, progress):
    print("a stray print must not reach the pipe")
    progress.report("doubling", 0.5)
    return number * 2


def refuse(subject, progress):
    raise ViewerError(subject, "cause", "remedy")


def die(nothing, progress):
    os._exit(9)


def process_id(nothing, progress):
    return os.getpid()


def hang_with_a_worker(nothing, progress):
    with Worker() as worker:
        progress.report(f"{os.getpid()} {worker.call(process_id, None, progress)}")
        time.sleep(1000)
