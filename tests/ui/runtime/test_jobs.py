import threading

import shiboken6

from viewer.support.errors import ViewerError
from viewer.ui.runtime.jobs import Job, UnexpectedError


def until_cancelled(progress):
    progress.sleep(100)


def test_work_runs_off_the_ui_thread_and_answers_on_it(settle):
    job, seen = Job(), []
    job.progressed.connect(lambda text, fraction: seen.append((text, fraction)))

    def work(progress):
        progress.report("half", 0.5)
        return threading.current_thread()

    job.start(work, lambda worker: seen.append((worker is threading.current_thread(), job.busy)))
    assert job.busy
    settle()
    assert seen == [("half", 0.5), (False, False)]


def test_a_newer_start_drops_the_older_answer(settle):
    job, answers, release = Job(), [], threading.Event()
    job.start(lambda progress: release.wait() and "old", answers.append)
    job.start(lambda progress: "new", answers.append)
    release.set()
    settle()
    assert answers == ["new"]


def test_cancelling_or_deleting_stops_the_work_without_a_word(settle):
    cancelled, deleted, answers = Job(), Job(), []
    for job in (cancelled, deleted):
        job.start(until_cancelled, answers.append, answers.append)
    cancelled.cancel()
    shiboken6.delete(deleted)
    settle()
    assert not cancelled.busy
    assert answers == []


def test_a_defect_is_logged_and_arrives_as_a_readable_error(settle, caplog):
    job, errors = Job(), []
    job.start(lambda progress: 1 / 0, errors.append, errors.append)
    settle()
    assert isinstance(errors[0], UnexpectedError)
    assert "ZeroDivisionError" in errors[0].cause
    assert "Traceback" in caplog.text
    caplog.clear()


def test_running_out_of_memory_is_explained_and_not_called_a_defect(settle, monkeypatch):
    def no_stack(thread):
        raise RuntimeError("can't start new thread")

    job, errors = Job(), []
    job.start(lambda progress: bytearray(2**62), errors.append, errors.append)
    settle()
    monkeypatch.setattr(threading.Thread, "start", no_stack)
    job.start(lambda progress: None, errors.append, errors.append)
    settle()
    assert ([error.subject for error in errors], job.busy) == (["Out of memory"] * 2, False)


def test_an_error_that_nobody_handles_reaches_the_application(settle, qtbot):
    def work(progress):
        raise ViewerError("file", "cause", "remedy")

    job = Job()
    with qtbot.captureExceptions() as exceptions:
        job.start(work, print)
        settle()
    assert [error.cause for _, error, _ in exceptions] == ["cause"]


def test_what_the_work_holds_is_released_on_the_ui_thread(settle):
    released_on = []

    class Held:
        def work(self, progress):
            until_cancelled(progress)

        def __del__(self):
            released_on.append(threading.current_thread())

    job = Job()
    job.start(Held().work, print)
    job.cancel()
    settle()
    assert released_on == [threading.main_thread()]
