"""`noise.rate` for many kinds of amount at once, where most samples hold few of them."""

import numpy as np

from viewer.analysis.compare.noise import SPREAD, Estimate, blocks
from viewer.model.arrays import Floats, Int64s


def sparse_rates(kind: Int64s, sample: Int64s, amount: Floats, weights: Floats, kinds: int) -> list[Estimate]:
    """One for each kind. `weights` are the samples', all above 0. No amount is below 0."""
    count, total = len(weights), float(weights.sum())
    cells, cell = np.unique(kind * count + sample, return_inverse=True)
    (kind, sample), amount = np.divmod(cells, count), np.bincount(cell, amount).astype(float)
    value = np.bincount(kind, amount, kinds) / total
    if count < 2:
        return [Estimate(each) for each in value.tolist()]
    weight = weights[sample]
    absent = (np.square(weights).sum() - np.bincount(kind, np.square(weight), kinds)).clip(0)
    squares = np.bincount(kind, np.square(amount - value[kind] * weight), kinds) + np.square(value) * absent
    variance = squares * count / (count - 1)
    if parts := blocks(weights):
        block = np.repeat(np.arange(len(parts)), [len(part) for part in parts])[sample]
        sums = np.bincount(kind * len(parts) + block, amount, kinds * len(parts)).reshape(kinds, -1)
        residuals = sums - np.outer(value, [part.sum() for part in parts])
        variance = np.maximum(variance, residuals.var(axis=1, ddof=1) * len(parts))
    rows = np.column_stack([value, np.sqrt(variance) / total, *_spread(kind, amount / weight, kinds, count)])
    return [Estimate(each, error, count, (low, high)) for each, error, low, high in rows.tolist()]


def _spread(kind: Int64s, values: Floats, kinds: int, count: int) -> list[Floats]:
    """Quantiles of each kind's values, with a 0 for each sample that lacks one."""
    ordered = np.append(values[np.lexsort((values, kind))], 0)
    present = np.bincount(kind, minlength=kinds)

    def at(position: int) -> Floats:
        from_end = count - position
        return np.asarray(ordered[np.where(from_end <= present, np.cumsum(present) - from_end, -1)])

    positions = [divmod((count - 1) * share, 1) for share in SPREAD]
    return [at(int(whole)) * (1 - part) + at(int(whole) + 1) * part for whole, part in positions]
