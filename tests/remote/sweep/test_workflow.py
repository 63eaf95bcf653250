"""Sweeps of the stand-in server, which has a known number of slots and can be made to fail."""

from dataclasses import replace

import pytest

from tests.remote.helpers import User
from tests.standins.waiting import wait_until
from viewer.analysis.sweep.answer import answer_of
from viewer.analysis.sweep.slo import parse_slo
from viewer.model.sweep import Interruption
from viewer.remote.observer import Stage, StageError
from viewer.remote.options import Load
from viewer.remote.sweep.options import SweepOptions, parse_levels
from viewer.remote.sweep.workflow import run_sweep
from viewer.store.servers import Server
from viewer.store.sweeps import read_sweep
from viewer.support.errors import Cancelled, ViewerError

LOAD = Load(requests=8, prompt_tokens=8, max_tokens=4, warm_up=False)


class Tuner(User):
    """`after_first` is done once the first level has finished."""

    def __init__(self, after_first=lambda: None, *, agrees=True, **options):
        super().__init__(**options)
        self.plans, self._after_first, self._agrees = [], after_first, agrees

    def sweep(self, vllm, folder, levels=(1, 2, 4), load=LOAD, **options):
        return run_sweep(
            SweepOptions(Server(url=vllm.url), folder, load, levels, **options), self, self.progress
        )

    def on_sweep(self, sweep):
        action, self._after_first = self._after_first, lambda: None
        action()

    def confirm_load(self, plan):
        self.plans.append(dict(plan))
        return self._agrees


def test_the_search_finds_the_slots_and_names_the_queue(start_vllm, tmp_path):
    vllm = start_vllm(profile_dir=None, slots=3, token_seconds=0.05, flags=["--max-num-seqs", "3"])

    sweep = Tuner().sweep(vllm, tmp_path, (), replace(LOAD, requests=12))

    answer = answer_of(sweep)
    assert ([level.load for level in sweep.levels[:4]], answer.best.load) == ([1, 2, 3, 4], 3)
    assert (answer.findings[0].id, answer.findings[0].command) == ("batch_limit", "--max-num-seqs 8")
    assert answer.beyond.engine.running_peak == 3
    assert answer.beyond.engine.waiting_peak >= 1
    assert read_sweep(tmp_path) == sweep
    assert sweep.finished
    assert sweep.server.flags["--max-num-seqs"] == "3"
    prompts = [event["body"]["prompt"] for event in vllm.events("request")]
    assert len(set(prompts)) == len(prompts) == 12 * len(sweep.levels)


def test_arrivals_keep_their_rate_whatever_the_server_does(start_vllm, tmp_path):
    vllm = start_vllm(slots=1, token_seconds=0.025)

    (level,) = Tuner().sweep(vllm, tmp_path, (50.0,), replace(LOAD, requests=12), by_rate=True).levels

    assert (level.rate, level.concurrency, level.serving.request_count) == (50, None, 12)
    assert level.requests[-1].sent_ns < level.requests[-3].first_token_ns
    assert vllm.starts_and_stops == (0, 0)


def test_nothing_is_sent_until_the_plan_is_accepted(vllm, tmp_path):
    user = Tuner(agrees=False)

    with pytest.raises(Cancelled):
        user.sweep(vllm, tmp_path / "out")

    assert user.plans[0]["Sent to"] == f"{vllm.url}/v1/completions"
    assert "At most 24 in all" in user.plans[0]["Requests"]
    assert not vllm.events("request")
    assert not (tmp_path / "out").exists()


def test_rising_errors_stop_the_sweep(vllm, tmp_path):
    sweep = Tuner(lambda: vllm.behave(stream_error="always")).sweep(vllm, tmp_path)

    good, bad = sweep.levels
    assert (sweep.interruption, sweep.finished, answer_of(sweep).best) == (Interruption.ERRORS, False, good)
    assert 3 <= bad.serving.failed_count == bad.serving.request_count <= 4
    assert "failed mid-stream" in answer_of(sweep).findings[0].evidence


def test_a_server_that_dies_keeps_the_finished_levels(vllm, tmp_path):
    Tuner(vllm.close).sweep(vllm, tmp_path, load=replace(LOAD, warm_up=True))

    assert [level.interruption for level in read_sweep(tmp_path).levels] == [None, Interruption.ERRORS]


