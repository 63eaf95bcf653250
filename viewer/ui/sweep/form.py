"""The Sweep dialog's form. Its first tab is all that a first sweep needs."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QTabWidget

from viewer.analysis.sweep.slo import objective_text, parse_slo
from viewer.remote.options import Load
from viewer.remote.sweep.options import MAX_TOKENS, MOST_LOAD, SweepOptions, parse_levels
from viewer.support.errors import ViewerError
from viewer.support.i18n import N_, _
from viewer.support.prose import join_sentences, labelled
from viewer.ui.capture.fields import Choice, Form, Line, Number, padded
from viewer.ui.capture.load_card import LoadCard
from viewer.ui.capture.output_form import OutputForm
from viewer.ui.capture.server_card import ServerCard
from viewer.ui.widgets.cards import Banner, Card
from viewer.ui.widgets.layout import STRETCH, holding, row

_KINDS = {"concurrency": N_("Concurrency"), "rate": N_("Arrivals/s")}


class SweepForm(QTabWidget):
    def __init__(self) -> None:
        super().__init__()
        self.server = ServerCard(_("Server"))
        self.server.ssh.setPlaceholderText(_("Only for profiling, or to record the launch options"))
        self.slo = Line(_("Such as: ttft_p99=500ms, tpot_p90=50ms"))
        self.kind = Choice(_KINDS)
        self.levels = Line(_("Such as 1, 2, 4. Leave it empty to search for the best level"))
        self.most = Number(MOST_LOAD, 1, MOST_LOAD)
        self.profile = QCheckBox(_("Then capture at the best level, and just past it."))
        self.problem = Banner("", "danger")
        self.load = LoadCard(for_sweep=True)
        self.load.fill(Load(max_tokens=MAX_TOKENS))
        self.output = OutputForm()
        self.output.show_field(self.output.all_files, False)
        self.output.show_field(self.output.tables_only, False)
        form, levels = Form(), holding(row(self.kind, (self.levels, 1)))
        form.add(
            "SLO", self.slo, _("Limits on the time to first token (ttft), per token (tpot) or in all (e2e).")
        )
        form.add(_("Levels"), levels)
        form.add(_("Up to"), self.most, _("The highest level that a search may try."))
        form.add("", self.profile)
        for field in (self.kind, self.levels):
            field.setAccessibleName(_("Levels"))
        self.addTab(padded(self.server, Card("", self.problem, form), STRETCH), _("Sweep"))
        self.addTab(padded(self.load, STRETCH), _("Load"))
        self.addTab(padded(Card("", self.output), STRETCH), _("Output"))

    def options(self) -> SweepOptions | None:
        """None after pointing at what is wrong."""
        by_rate, field = self.kind.currentData() == "rate", self.slo
        self.problem.set_text("")
        if not self.server.validate():
            self.setCurrentIndex(0)
            return None
        try:
            slo, field = parse_slo([self.slo.value]), self.levels
            levels = parse_levels(self.levels.value, by_rate=by_rate)
        except ViewerError as error:
            self.problem.set_text(labelled(error.subject, join_sentences([error.cause, error.remedy])))
            self.setCurrentIndex(0)
            field.setFocus()
            return None
        return SweepOptions(
            server=self.server.access().server,
            destination=self.output.new_destination(),
            load=replace(self.load.load(), baseline=None),
            levels=levels,
            by_rate=by_rate,
            most=self.most.count,
            slo=slo,
            profile=self.profile.isChecked(),
            label=self.output.label.value,
        )

    def fill(self, options: SweepOptions) -> None:
        """Repeat an earlier sweep, so that the two can be compared."""
        self.server.fill(options.server)
        self.slo.setText(", ".join(map(objective_text, options.slo)))
        self.kind.choose("rate" if options.by_rate else "concurrency")
        self.levels.setText(", ".join(f"{level:g}" for level in options.levels))
        self.most.setValue(options.most)
        self.profile.setChecked(options.profile)
        self.load.fill(options.load)
        if options.destination.parent != self.output.new_destination().parent:
            self.output.folder.set_paths([options.destination.parent])
