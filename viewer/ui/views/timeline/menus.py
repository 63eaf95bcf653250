"""Menus that collapse, pin and hide lanes."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from viewer.support.i18n import _
from viewer.ui.views.timeline.layout import Track
from viewer.ui.views.timeline.scene import Scene
from viewer.ui.widgets.text import without_mnemonics

_LONGEST = 80


def menu_text(text: str) -> str:
    """A menu reads & as a mnemonic and a tab as the start of a shortcut."""
    return without_mnemonics(" ".join(text[:_LONGEST].split()))


def add_action(menu: QMenu, text: str, run: Callable[[], object], checked: bool | None = None) -> QAction:
    action = menu.addAction(text)
    action.setCheckable(checked is not None)
    action.setChecked(bool(checked))
    action.triggered.connect(lambda: run())
    return action


def empty_menu(menu: QMenu) -> None:
    """`QMenu.clear` alone keeps the submenus alive."""
    menu.clear()
    for child in menu.children():
        if isinstance(child, QMenu):
            child.deleteLater()


def add_lane_actions(menu: QMenu, scene: Scene, track: Track) -> None:
    if track.collapsible:
        text = _("Expand") if track.collapsed else _("Collapse")
        add_action(menu, text, partial(scene.switch, [track], "collapsed", not track.collapsed))
    if track.preview:
        add_action(
            menu, _("Show all levels"), partial(scene.switch, [track], "full", not track.full), track.full
        )
    text = _("Unpin") if track.pinned else _("Pin to the top")
    add_action(menu, text, partial(scene.switch, [track], "pinned", not track.pinned))
    add_action(menu, _("Hide"), partial(scene.switch, [track], "hidden", True))


def add_layout_actions(menu: QMenu, scene: Scene) -> None:
    tracks = scene.layout.tracks
    hidden = [track for track in tracks if track.hidden]
    add_action(menu, _("Expand all"), partial(expand_all, scene))
    add_action(
        menu,
        _("Collapse all"),
        partial(scene.switch, [t for t in tracks if t.collapsible], "collapsed", True),
    )
    add_action(menu, _("Show hidden lanes"), partial(scene.switch, hidden, "hidden", False)).setEnabled(
        bool(hidden)
    )


def add_visibility_actions(menu: QMenu, scene: Scene, tracks: Sequence[Track]) -> None:
    """A tick for each lane, in submenus that mirror the groups."""
    for track in tracks:
        toggle = partial(scene.switch, [track], "hidden", not track.hidden)
        if track.children:
            group = menu.addMenu(menu_text(track.title))
            add_action(group, _("Show this group"), toggle, not track.hidden)
            group.addSeparator()
            add_visibility_actions(group, scene, track.children)
        else:
            add_action(menu, f"{menu_text(track.title)}\t{menu_text(track.note)}", toggle, not track.hidden)


def expand_all(scene: Scene) -> None:
    scene.switch(scene.layout.tracks, "full", True)
    scene.switch(scene.layout.tracks, "collapsed", False)
