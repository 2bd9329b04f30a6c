"""Running means of values per replication, with their standard errors."""

import numpy as np

from simstudy.arrays import Bools, Floats


class Moments:
    """Running moments of several series at once. NaN is a value that is not there."""

    def __init__(self, series: int) -> None:
        self.count = np.zeros(series, np.int64)
        self._origin = np.full(series, np.nan)  # Each series' first value, which keeps sums small
        self._sum, self._squares = np.zeros(series), np.zeros(series)
        self._infinite = np.zeros(series)  # The sum of the infinite values

    def add(self, values: Floats, counted: Bools | None = None) -> None:
        """`values` has a row per replication and a column per series.

        A NaN that is marked as `counted`, such as infinity less infinity, leaves no mean.
        """
        counted = ~np.isnan(values) if counted is None else counted
        present = counted & np.isfinite(values)
        if (unbounded := counted & ~present).any():
            with np.errstate(invalid="ignore"):
                self._infinite += np.where(unbounded, values, 0.0).sum(axis=0)
        unset = np.flatnonzero(np.isnan(self._origin) & present.any(axis=0))
        if len(unset):
            first_present = present[:, unset].argmax(axis=0)
            self._origin[unset] = values[first_present, unset]
        deviations = np.where(present, values - self._origin, 0.0)
        self.count += counted.sum(axis=0)
        self._sum += deviations.sum(axis=0)
        with np.errstate(over="ignore"):
            self._squares += (deviations * deviations).sum(axis=0)

    @property
    def mean(self) -> Floats:
        count = np.maximum(self.count, 1)
        finite = (self._origin * count + self._sum) / count
        return np.where(self._infinite == 0, finite, self._infinite)

    @property
    def sd(self) -> Floats:
        count = np.where((self.count > 1) & (self._infinite == 0), self.count, np.nan)
        with np.errstate(over="ignore", invalid="ignore"):
            return np.sqrt((self._squares - self._sum**2 / count).clip(0) / (count - 1))

    def mcse(self, is_whole: Bools | bool = False) -> Floats:
        """An event that has always or never happened gets the error of one exception."""
        count = np.maximum(self.count, 1)
        is_unseen = is_whole & (self.sd == 0) & (np.abs(self.mean) <= 1)
        return np.where(is_unseen, 1 / count, self.sd / np.sqrt(count))

    @property
    def sd_mcse(self) -> Floats:
        """The standard error of `sd`, for values that are close to normal."""
        return self.sd / np.sqrt(2 * np.maximum(self.count - 1, 1))
