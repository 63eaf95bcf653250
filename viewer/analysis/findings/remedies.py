"""What to change for each finding. The first row that suits the server is used."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from viewer.analysis.findings.device_remedies import DEVICE_REMEDIES
from viewer.analysis.findings.finding import Advice
from viewer.analysis.findings.host_remedies import HOST_REMEDIES
from viewer.analysis.findings.limit_remedies import LIMIT_REMEDIES
from viewer.analysis.findings.remedy import Remedy
from viewer.analysis.findings.server import Server
from viewer.releases import deployment, features
from viewer.releases.edits import Edit, apply_edit
from viewer.releases.line import Line
from viewer.releases.shell import changes_text, compare_lines
from viewer.releases.vocabulary import short_function
from viewer.support.i18n import N_, _
from viewer.support.prose import join_sentences

# Overlap gains nothing where the device never holds the host up, which only a replay can tell.
_OVERLAP = Edit("async_scheduling")


def choose_remedy(finding_id: str, server: Server, **given: Any) -> Advice:
    """What a finding may give, beside the values that its texts name:

    - `sizes`: the tokens of the decode steps that ran without a graph;
    - `limit`: the batch size or token budget that would be enough;
    - `modality` ("image" or "audio"), `quantised`, `function` and `uneven_engines`;
    - `in_the_server`: the function is a part of vLLM, and none of the user's;
    - `thinly_spread`: False where a faster host would not help.
    """
    rows, values = REMEDIES[finding_id], _values(server, given)
    advice = _first_that_suits(rows, server, values)
    if _OVERLAP not in advice.edits:
        return advice
    others = [remedy for remedy in rows if remedy.edit != _OVERLAP]
    return replace(advice, instead=_first_that_suits(others, server, values))


def _first_that_suits(rows: Iterable[Remedy], server: Server, values: dict[str, Any]) -> Advice:
    texts: list[str] = []
    line, commands, edits = server.line, [], []
    for remedy in rows:
        values["unadvised"] = not texts
        if not all(values.get(name) for name in remedy.needs) or not remedy.when(server):
            continue
        if edit := remedy.edit(server, values) if callable(remedy.edit) else remedy.edit:
            if (changed := apply_edit(line, edit)) in (None, line):
                continue
            line = changed or line
            edits.append(edit)
        texts.append(_(remedy.text).format(**values))
        commands.append(remedy.command)
        if not remedy.goes_on:
            break
    command = changes_text(compare_lines(server.line, line)) or commands[-1]
    return Advice(join_sentences([*texts, *_cautions(server.line, line, edits)]), command, tuple(edits))


def _values(server: Server, given: dict[str, Any]) -> dict[str, Any]:
    modality = given.get("modality") or server.signs.load_media
    return {
        "thinly_spread": True,
        **given,
        "quantised": given.get("quantised") or server.is_quantised,
        "function": short_function(given.get("function") or ""),
        "media": modality or "multimodal" in server.line.model_traits,
        **({modality: True} if modality else {}),
    }


def _cautions(old: Line, new: Line, edits: list[Edit]) -> Iterator[str]:
    """What an edit has brought along, and what pasting it could lose."""
    names = {edit.name for edit in edits}
    if old.number(features.TASK_QUEUE) == 2 != new.number(features.TASK_QUEUE):
        yield _("Also set TASK_QUEUE_ENABLE=1: at 2, torch_npu refuses to capture a graph.")
    was_blocking = old.is_on(features.LAUNCH_BLOCKING) and not new.is_on(features.LAUNCH_BLOCKING)
    if was_blocking and "launch_blocking_off" not in names:
        yield _("Also unset ASCEND_LAUNCH_BLOCKING, which makes the host wait for every kernel.")
    if deployment.listed_sizes(old) != deployment.listed_sizes(new) and "graph_sizes" not in names:
        yield _("The capture sizes are extended, so that a full batch has a graph.")
    for name, value in new.options.items():
        if not old.known and value.startswith("{"):
            yield _(
                "If your line has {option} already, add the key to it: a second one replaces the first."
            ).format(option=name)


_MORE_LOAD = N_("Send more requests at once, and capture again under steady load to see the server's limit.")

_FOR_ANY_SERVER = {
    "dummy_batches": _MORE_LOAD,
    "waiting_for_requests": _MORE_LOAD,
    "small_batches": N_(
        "A step costs nearly the same for many requests as for one. For more throughput use more "
        "clients, and raise --max-num-seqs if requests then wait."
    ),
    "preemptions": N_("Raise --gpu-memory-utilization, or lower --max-num-seqs or --max-num-batched-tokens."),
    "compilation": N_(
        "Warm up with the same shapes, then capture again. If it still compiles, shapes keep "
        "changing: pad them to a few sizes."
    ),
    "copies": N_("Copy less, or from pinned memory with non_blocking=True on a stream of its own."),
    "device_wait": N_(
        "Open the evidence and look at the other streams for the event that it waits on. "
        "If there is none, the kernels are too small: fuse them or use larger batches."
    ),
    "unexplained": N_(
        "Open the whole capture with its trace_view.json, recorded at Level1 with both CPU and NPU "
        "activities: it ties each kernel to the host."
    ),
    "ai_cpu": N_(
        "Use an operator or a data type that the AI Core supports, such as int32 in place of int64, "
        "or try a newer CANN."
    ),
    "device_data_missing": N_(
        "On Ascend, profile with the NPU activity and run analyse() where CANN is installed; "
        "ascend-viewer doctor says what is missing."
    ),
}
REMEDIES: dict[str, tuple[Remedy, ...]] = {
    **{finding: (Remedy(text),) for finding, text in _FOR_ANY_SERVER.items()},
    **HOST_REMEDIES,
    **DEVICE_REMEDIES,
    **LIMIT_REMEDIES,
    "frontend": (
        Remedy(
            N_("The cache of preprocessed media is off. Turn it on if the same media are sent again."),
            needs=("media",),
            edit=Edit("media_cache"),
            goes_on=True,
        ),
        Remedy(
            N_("With many clients, spread preprocessing over more API server processes."),
            when=lambda server: not server.runs_v0 and not server.may_run_v0,
            edit=Edit("api_servers"),
            goes_on=True,
        ),
        Remedy(
            N_("Send smaller media, or cap images with max_pixels in --mm-processor-kwargs."),
            needs=("image",),
        ),
        Remedy(N_("Send shorter audio, or fewer clips in a request."), needs=("audio",)),
        Remedy(N_("Send smaller requests, and look for other load on the cores of the API server.")),
    ),
    "batch_limit": (
        Remedy(
            N_("Let more requests run at once. This takes more KV cache, so watch for preemptions."),
            edit=lambda _server, values: Edit("batch_limit", int(values["limit"])),
        ),
        Remedy(N_("Raise --max-num-batched-tokens and --max-num-seqs together, or add a copy of the model.")),
    ),
    "chunked_prefill": (
        Remedy(
            N_(
                "Allow larger chunks with this option, which costs memory. If prompts share a prefix, "
                "keep prefix caching on (--enable-prefix-caching, the default from 0.11)."
            ),
            edit=lambda _server, values: Edit("token_budget", int(values["limit"])),
        ),
        Remedy(
            N_("Another limit than --max-num-batched-tokens cuts the prompts, or they are all this long.")
        ),
    ),
}
