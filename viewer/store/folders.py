"""Where the app keeps things."""

import os
from pathlib import Path

import platformdirs

_APP = "ascend-trace-viewer"


def cache_folder() -> Path:
    """What can be rebuilt."""
    return Path(os.environ.get("ASCEND_VIEWER_CACHE_DIR") or platformdirs.user_cache_dir(_APP, False))


def data_folder() -> Path:
    """What the user would miss: settings, saved servers, markers and the list of pulled captures."""
    return Path(os.environ.get("ASCEND_VIEWER_DATA_DIR") or platformdirs.user_data_dir(_APP, False))
