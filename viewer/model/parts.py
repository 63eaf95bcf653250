"""The parts of a language model. The values are the keys in exports and in `summary --json`."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from viewer.model.arrays import Int8s, Ints
from viewer.model.rows import Rows
from viewer.model.texts import Texts
from viewer.support.i18n import N_, _


class Part(StrEnum):
    EMBEDDING = "embedding"
    ENCODER = "encoder"
    ATTENTION = "attention"
    MLP = "mlp"
    MOE = "moe"
    NORM = "norm"
    COMMUNICATION = "communication"
    LM_HEAD = "lm_head"
    SAMPLING = "sampling"
    DRAFT = "draft"
    OTHER = "other"

    @property
    def code(self) -> int:
        return PARTS.index(self)

    @property
    def label(self) -> str:
        return _(_TEXTS[self][0])

    @property
    def definition(self) -> str:
        return _(_TEXTS[self][1])


PARTS = tuple(Part)

_TEXTS = {
    Part.EMBEDDING: (N_("Embedding"), N_("Looking up the tokens' vectors.")),
    Part.ENCODER: (N_("Encoder"), N_("The vision or audio model that runs before the language model.")),
    Part.ATTENTION: (N_("Attention"), N_("Attention of any kind, with its projections and cache writes.")),
    Part.MLP: (N_("MLP"), N_("The feed-forward block of a dense layer.")),
    Part.MOE: (N_("MoE"), N_("The router, and the routed and shared experts.")),
    Part.NORM: (N_("Norm"), N_("The norms and residual sums between blocks.")),
    Part.COMMUNICATION: (N_("Communication"), N_("Collectives, and the dispatch and combine of MoE.")),
    Part.LM_HEAD: (N_("LM head"), N_("The product that turns hidden states into logits.")),
    Part.SAMPLING: (N_("Sampling"), N_("Choosing tokens from the logits.")),
    Part.DRAFT: (N_("Draft model"), N_("The small model that proposes tokens for speculative decoding.")),
    Part.OTHER: (
        N_("Other"),
        N_("Preparing inputs, and all that the order of the kernels does not explain."),
    ),
}


def part_names(codes: Ints) -> Texts:
    return Texts(codes.astype(np.int8), [*map(str, PARTS)])


@dataclass(frozen=True)
class ModelParts:
    """What the order of the kernels tells. `first` and `stop` bound rows of `Rank.kernels`.

    `runs` has a row for each run of the language model, from its inputs to its last sampled or drafted
    token: first, stop, layers.

    `layers` has a row for each layer of each run: first, stop, run, number (from 0 in its run), linear
    (whether its attention keeps a state and no cache), feed_forward (the code of MLP, MOE or OTHER).
    """

    part: Int8s  # for each kernel row, an index into PARTS
    runs: Rows
    layers: Rows
    training: bool = False  # backward kernels break the order that the rules rely on

    @property
    def found(self) -> bool:
        return bool(((self.part != Part.OTHER.code) & (self.part != Part.COMMUNICATION.code)).any())

    @property
    def layer_count(self) -> int | None:
        """Of the usual run, since the capture may cut its first and last. A pipeline stage has its own."""
        sizes = self.runs["layers"]
        return int(np.bincount(sizes, sizes).argmax()) if len(sizes) else None

    @property
    def layers_by_part(self) -> dict[Part, int]:
        """How many layers of the usual run have attention, an MLP and experts."""
        if not (count := self.layer_count):
            return {}
        run = int((self.runs["layers"] == count).argmax())
        blocks = self.layers.having(run=run)["feed_forward"]
        found = {part: int((blocks == part.code).sum()) for part in (Part.MLP, Part.MOE)}
        return {Part.ATTENTION: count} | {part: layers for part, layers in found.items() if layers}
