"""Running a command in this process."""

import pytest

from viewer.cli.main import main


def run(*arguments):
    """The exit status, or the message of a failure."""
    with pytest.raises(SystemExit) as stopped:
        main([*map(str, arguments)])
    return stopped.value.code
