"""The list of saved servers, which ends with a blank one."""

from PySide6.QtWidgets import QComboBox

from viewer.store.servers import Server, saved_servers
from viewer.support.i18n import _
from viewer.ui.capture.access import same_settings

_WIDTH = 380


class SavedServersBox(QComboBox):
    def __init__(self) -> None:
        super().__init__()
        self.servers: list[Server] = []
        self.setAccessibleName(_("Saved servers"))
        self.setFixedWidth(_WIDTH)

    @property
    def chosen(self) -> Server | None:
        index = self.currentIndex()
        return self.servers[index] if 0 <= index < len(self.servers) else None

    def reload(self) -> None:
        """The latest is then chosen."""
        self.servers = saved_servers()
        self.clear()
        self.addItems([*(server.name for server in self.servers), _("New server")])

    def choose(self, wanted: Server) -> None:
        """The one with these settings, or the blank one."""
        places = (place for place, server in enumerate(self.servers) if same_settings(server, wanted))
        self.setCurrentIndex(next(places, len(self.servers)))

    def compare(self, typed: Server) -> None:
        """Say so when the fields no longer hold the server that this names."""
        for place, server in enumerate(self.servers):
            edited = place == self.currentIndex() and not same_settings(server, typed)
            self.setItemText(place, _("Edited: {name}").format(name=server.name) if edited else server.name)
