import json
import shutil
import subprocess
import sys

import pytest

from viewer.support.quoting import command_line

PLAIN = ["C:\\runs\\采集", "C:\\my runs\\a&b (1)^,;", "it's", "20.5:80", "@a", "#1"]
SPECIAL = ["a$b $(exit 3)", "100%PATH%!x!", "it's ‘so’ & “so”; exit 3", "back`tick"]
ECHO = "import json, sys; print(json.dumps(sys.argv[1:]))"


def test_windows_gets_double_quotes_where_both_shells_read_them_alike():
    line = command_line(["ascend-viewer", "C:\\my runs\\a&b", "C:\\runs", "--range", "1:2.5"], "win32")
    assert line == 'ascend-viewer "C:\\my runs\\a&b" C:\\runs --range 1:2.5'


def test_otherwise_the_line_is_for_powershell_alone():
    assert (
        command_line(["ascend-viewer", "C:\\100% it's $5"], "win32") == "& ascend-viewer 'C:\\100% it''s $5'"
    )


@pytest.mark.parametrize(
    ("shell", "platform", "words"),
    [
        ("sh", "linux", [*PLAIN, *SPECIAL, "\x1b[0m\t\n", "gbk \udcb2\udcc9/x"]),
        ("pwsh", "win32", PLAIN),
        ("pwsh", "win32", PLAIN + SPECIAL),
    ],
    ids=["sh", "double quotes", "single quotes"],
)
def test_a_real_shell_gives_the_words_back(shell, platform, words, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    (tmp_path / "echo.py").write_text(ECHO)
    line = command_line([sys.executable, "echo.py", *words], platform)
    done = subprocess.run([shell, "-c", line], cwd=tmp_path, capture_output=True, check=True)
    assert json.loads(done.stdout) == words
