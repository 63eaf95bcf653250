"""What the server is to do while it is profiled."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from viewer.remote.options import Load, LoadKind
from viewer.support.i18n import N_, _
from viewer.ui.capture.fields import Choice, Form, Line, Number, PathLine
from viewer.ui.widgets.cards import Card
from viewer.ui.widgets.text import set_tooltip

_KINDS = {
    LoadKind.TEXT: N_("Text requests"),
    LoadKind.IMAGE: N_("Requests with an image"),
    LoadKind.AUDIO: N_("Requests with audio"),
    LoadKind.BODIES: N_("Request bodies from a JSON or JSONL file"),
    LoadKind.COMMAND: N_("My own command"),
    LoadKind.TIMER: N_("None: watch other traffic for a set time"),
    LoadKind.MANUAL: N_("None: I press Start and Stop"),
}
_FILE_HINTS = {
    LoadKind.IMAGE: N_("Your own images. Without any, each request gets a generated one"),
    LoadKind.AUDIO: N_("Your own sound files. Without any, each request gets a generated one"),
    LoadKind.BODIES: N_("A JSON list of bodies, or one body a line"),
}
_GENERATED = (LoadKind.TEXT, LoadKind.IMAGE, LoadKind.AUDIO)
_BUILT_IN = (*_GENERATED, LoadKind.BODIES)


class LoadCard(Card):
    changed = Signal()

    def __init__(self, *, for_sweep: bool = False) -> None:
        """A sweep sends all its load itself, and chooses the concurrency."""
        super().__init__()
        usual, self._for_sweep = Load(), for_sweep
        self.kinds = Choice({kind: text for kind, text in _KINDS.items() if kind.built_in or not for_sweep})
        self.files = PathLine("files")
        self.command = Line(_("Such as: ais_bench --models … --datasets …"))
        self.seconds = Number(usual.seconds, 0.1, 3600, "s", decimals=1)
        self.requests = Number(0, 0, 1_000_000, unset=_("Automatic"))
        self.concurrency = Number(usual.concurrency, 1, 1024)
        self.prompt_tokens = Number(usual.prompt_tokens, 1, 1_000_000)
        self.max_tokens = Number(usual.max_tokens, 1, 1_000_000)
        self.image_size = Number(usual.image_size, 16, 8192, "px")
        self.audio_seconds = Number(usual.audio_seconds, 0.1, 600, "s", decimals=1)
        self.url = Line(_("The profiled servers, unless you give a proxy's URL"))
        self.warm_up = QCheckBox(_("Warm up first"))
        self.warm_up.setChecked(usual.warm_up)
        self.baseline = QCheckBox(_("Run it once unprofiled, to measure the profiler's overhead"))
        self._form = Form()
        self._kinds_of: dict[QWidget, tuple[LoadKind, ...]] = {}
        self._lay_out()
        self.kinds.currentIndexChanged.connect(self._follow_kind)
        self.seconds.valueChanged.connect(self.changed)
        self._follow_kind()

    @property
    def kind(self) -> LoadKind:
        return LoadKind(self.kinds.currentData())

    def load(self) -> Load:
        return Load(
            kind=self.kind,
            requests=self.requests.count or None,
            concurrency=self.concurrency.count,
            prompt_tokens=self.prompt_tokens.count,
            max_tokens=self.max_tokens.count,
            files=self.files.paths,
            image_size=self.image_size.count,
            audio_seconds=self.audio_seconds.value(),
            command=self.command.value,
            seconds=self.seconds.value(),
            url=self.url.value,
            warm_up=self.warm_up.isChecked(),
            baseline=self.baseline.isChecked(),
        )

    def fill(self, load: Load) -> None:
        self.kinds.choose(load.kind)
        self.requests.setValue(load.requests or 0)
        for name in ("concurrency", "prompt_tokens", "max_tokens", "image_size", "audio_seconds", "seconds"):
            getattr(self, name).setValue(getattr(load, name))
        self.files.set_paths(load.files)
        self.command.setText(load.command)
        self.url.setText(load.url)
        self.warm_up.setChecked(load.warm_up)
        self.baseline.setChecked(bool(load.baseline))

    def _lay_out(self) -> None:
        lines: list[tuple[str, QWidget, str, tuple[LoadKind, ...]]] = [
            (_("Load"), self.kinds, "", tuple(LoadKind)),
            (_("Files"), self.files, "", tuple(_FILE_HINTS)),
            (
                _("Command"),
                self.command,
                _("It runs in this machine's shell. The profile ends when it does, or at the time cap."),
                (LoadKind.COMMAND,),
            ),
            (_("Duration"), self.seconds, _("A few seconds hold many steps."), (LoadKind.TIMER,)),
            (
                _("Requests"),
                self.requests,
                _("Automatic is a few, or each body of a file once. After a delay, as many as fit."),
                _BUILT_IN,
            ),
            (_("Concurrency"), self.concurrency, _("How many are open at once."), _BUILT_IN),
            (
                _("Prompt tokens"),
                self.prompt_tokens,
                _("Roughly. No two prompts are alike, so caches hide no work."),
                _GENERATED,
            ),
            (_("Output tokens"), self.max_tokens, _("Each is a decode step in the trace."), _GENERATED),
            (_("Image size"), self.image_size, _("Each side of a generated image."), (LoadKind.IMAGE,)),
            (_("Audio length"), self.audio_seconds, _("Of a generated sound."), (LoadKind.AUDIO,)),
            (_("Send to"), self.url, "", _BUILT_IN),
            ("", self.warm_up, "", _BUILT_IN),
            ("", self.baseline, "", (*_BUILT_IN, LoadKind.COMMAND)),
        ]
        hints: dict[QWidget, str] = {
            self.requests: _("At each level. Automatic is about 100, or what fits in 10 s."),
            self.max_tokens: _("Length of each answer."),
        }
        for name, field, hint, kinds in lines:
            self._form.add(name, field, hints.get(field, hint) if self._for_sweep else hint)
            self._kinds_of[field] = kinds
        if self._for_sweep:
            self._kinds_of |= {self.concurrency: (), self.baseline: ()}
            self.url.setPlaceholderText(_("The server itself, unless you give a proxy's URL"))
        set_tooltip(self.url, _("With separate prefill and decode servers, this is the proxy before them."))
        self.body.addWidget(self._form)

    def _follow_kind(self) -> None:
        for field, kinds in self._kinds_of.items():
            self._form.show_field(field, self.kind in kinds)
        self.files.line.clear()  # images are no use as audio
        self.files.line.setPlaceholderText(_(_FILE_HINTS[self.kind]) if self.kind in _FILE_HINTS else "")
        # A command's second run may repeat its prompts, and so be served from the cache.
        self.baseline.setChecked(self.kind.built_in)
        self.changed.emit()
