import os
import shutil
import sys

import pytest

from viewer.store.settings import read_settings
from viewer.ui.views.registry import VIEWS


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_a_folder_whose_name_is_gbk_opens_in_every_view_and_is_remembered(
    window, settle, two_ranks, tmp_path
):
    folder = shutil.copytree(two_ranks, tmp_path / os.fsdecode("测试".encode("gbk")))
    (folder / "capture_record.json").unlink()

    page = window.open_path(folder)
    settle()
    for view in VIEWS:
        page.workspace.show_view(view)
        settle()

    assert (page.error, page.windowTitle()) == (None, "测试")
    assert [(entry.path, entry.label) for entry in read_settings().recent] == [(str(folder), "测试")]
