"""Which nulls to reject when many are tested at once."""

from typing import Literal

import numpy as np

from simstudy.arrays import Bools, Floats

Adjustment = Literal["holm", "bh", "none"]


def rejections(pvalues: Floats, adjustment: Adjustment, alpha: float) -> Bools:
    """Each row is one family of tests. A NaN is no test, and does not count in its size."""
    if adjustment == "none":
        return pvalues <= alpha
    ordered = np.sort(pvalues, axis=1)  # NaN goes last, and passes no comparison.
    tests = np.count_nonzero(~np.isnan(pvalues), axis=1)[:, None]
    ranks = np.arange(1, pvalues.shape[1] + 1)
    if adjustment == "holm":  # Up to the first that fails
        passes = np.logical_and.accumulate(ordered * (tests - ranks + 1) <= alpha, axis=1)
    else:  # Up to the last that passes
        passes = ordered * tests <= alpha * ranks
    largest_rejected = np.where(passes, ordered, -np.inf).max(axis=1)
    return pvalues <= largest_rejected[:, None]
