"""Choosing the process behind a URL."""

from viewer.remote.server.discovery import Process, choose_process


def test_a_process_is_never_guessed():
    one, two = Process(1, (1,), (8000,), 10.0, "a"), Process(2, (2,), (8000,), 20.0, "b")

    assert choose_process([one, two], 8000, 20.0) == two
    assert choose_process([one, two], 8000, None) is None
    assert choose_process([one], 9000, None) is None