def test_a_server_that_hangs_is_given_up_on(vllm, tmp_path):
    sweep = Tuner(lambda: vllm.hold("plain-tokens")).sweep(vllm, tmp_path, patience=1.5)

    hung = sweep.levels[-1].serving
    assert (len(sweep.levels), sweep.interruption, hung.unfinished_count) == (2, Interruption.HUNG, 2)
    assert "p50" in hung.time_to_first_token.at_least
    assert answer_of(sweep).findings[0].title == "The server stopped answering"


def test_a_restart_ends_the_sweep_and_voids_its_counters(vllm, tmp_path):
    sweep = Tuner(lambda: vllm.behave(restarted_after=60)).sweep(vllm, tmp_path)

    assert (len(sweep.levels), sweep.interruption) == (2, Interruption.RESTARTED)
    assert (sweep.levels[1].engine.preemptions, answer_of(sweep).best.load) == (None, 1)


def test_cancel_ends_every_request_and_keeps_the_finished_levels(vllm, tmp_path):
    user = Tuner(lambda: vllm.behave(token_seconds=0.05))
    user.on_text = lambda text: len(vllm.events("request")) == 6 and user.progress.cancel()

    with pytest.raises(Cancelled):
        user.sweep(vllm, tmp_path, (1, 4), replace(LOAD, requests=2, max_tokens=200))

    kept = read_sweep(tmp_path)
    assert ([level.load for level in kept.levels], kept.interruption) == ([1], Interruption.CANCELLED)
    assert wait_until(lambda: len(vllm.events("aborted")) == 4)


def test_load_that_does_not_suit_the_model_ends_at_the_warm_up(start_vllm, tmp_path):
    vllm = start_vllm(max_model_len=2)

    with pytest.raises(StageError, match="max_tokens"):
        Tuner().sweep(vllm, tmp_path, load=replace(LOAD, warm_up=True))

    assert len(vllm.events("request")) == 1


def test_an_embedding_model_is_swept_by_requests(start_vllm, tmp_path):
    vllm = start_vllm(pooling=["/v1/embeddings"])

    sweep = Tuner().sweep(vllm, tmp_path / "one", (2,), slo=parse_slo(["e2e_p50=60s"]))

    serving = answer_of(sweep).best.serving
    assert (serving.prompt_tokens, serving.tokens_per_second, serving.time_to_first_token) == (24, None, None)
    assert "requests/s" in answer_of(sweep).headline
    with pytest.raises(StageError, match="in one piece"):
        Tuner().sweep(vllm, tmp_path / "two", slo=parse_slo(["ttft_p50=1s"]))
    with pytest.raises(StageError, match="another sweep"):
        Tuner().sweep(vllm, tmp_path / "one")


@pytest.mark.usefixtures("brief_captures")
def test_profile_captures_the_best_level_and_the_next(start_vllm, tmp_path):
    vllm = start_vllm(slots=2, token_seconds=0.04)

    sweep = Tuner().sweep(vllm, tmp_path, profile=True)

    assert [(made.load, made.folder) for made in sweep.captures] == [
        (2, "concurrency-2"),
        (4, "concurrency-4"),
    ]
    assert all(made.verdict for made in read_sweep(tmp_path).captures)
    assert vllm.starts_and_stops == (2, 2)


@pytest.mark.usefixtures("brief_captures")
def test_a_cancel_during_a_capture_still_sends_its_one_stop(vllm, tmp_path):
    user = Tuner()
    user.at[Stage.PROFILE] = user.progress.cancel

    with pytest.raises(Cancelled):
        user.sweep(vllm, tmp_path, (1,), profile=True)

    assert vllm.starts_and_stops == (1, 1)
    assert read_sweep(tmp_path).finished


def test_profile_is_refused_before_any_load_where_profiling_is_off(start_vllm, tmp_path):
    vllm = start_vllm(profile_dir=None)

    with pytest.raises(StageError, match="Profiling is not enabled"):
        Tuner().sweep(vllm, tmp_path, profile=True)

    assert not vllm.events("request")


def test_levels_are_read_as_people_write_them():
    assert parse_levels("8, 2，4 2", by_rate=False) == (2, 4, 8)
    assert parse_levels(".5,1.5", by_rate=True) == (0.5, 1.5)
    for text in ("0", "1.5", "-1", "x", "2000", "nan"):
        with pytest.raises(ViewerError, match="not a list of levels"):
            parse_levels(text, by_rate=False)


@pytest.fixture
def brief_captures(monkeypatch):
    monkeypatch.setattr("viewer.remote.options.STEADY_CAP_SECONDS", 0.2)
    monkeypatch.setattr("viewer.remote.sweep.captures._LEAST_DELAY_SECONDS", 0.1)
