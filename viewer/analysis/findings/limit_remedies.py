"""What to try when the model's own kernels fill the step."""

from viewer.analysis.findings.remedy import Remedy
from viewer.releases.edits import Edit
from viewer.support.i18n import N_

# For parts on which neither the weights' type nor the batch has much effect.
BY_COSTLIEST_PART = (
    Remedy(
        N_("Look at the sampling parameters first: the model's weights do not matter here."),
        needs=("mostly_sampling",),
    ),
    Remedy(
        N_("Draft fewer tokens a step, or use a smaller draft model, and compare the tokens a second."),
        needs=("mostly_draft",),
    ),
    Remedy(N_("Send smaller media, or fewer in a request."), needs=("mostly_encoder",)),
    Remedy(
        N_(
            "The attention kernels take most, and their time grows with the context. Shorten the contexts, "
            "or spread the heads over more devices with --tensor-parallel-size."
        ),
        needs=("long_contexts",),
    ),
)
NEXT_TO_TRY = (
    Remedy(
        N_("For faster steps, try a W8A8 quantisation of the model."), needs=("wide_weights",), goes_on=True
    ),
    Remedy(N_("For more tokens a second, try larger batches."), needs=("batch_has_room",)),
    Remedy(
        N_("The Model view and export --table roofline show which kernels are furthest from their roof."),
        needs=("has_shapes",),
    ),
    Remedy(N_("Further gains must come from these operators."), needs=("not_serving",)),
)
LIMIT_REMEDIES: dict[str, tuple[Remedy, ...]] = {
    "slow_shape": (
        Remedy(
            N_(
                "Sizes that are no multiple of 16, or of 32 in 8 bits, are often slow. If tensor parallelism "
                "splits this weight so, try another --tensor-parallel-size. Otherwise try a newer CANN, and "
                "report the shape."
            )
        ),
    ),
    "lm_head": (
        Remedy(
            N_("Logits are made for every token of the prompts. Ask for prompt_logprobs only where needed."),
            needs=("for_prompts",),
        ),
        Remedy(
            N_("Try a checkpoint whose LM head is in 8 bits, and check its accuracy."),
            needs=("wide_weights",),
            goes_on=True,
        ),
        Remedy(
            N_(
                "The head reads all its weights whatever the batch, so larger batches share that cost, and a "
                "larger --tensor-parallel-size splits it."
            )
        ),
    ),
    "graph_padding": (
        Remedy(
            N_("Capture a graph for the usual batch too. Each further size takes memory and start-up time."),
            needs=("sizes",),
            edit=lambda _server, values: Edit("more_graph_sizes", values["sizes"]),
        ),
        Remedy(
            N_(
                "Add the usual batch to cudagraph_capture_sizes in --compilation-config, or send "
                "enough requests to fill the graph of {size} tokens."
            ),
            needs=("sizes",),
        ),
        Remedy(N_("More requests, up to {size} tokens a step, would be served at almost no cost.")),
    ),
    "unquantised_weights": (
        Remedy(
            N_(
                "The rest of the model is quantised already. These layers are often left out to protect "
                "accuracy, so use a checkpoint that includes them only after checking that."
            ),
            needs=("partly",),
        ),
        Remedy(
            N_(
                "Serve a W8A8 checkpoint of the model with --quantization ascend; msModelSlim makes one. "
                "Check its accuracy, and compare the two captures by part."
            )
        ),
    ),
    "larger_batch": (
        Remedy(
            N_(
                "If throughput matters more than latency, send more requests at once, and raise "
                "--max-num-seqs if they then wait. A sweep finds the largest load that meets your targets."
            )
        ),
    ),
}
