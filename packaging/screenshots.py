"""Make the pictures in the README and the manual, from the simulated capture.

python packaging/screenshots.py        (without a display: xvfb-run -a python packaging/screenshots.py)
"""

import os
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent.parent / "docs" / "images"
# File name, view, language and theme.
SHOTS = (
    ("overview", "overview", "en", "light"),
    ("overview.zh-CN", "overview", "zh_CN", "light"),
    ("gaps", "gaps", "en", "light"),
    ("timeline", "timeline", "en", "dark"),
)


def main() -> None:
    for name, view, language, theme in SHOTS:
        options = ["--view", view, "--theme", theme, "--size", "1280x720"]
        subprocess.run(
            [sys.executable, "-m", "viewer", "--demo", *options, "--screenshot", str(FOLDER / f"{name}.png")],
            env={**os.environ, "ASCEND_VIEWER_LANG": language},
            check=True,
        )


if __name__ == "__main__":
    main()
