"""What keeps a capture from hurting the server."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox

from viewer.remote.options import MIN_FREE_BYTES, CaptureOptions
from viewer.support.i18n import _
from viewer.ui.capture.fields import Form, Number
from viewer.ui.widgets.cards import Card

_GIGABYTE = 10**9
_MINUTE = 60


class LimitsCard(Card):
    def __init__(self) -> None:
        super().__init__()
        self.cap = Number(0, 0, 3600, "s", decimals=1, unset=_("Automatic"))
        self.delay = Number(0, 0, 3600, "s", decimals=1, unset=_("None"))
        self.min_free = Number(MIN_FREE_BYTES / _GIGABYTE, 0, 100_000, "GB", decimals=1)
        self.start_timeout = Number(CaptureOptions.start_timeout, 1, 3600, "s")
        self.stop_timeout = Number(CaptureOptions.stop_timeout / _MINUTE, 1, 1440, "min")
        self.ignore_unfinished = QCheckBox(_("Ignore unfinished output on the server"))
        form = Form()
        for name, field, hint in (
            (
                _("Time cap"),
                self.cap,
                _("The profiler is stopped then, even in mid-request. A long profile can reach tens of GB."),
            ),
            (_("Delay"), self.delay, _("The load runs this long first, so that steady load is profiled.")),
            (_("Free disk"), self.min_free, _("With less on the server, the profile is refused or ended.")),
            (_("Wait for the start"), self.start_timeout, _("After this, you are offered the stop.")),
            (_("Wait for the stop"), self.stop_timeout, _("The stop is never sent twice, answered or not.")),
            (
                "",
                self.ignore_unfinished,
                _("It usually means that someone else is profiling, and our stop would end their profile."),
            ),
        ):
            form.add(name, field, hint)
        self.body.addWidget(form)

    def bound(self, options: CaptureOptions) -> CaptureOptions:
        return replace(
            options,
            max_seconds=self.cap.value() or None,
            delay=self.delay.value(),
            min_free_bytes=round(self.min_free.value() * _GIGABYTE),
            start_timeout=self.start_timeout.value(),
            stop_timeout=self.stop_timeout.value() * _MINUTE,
            ignore_unfinished=self.ignore_unfinished.isChecked(),
        )

    def fill(self, options: CaptureOptions) -> None:
        """All but the leave to ignore unfinished output, which is given for one capture."""
        self.cap.setValue(options.max_seconds or 0)
        self.delay.setValue(options.delay)
        self.min_free.setValue(options.min_free_bytes / _GIGABYTE)
        self.start_timeout.setValue(options.start_timeout)
        self.stop_timeout.setValue(options.stop_timeout / _MINUTE)
