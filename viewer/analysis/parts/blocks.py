"""Cutting the kernels into attention and feed-forward blocks.

A few kernels are *anchors*: their name tells their block. Projections, norms and copies are the same
everywhere, so they take the block in which they stand. Between two anchors of different blocks lies an edge,
which is a norm if there is one.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from viewer.analysis.lookup import count_between, last_before
from viewer.analysis.parts.sequence import NORMS, Sequence, covered, first_after, total_between
from viewer.model.arrays import NONE, Bools, Int8s, Int64s, union
from viewer.model.kernel_roles import Role
from viewer.model.parts import Part

ATTENTION = (Role.ATTENTION, Role.LINEAR_ATTENTION, Role.CACHE_WRITE)
EXPERTS = (Role.EXPERTS, Role.EXPERT_EXCHANGE)
OUTSIDE = (Role.EMBEDDING, Role.SAMPLER, Role.INPUT, Role.DRAFT_INPUT, Role.STAGE_TRANSFER)


class Side(IntEnum):
    NO_ANCHOR = 0
    ATTENTION = 1
    FEED_FORWARD = 2
    OUTSIDE = 3  # before the first layer or after the last


@dataclass(frozen=True)
class Blocks:
    """Block i holds the rows from `first[i]` up to `stop[i]`, beginning with the norms at its edge."""

    first: Int64s
    stop: Int64s
    part: Int8s  # the code of ATTENTION, MLP, MOE or OTHER
    at_edge: Bools  # for each kernel row: it is one of the norms between two blocks, or their sum
    side: Int8s  # for each kernel row

    def anchors(self, *sides: Side) -> Int64s:
        return np.flatnonzero(np.isin(self.side, sides))


def find_blocks(sequence: Sequence) -> Blocks:
    size, side = len(sequence), _sides(sequence)
    anchors, products, norms = np.flatnonzero(side), sequence.rows(Role.PRODUCT), sequence.rows(*NORMS)
    edges = union(_changes_of_side(sequence, side), _residual_edges(sequence, anchors))

    # Norms with no work between them stand at one edge, as where a block has one before and one after it.
    work = np.flatnonzero((side != Side.NO_ANCHOR) | sequence.has(Role.PRODUCT))
    is_norm = sequence.has(*NORMS)[edges]
    first = first_after(norms, last_before(work, edges[is_norm]), size)
    last = last_before(norms, first_after(work, edges[is_norm], size))
    first = np.maximum(last_before(np.flatnonzero(~sequence.has(Role.ADD)), first) + 1, 0)

    first_rows = union(np.zeros(1, np.int64), edges[~is_norm], first)
    stop = np.append(first_rows[1:], size)
    part = _parts(sequence, side, first_rows, stop, products)
    return Blocks(first_rows, stop, part, covered(size, first, last + 1), side)


def _sides(sequence: Sequence) -> Int8s:
    size, side = len(sequence), np.zeros(len(sequence), np.int8)
    attention, products = sequence.rows(*ATTENTION), sequence.rows(Role.PRODUCT)
    side[attention] = Side.ATTENTION
    side[sequence.has(*OUTSIDE)] = Side.OUTSIDE
    side[sequence.has(*EXPERTS, Role.GATED_ACTIVATION)] = Side.FEED_FORWARD

    # Linear attention has activations too. A feed-forward block's has a product on either side.
    plain = sequence.rows(Role.ACTIVATION)
    norm, before = last_before(sequence.rows(*NORMS), plain), last_before(products, plain)
    opened = (before > norm) & (norm >= last_before(attention, plain))
    closed = first_after(products, plain, size) <= first_after(attention, plain, size)
    side[plain[opened & closed]] = Side.FEED_FORWARD

    # Shapes tell a gated MLP whatever its activation is called: it halves the width between two products.
    inner, outer = sequence.input_width(products), sequence.output_width(products)
    gated = (outer[:-1] == 2 * inner[1:]) & (inner[:-1] == outer[1:]) & (inner[:-1] > 0)
    gated &= count_between(sequence.rows(*ATTENTION, *OUTSIDE), products[:-1], products[1:]) == 0
    gated &= count_between(sequence.rows(Role.ATTENTION_HELPER), products[:-1], products[1:]) == 0
    side[products[:-1][gated]] = side[products[1:][gated]] = Side.FEED_FORWARD

    # Rotary tables are also made while inputs are prepared, so a helper counts only if attention follows.
    helpers = sequence.rows(Role.ATTENTION_HELPER)
    following = np.append(side, Side.ATTENTION)[first_after(np.flatnonzero(side), helpers, size)]
    side[helpers[following == Side.ATTENTION]] = Side.ATTENTION
    return side


def _changes_of_side(sequence: Sequence, side: Int8s) -> Int64s:
    """The edge between each two neighbouring anchors of different sides."""
    size, products, norms = len(sequence), sequence.rows(Role.PRODUCT), sequence.rows(*NORMS)
    anchors = np.concatenate([[NONE], np.flatnonzero(side), [size]])
    sides = np.concatenate([[Side.OUTSIDE], side[anchors[1:-1]], [Side.OUTSIDE]])
    changes = np.flatnonzero(sides[1:] != sides[:-1])
    before, after, entered = anchors[changes], anchors[changes + 1], sides[changes + 1]

    # An activation is followed by its block's last product.
    is_activation = np.append(sequence.has(Role.ACTIVATION, Role.GATED_ACTIVATION), False)[before]
    done = np.where(is_activation, np.minimum(first_after(products, before, size), after - 1), before)

    def between(*choices: Int64s) -> Int64s:
        return np.select([(rows > before) & (rows < after) for rows in choices], choices, after)

    # Attention may norm its queries and keys before its first anchor, so there the first norm counts.
    # It may also norm its output after its last anchor, so on leaving it the last one does.
    into_attention = between(
        first_after(sequence.rows(Role.RESIDUAL_NORM), before, size),
        first_after(norms, done, size),
        first_after(norms, before, size),
        first_after(products, done, size),
    )
    is_product = np.append(sequence.has(Role.PRODUCT), False)[after]
    into_feed_forward = between(
        last_before(norms, after), np.where(is_product, after, last_before(products, after))
    )
    # Without a final norm, as on an early pipeline stage, the last block ends with its last product.
    ending = np.maximum(last_before(products, after), before) + 1
    ending = np.where(np.append(sequence.has(Role.SAMPLER), False)[after], done + 1, ending)
    out_of_layers = between(last_before(norms, after), np.where(after < size, ending, after))
    edges = np.choose(entered - 1, [into_attention, into_feed_forward, out_of_layers])
    return np.asarray(edges[edges < size], np.int64)


def _residual_edges(sequence: Sequence, anchors: Int64s) -> Int64s:
    """Edges that no change of side shows: between two blocks of one kind, or around one without anchors."""
    rows, products = sequence.rows(Role.RESIDUAL_NORM), sequence.rows(Role.PRODUCT)
    closes = last_before(products, rows) > last_before(anchors, rows)
    opens = first_after(products, rows, len(sequence)) < first_after(anchors, rows, len(sequence))
    return rows[closes & opens]


def _parts(sequence: Sequence, side: Int8s, first: Int64s, stop: Int64s, products: Int64s) -> Int8s:
    def holds(rows: Int64s) -> Bools:
        return count_between(rows, first, stop) > 0

    attention, feed_forward = (holds(np.flatnonzero(side == s)) for s in (Side.ATTENTION, Side.FEED_FORWARD))
    # Blocks alternate, which places one whose kernels are all unknown, or whose anchors the capture cuts off.
    count = count_between(products, first, stop)
    unnamed = ~holds(np.flatnonzero(side)) & (count > 0)
    after_attention, before_attention = np.append(False, attention[:-1]), np.append(attention[1:], False)
    between_feed_forwards = np.append(True, feed_forward[:-1]) & np.append(feed_forward[1:], False)
    duration = sequence.kernels["duration_ns"]
    in_products = total_between(duration * sequence.has(Role.PRODUCT), first, stop)
    in_unknown = total_between(duration * sequence.has(Role.UNKNOWN), first, stop)
    plain_mlp = after_attention & before_attention & (count >= 2) & (count <= 3) & (in_products > in_unknown)
    return np.select(
        [
            attention | (unnamed & between_feed_forwards),
            holds(sequence.rows(*EXPERTS)),
            feed_forward | (unnamed & plain_mlp),
        ],
        [Part.ATTENTION.code, Part.MOE.code, Part.MLP.code],
        Part.OTHER.code,
    ).astype(np.int8)
