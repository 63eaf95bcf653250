"""Where each run of the model lies among the kernels."""

from dataclasses import dataclass

import numpy as np

from viewer.analysis.lookup import count_between, first_from, kernel_rows, last_before, matching
from viewer.model.arrays import NONE, Bools, Int64s
from viewer.model.rank import Rank
from viewer.releases import vocabulary

_MOST_DRAFT_RUNS = 10  # for one run of the main model
_MOST_MTP_LAYERS = 2
_MOST_EMBEDDINGS_IN_A_RUN = 3


@dataclass(frozen=True)
class ModelRuns:
    """Kernel rows. A draft model's runs are left out."""

    first: Int64s  # of the run's layers
    last: Int64s
    unsampled: Bools  # a whole run that no sampling follows
    samples: bool  # whether sampling follows any run
    markers: Int64s  # kernels that stand between two runs


def layer_kernels(rank: Rank) -> Int64s:
    """Rows of the kernel that runs once in each layer of the language model."""
    writes = kernel_rows(rank, vocabulary.KV_WRITE)
    return writes if len(writes) else kernel_rows(rank, vocabulary.ATTENTION)


def find_model_runs(rank: Rank, replay: Int64s) -> ModelRuns | None:
    """`replay` is each kernel row's replay call, or NONE."""
    layers, samplers = layer_kernels(rank), kernel_rows(rank, vocabulary.SAMPLER)
    if not len(layers):
        return None
    markers = np.union1d(_markers(rank, layers, samplers), _whole_graphs(layers, replay))
    if not len(markers):
        return None
    firsts, sizes = stretches(layers, markers)
    kept, usual = _main_runs(sizes)
    if kept[1:-1].all():
        # There is no draft model, so a short run at either edge is a step that the capture cuts.
        kept[0] = True
        kept[-1] |= layers[-1] > markers[-1]
    first, last = layers[firsts[kept]], layers[(firsts + sizes - 1)[kept]]
    sampled = count_between(samplers, last, np.append(layers, len(replay))[(firsts + sizes)[kept]]) > 0
    unsampled = ~sampled & (sizes[kept] == usual)
    # The capture may end before the last run is sampled, and begin in the middle of the first.
    unsampled[-1] = ~sampled[-1] & unsampled[-2:-1].any()
    unsampled[0] |= ~sampled[0] & unsampled[1:2].any()
    bare_first, bare_last = _runs_without_attention(rank, layers, samplers, first[sampled], last[sampled])
    order = np.argsort(np.append(first, bare_first), kind="stable")
    return ModelRuns(
        np.append(first, bare_first)[order],
        np.append(last, bare_last)[order],
        np.append(unsampled, np.ones(len(bare_first), bool))[order],
        bool(sampled.any()),
        markers,
    )


def stretches(layers: Int64s, markers: Int64s) -> tuple[Int64s, Int64s]:
    """The layer kernels split at the markers: where each stretch begins among them, and its size."""
    firsts = np.flatnonzero(np.diff(np.searchsorted(markers, layers), prepend=-1))
    return firsts, np.diff(firsts, append=len(layers))


def _markers(rank: Rank, layers: Int64s, samplers: Int64s) -> Int64s:
    embeddings = kernel_rows(rank, vocabulary.EMBEDDING)
    transfers = np.flatnonzero(matching(rank.kernels.texts("name"), vocabulary.PIPELINE_TRANSFER))
    if len(transfers) and not len(embeddings) and not len(samplers):
        return transfers
    if not len(embeddings):
        gathers = kernel_rows(rank, vocabulary.GATHER)
        if 2 * len(stretches(layers, gathers)[0]) <= len(layers):
            embeddings = gathers
    if not len(samplers):
        return embeddings
    # Only the embedding parts a dummy batch from the next step, but some models embed between layers too.
    both = np.union1d(samplers, embeddings)
    usual, sizes = _usual_size(stretches(layers, both)[1]), stretches(layers, samplers)[1]
    whole = sizes[1:-1][sizes[1:-1] > usual]
    embeds_midway = len(np.unique(whole)) <= 1 and sizes.max() <= _MOST_EMBEDDINGS_IN_A_RUN * usual
    return samplers if usual not in sizes and embeds_midway else both


def _whole_graphs(layers: Int64s, replay: Int64s) -> Int64s:
    """The first row of each replay that holds several layers. A multimodal model embeds outside its graph."""
    calls, counts = np.unique(replay[layers], return_counts=True)
    calls = calls[(calls != NONE) & (counts > 1)]
    every, first = np.unique(replay, return_index=True)
    return np.asarray(first[np.searchsorted(every, calls)])


def _usual_size(sizes: Int64s) -> int:
    """Weighted by size, the median is the main model's layer count unless drafting outweighs it."""
    return int(np.quantile(np.repeat(sizes, sizes), 0.5, method="higher"))


def _main_runs(sizes: Int64s) -> tuple[Bools, int]:
    """Which stretches are runs of the main model, and its layer count."""
    usual = _usual_size(sizes)
    distinct, size_index, counts = np.unique(sizes, return_inverse=True, return_counts=True)
    recurring = distinct[counts >= max(2, counts.max() / _MOST_DRAFT_RUNS)]
    # A multiple of the usual size is more likely two runs with no marker between them.
    larger = recurring[(recurring > usual) & ((recurring % usual != 0) | (usual <= _MOST_MTP_LAYERS))]
    main = int(larger.max(initial=usual))
    follows_every_run = counts[size_index] >= max(2, (sizes == main).sum() - 1)
    return (sizes * 2 > main) & ~((sizes < main) & follows_every_run), main


def _runs_without_attention(
    rank: Rank, layers: Int64s, samplers: Int64s, first: Int64s, last: Int64s
) -> tuple[Int64s, Int64s]:
    """Outside a full graph a dummy batch skips attention and the cache. Its first and last matrix product."""
    embeddings, matrices = kernel_rows(rank, vocabulary.EMBEDDING), kernel_rows(rank, vocabulary.MATRIX)
    if not len(first) or not len(embeddings):
        return first[:0], last[:0]
    usual = np.median(count_between(matrices, first, last))
    stop = np.append(embeddings[1:], len(rank.kernels))
    others = np.union1d(np.union1d(layers, samplers), kernel_rows(rank, vocabulary.ATTENTION))
    products = count_between(matrices, embeddings, stop)
    bare = (count_between(others, embeddings, stop) == 0) & (products > max(usual, 2))
    # An encoder's position embedding starts such a stretch too, but it normalises and mixes otherwise.
    mixing = kernel_rows(rank, vocabulary.ENCODER_MIXING)
    bare &= count_between(mixing, embeddings, stop) <= 2 * np.median(count_between(mixing, first, last))
    return first_from(matrices, embeddings[bare]), last_before(matrices, stop[bare])
