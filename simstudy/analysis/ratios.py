"""Estimates that are one total over another, such as hits over intervals.

The replications are independent, and the intervals within one are not. So the standard error is
that of a ratio of two means over replications, by the delta method.
"""

import numpy as np

from simstudy.arrays import Bools, Floats, Ints


class RatioMoments:
    """Running sums for several ratios at once. A count of NaN marks a replication with no fit."""

    def __init__(self, series: int) -> None:
        self._replications, self._informative = np.zeros((2, series), np.int64)
        self._origin = np.full(series, np.nan)  # Each series' first ratio, which keeps sums small
        self._excess, self._infinite, self._size = np.zeros((3, series))
        self._excess_squares, self._products, self._size_squares = np.zeros((3, series))

    @np.errstate(over="ignore", invalid="ignore")
    def add(self, totals: Floats, sizes: Floats) -> None:
        """Both have a row per replication and a column per series."""
        self._replications += (~np.isnan(sizes)).sum(axis=0)
        self._informative += (sizes > 0).sum(axis=0)
        self._infinite += np.where(np.isinf(totals), totals, 0.0).sum(axis=0)
        is_usable = (sizes > 0) & np.isfinite(totals)
        unset = np.flatnonzero(np.isnan(self._origin) & is_usable.any(axis=0))
        first = is_usable[:, unset].argmax(axis=0)
        self._origin[unset] = totals[first, unset] / sizes[first, unset]
        excess = np.where(is_usable, totals - self._origin * sizes, 0.0)
        sizes = np.where(is_usable, sizes, 0.0)
        self._excess += excess.sum(axis=0)
        self._size += sizes.sum(axis=0)
        self._excess_squares += (excess * excess).sum(axis=0)
        self._products += (excess * sizes).sum(axis=0)
        self._size_squares += (sizes * sizes).sum(axis=0)

    @property
    def count(self) -> Ints:
        """A replication whose set is empty belongs to the ratio, unless they are all so."""
        return np.where(self._informative > 0, self._replications, 0)

    @property
    def mean(self) -> Floats:
        finite = (self._origin * self._size + self._excess) / np.maximum(self._size, 1)
        return np.where(self._infinite == 0, finite, self._infinite)

    @np.errstate(over="ignore", invalid="ignore", divide="ignore")
    def mcse(self, is_share: Bools | bool = False) -> Floats:
        """A share that is always 0 or always 1 gets the error of one contrary replication."""
        shift = self._excess / self._size
        squares = self._excess_squares - 2 * shift * self._products + shift**2 * self._size_squares
        count = self._replications
        error = np.sqrt(squares.clip(0) * count / (count - 1)) / self._size
        is_unseen = is_share & np.isin(self.mean, (0, 1))
        error = np.where(is_unseen, 1 / self._informative, error)
        return np.where((self._informative > 1) & (self._infinite == 0), error, np.nan)


@np.errstate(invalid="ignore", divide="ignore")
def linearised(totals: Floats, sizes: Floats, ratio: Floats, mean_size: Floats) -> Floats:
    """A value for each replication, whose mean is the ratio and has the ratio's standard error."""
    return np.where(np.isfinite(ratio), ratio + (totals - ratio * sizes) / mean_size, ratio)
