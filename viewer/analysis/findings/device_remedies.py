"""What to change when the time goes into kernels, or into waiting for other ranks."""

from viewer.analysis.findings.host_remedies import FASTER_HOST
from viewer.analysis.findings.limit_remedies import BY_COSTLIEST_PART, NEXT_TO_TRY
from viewer.analysis.findings.remedy import Remedy
from viewer.analysis.findings.server import Server
from viewer.releases import features
from viewer.releases.conflicts import conflicts
from viewer.releases.edits import Edit, with_speculation
from viewer.support.i18n import N_


def _is_told(server: Server) -> bool:
    """These options have moved and have many conflicts, so they need both the line and its release."""
    return server.is_ascend and server.launch.known and server.release.version() is not None


def _could_speculate(server: Server) -> bool:
    if not _is_told(server) or server.speculates or server.never_decodes or server.runs_v0:
        return False
    is_free = set(conflicts(with_speculation(server.line, "eagle3"))) <= set(conflicts(server.line))
    is_possible = is_free and server.pipeline_stages == 1 and server.release.has(features.MTP_METHOD)
    return is_possible and server.signs.reads_weights_for_few


_EXPERTS = (
    Remedy(
        N_(
            "Sending tokens to the experts and back takes much of each step. On Atlas A3, fused MC2 does "
            "that and runs the W8A8 experts in one kernel."
        ),
        when=lambda server: _is_told(server) and server.signs.exchanges_w8a8_experts,
        edit=Edit("fused_mc2"),
    ),
    Remedy(
        N_("The shared experts wait for the exchange between the other experts. Run them beside it."),
        when=lambda server: _is_told(server) and server.signs.shared_experts_wait,
        edit=Edit("shared_expert_overlap"),
    ),
)
_SPECULATION = (
    Remedy(
        N_(
            "Decode mostly reads weights for a few requests, so checking a drafted token costs little. Try "
            "speculative decoding with the model's own MTP layer, and compare the tokens a second."
        ),
        when=_could_speculate,
        edit=Edit("mtp"),
        goes_on=True,
    ),
    Remedy(
        N_(
            "Decode mostly reads weights for a few requests, so checking a drafted token costs little. If "
            "this model has an EAGLE draft model, try speculative decoding with it (--speculative-config)."
        ),
        when=_could_speculate,
        needs=("unadvised",),
        goes_on=True,
    ),
)
_UNEVEN = Remedy(
    N_(
        "Decode steps wait while another data-parallel engine runs a prefill. Balance scheduling admits new "
        "requests to the engines together, which can delay their first token."
    ),
    when=_is_told,
    needs=("uneven_engines",),
    edit=Edit("balance_scheduling"),
)

DEVICE_REMEDIES: dict[str, tuple[Remedy, ...]] = {
    "exposed_communication": (
        Remedy(
            N_(
                "Most of this is all-reduce during prefill. FlashComm1 replaces it with reduce-scatter and "
                "all-gather, so that each device handles only its share of the tokens between them."
            ),
            when=lambda server: _is_told(server) and server.signs.reduces_in_prefill,
            edit=Edit("flashcomm"),
        ),
        *_EXPERTS,
        Remedy(
            N_(
                "A collective's time includes waiting for the last rank, so open all ranks and rule out a "
                "late one first. Then try running collectives on the vector cores."
            ),
            when=lambda server: server.is_ascend,
            edit=Edit("vector_collectives"),
        ),
        Remedy(
            N_(
                "A collective's time includes waiting for the last rank, so open all ranks and rule out a "
                "late one first. Then try fewer devices for each model copy."
            )
        ),
    ),
    "moe_wait": (
        Remedy(
            N_(
                "Only some decode steps wait, as when another data-parallel engine runs a prefill "
                "(inferred). Balance scheduling admits new requests to the engines together."
            ),
            when=lambda server: _is_told(server) and server.signs.waits_in_few_decode_steps,
            edit=Edit("balance_scheduling"),
            goes_on=True,
        ),
        Remedy(
            N_("Open all ranks and find the one that arrives last: its host or its experts are the limit.")
        ),
    ),
    **dict.fromkeys(("late_rank", "ranks_out_of_step"), (_UNEVEN, *FASTER_HOST)),
    "format_conversion": (
        Remedy(
            N_("Weights are converted to the NZ format in every step. Have them converted once, at loading."),
            when=lambda server: _is_told(server) and server.signs.converts_weights,
            edit=lambda _server, values: Edit("nz_weights", 1 if values["quantised"] else 2),
        ),
        Remedy(N_("Convert weights once when they are loaded, and keep one data type through the model.")),
    ),
    "device_busy": (
        *BY_COSTLIEST_PART,
        *_EXPERTS,
        *_SPECULATION,
        *NEXT_TO_TRY,
        Remedy(
            N_(
                "Further gains must come from these operators. The model is quantised already: try larger "
                "batches."
            ),
            needs=("quantised",),
        ),
        Remedy(N_("Further gains must come from these operators: try quantisation or larger batches.")),
    ),
    "encoder": (
        Remedy(
            N_("Give each device whole inputs, so that the encoder needs no collectives."),
            when=lambda server: _is_told(server) and (server.tensor_parallel or 1) > 1,
            edit=Edit("encoder_data_parallel"),
            goes_on=True,
        ),
        Remedy(
            N_(
                "Send smaller images, or cap their size with max_pixels if the model takes it, as Qwen-VL "
                "does. The model then sees less detail."
            ),
            needs=("image",),
            edit=Edit("max_pixels"),
        ),
        Remedy(N_("Send shorter audio, or fewer clips in a request."), needs=("audio",)),
        Remedy(N_("Send smaller media, or fewer in a request.")),
    ),
}
