"""Follows a profile directory's growth and free space, on a thread that cannot delay the stop."""

import threading
from collections.abc import Sequence
from contextlib import suppress

from viewer.remote.fetch.outputs import Output
from viewer.remote.onserver import folders
from viewer.remote.server.instance import Folder, Instance
from viewer.remote.transport.background import in_background
from viewer.support.errors import ViewerError

INTERVAL_SECONDS = 0.5


class FolderWatch:
    def __init__(self, instance: Instance, earlier: Sequence[str]) -> None:
        self.free_bytes: int | None = None
        self.new_bytes = 0
        self._host = instance.host
        self._directory = instance.profile_dir
        self._earlier = list(earlier)
        self._ended = threading.Event()
        in_background(self._run)

    def end(self) -> None:
        self._ended.set()

    def _run(self) -> None:
        call = self._host.call_once
        while not self._ended.wait(INTERVAL_SECONDS):
            with suppress(ViewerError):
                self.free_bytes = call(folders.describe_folder, Folder, path=self._directory).free_bytes
                new = call(folders.list_outputs, list[Output], path=self._directory, skip=self._earlier)
                self.new_bytes = sum(output.size for output in new)
