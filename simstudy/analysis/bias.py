"""The norm of the mean error, with a jackknife over blocks of replications."""

from collections.abc import Iterator, Mapping

import numpy as np

from simstudy.arrays import Floats
from simstudy.store.manifest import Manifest
from simstudy.store.rows import Rows, select

BLOCKS = 40
_MOST_SUMS = 2**23


class BiasSums:
    """The sum of the coefficients in each block, for the cells from `first` up to `end`."""

    def __init__(self, first: int, end: int, widths: list[int]) -> None:
        self.first, self.end = first, end
        self._widths = np.array(widths, np.int64)
        self._starts = np.append(0, np.cumsum(BLOCKS * self._widths))
        self._sums = np.zeros(self._starts[-1])
        self._counts, self._squares = np.zeros((2, (end - first) * BLOCKS))

    def add(self, rows: Rows) -> None:
        cell = rows["cell"]
        needed = {name: rows[name] for name in ("cell", "replication", "l2_error", "coef")}
        rows = select(needed, (cell >= self.first) & (cell < self.end) & (rows["error"].codes < 0))
        cell, block, sparse = rows["cell"] - self.first, rows["replication"] % BLOCKS, rows["coef"]
        np.add.at(self._counts, cell * BLOCKS + block, 1.0)
        np.add.at(self._squares, cell * BLOCKS + block, rows["l2_error"] ** 2)
        places = (self._starts[cell] + block * self._widths[cell]).repeat(sparse.sizes)
        places += sparse.support
        np.add.at(self._sums, places, sparse.coef)

    def pseudo_values(self, cell: int, theta: Floats) -> Floats:
        """A row each for `bias` and `bias_corrected`, and a column per block.

        Their mean is the estimate, and their standard error the jackknife's.
        """
        index, values = cell - self.first, np.full((2, BLOCKS), np.nan)
        blocks = slice(index * BLOCKS, (index + 1) * BLOCKS)
        used = self._counts[blocks] > 0
        counts, squares = self._counts[blocks][used], self._squares[blocks][used]
        sums = self._sums[self._starts[index] : self._starts[index + 1]].reshape(BLOCKS, -1)[used]
        sums -= counts[:, None] * theta
        total = sums.sum(axis=0)
        if len(counts):
            values[:, used] = _biases(total[None], counts.sum(), squares.sum())
        if len(counts) > 1:
            others = _biases(total - sums, counts.sum() - counts, squares.sum() - squares)
            values[:, used] += (len(counts) - 1) * (others.mean(axis=1, keepdims=True) - others)
        return values


def _biases(error_sums: Floats, counts: Floats, squares: Floats) -> Floats:
    squared_bias = np.einsum("ij,ij->i", error_sums, error_sums) / counts**2
    variance = (squares - counts * squared_bias).clip(0) / np.maximum(counts - 1, 1)
    return np.sqrt([squared_bias, (squared_bias - variance / counts).clip(0)])


def bias_passes(manifest: Manifest) -> Iterator[BiasSums]:
    """Sums for as many cells at a time as fit in memory. Each needs its own pass over the rows."""
    widths = [row["p"] for row in manifest.scenarios for _ in manifest.estimators]
    first, size = 0, 0
    for cell, width in enumerate(widths):
        if size and size + BLOCKS * width > _MOST_SUMS:
            yield BiasSums(first, cell, widths[first:cell])
            first, size = cell, 0
        size += BLOCKS * width
    yield BiasSums(first, len(widths), widths[first:])


def theta_of(manifest: Manifest, directions: Mapping[str, Floats], scenario: int) -> Floats:
    truth = manifest.truth[scenario]
    return truth["C"] * directions[truth["direction"]]
