"""What a kernel does in a language model."""

from enum import IntEnum, auto


class Role(IntEnum):
    UNKNOWN = 0  # takes the part of its surroundings
    PRODUCT = auto()
    NORM = auto()  # between blocks or inside one
    RESIDUAL_NORM = auto()  # also adds or mixes the residual, which marks a block's edge
    ATTENTION = auto()
    LINEAR_ATTENTION = auto()
    CACHE_WRITE = auto()
    ATTENTION_HELPER = auto()  # rotary, indexers, gates
    GATED_ACTIVATION = auto()
    ACTIVATION = auto()  # also used outside feed-forward blocks
    EXPERTS = auto()  # with their router
    EXPERT_EXCHANGE = auto()
    COLLECTIVE = auto()
    COLLECTIVE_DRIVER = auto()  # runs on the AI CPU, beside the computing
    STAGE_TRANSFER = auto()  # between pipeline stages
    EMBEDDING = auto()
    SAMPLER = auto()
    NOISE = auto()  # may be drawn early, on a stream of its own
    INPUT = auto()
    DRAFT_INPUT = auto()
    GATHER = auto()
    ADD = auto()
    CAST = auto()
    CONCATENATION = auto()
    PAD = auto()
    BACKWARD = auto()
