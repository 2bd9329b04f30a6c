"""The norm of the mean error, with a jackknife over blocks of replications."""

from collections.abc import Mapping

import numpy as np

from simstudy.arrays import Floats, Ints
from simstudy.store.manifest import Manifest
from simstudy.store.reading import CELL
from simstudy.store.rows import Rows, select

BLOCKS = 40
_MOST_DENSE = 2**23


class _Totals:
    """Sums by whole-number key. If the keys' range is too large, only those that occur get room."""

    def __init__(self, size: int) -> None:
        self._dense = np.zeros(size) if size <= _MOST_DENSE else None
        self._keys: list[Ints] = [np.zeros(0, np.int64)]  # The first is sorted, the others wait.
        self._values: list[Floats] = [np.zeros(0)]

    def add(self, keys: Ints, values: Floats) -> None:
        if self._dense is not None:
            np.add.at(self._dense, keys, values)
            return
        self._keys.append(keys)
        self._values.append(values)
        if sum(map(len, self._keys[1:])) > max(len(self._keys[0]), 2**20):
            self._gather()

    def rows(self, start: int, count: int) -> tuple[Ints, Floats]:
        """Of `count` runs of BLOCKS keys from `start`: which have any sum, and their sums."""
        if self._dense is not None:
            sums = self._dense[start : start + count * BLOCKS].reshape(count, BLOCKS)
            used = np.flatnonzero(sums.any(axis=1))
            return used, sums[used]
        self._gather()
        entries = slice(*self._keys[0].searchsorted([start, start + count * BLOCKS]))
        run, block = np.divmod(self._keys[0][entries] - start, BLOCKS)
        used, row = np.unique(run, return_inverse=True)
        sums = np.zeros((len(used), BLOCKS))
        sums[row, block] = self._values[0][entries]
        return used, sums

    def _gather(self) -> None:
        if len(self._keys) > 1:
            keys, places = np.unique(np.concatenate(self._keys), return_inverse=True)
            sums = np.bincount(places, np.concatenate(self._values)).astype(float, copy=False)
            self._keys, self._values = [keys], [sums]


class BiasSums:
    """The sum of the coefficients for each cell, column and block."""

    def __init__(self, manifest: Manifest) -> None:
        widths = np.repeat([row["p"] for row in manifest.scenarios], len(manifest.estimators))
        self._starts = np.append(0, np.cumsum(BLOCKS * widths))
        self._totals = _Totals(int(self._starts[-1]))
        self._counts, self._squares = np.zeros((2, len(widths) * BLOCKS))

    def add(self, rows: Rows) -> None:
        needed = {name: rows[name] for name in (CELL, "replication", "l2_error", "coef")}
        rows = select(needed, rows["error"].codes < 0)
        cell, block, sparse = rows[CELL], rows["replication"] % BLOCKS, rows["coef"]
        np.add.at(self._counts, cell * BLOCKS + block, 1.0)
        np.add.at(self._squares, cell * BLOCKS + block, rows["l2_error"] ** 2)
        keys = (self._starts[cell] + block).repeat(sparse.sizes)
        keys += sparse.support * np.int64(BLOCKS)
        self._totals.add(keys, sparse.coef)

    def pseudo_values(self, cell: int, theta: Floats) -> Floats:
        """A row each for `bias` and `bias_corrected`, and a column per block.

        Their mean is the estimate, and their standard error the jackknife's.
        """
        values, blocks = np.full((2, BLOCKS), np.nan), slice(cell * BLOCKS, (cell + 1) * BLOCKS)
        used = self._counts[blocks] > 0
        counts, squares = self._counts[blocks][used], self._squares[blocks][used]
        columns, sums = self._totals.rows(int(self._starts[cell]), len(theta))
        errors = sums[:, used].T - counts[:, None] * theta[columns]
        missed, total = (np.delete(theta, columns) ** 2).sum(), errors.sum(axis=0)
        if len(counts):
            values[:, used] = _biases(total[None], missed, counts.sum(), squares.sum())
        if len(counts) > 1:
            others = _biases(total - errors, missed, counts.sum() - counts, squares.sum() - squares)
            values[:, used] += (len(counts) - 1) * (others.mean(axis=1, keepdims=True) - others)
        return values


def _biases(error_sums: Floats, missed: float, counts: Floats, squares: Floats) -> Floats:
    """`missed` is the squared length of theta on the columns that were never selected."""
    squared_bias = np.einsum("ij,ij->i", error_sums, error_sums) / counts**2 + missed
    variance = (squares - counts * squared_bias).clip(0) / np.maximum(counts - 1, 1)
    return np.sqrt([squared_bias, (squared_bias - variance / counts).clip(0)])


def theta_of(manifest: Manifest, directions: Mapping[str, Floats], scenario: int) -> Floats:
    truth = manifest.truth[scenario]
    return truth["C"] * directions[truth["direction"]]
