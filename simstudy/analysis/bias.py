"""The norm of the mean error, with a jackknife over blocks of replications."""

from collections.abc import Iterable, Mapping

import numpy as np

from simstudy.arrays import Bools, Floats, Ints, Sparse
from simstudy.store.manifest import Manifest
from simstudy.store.reading import CELL
from simstudy.store.rows import LISTS, Rows, select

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
            used = np.einsum("ij,ij->i", sums, sums).nonzero()[0]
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
        needed = {
            name: rows[name] for name in (CELL, "replication", "l2_error", *LISTS) if name in rows
        }
        rows = select(needed, ~np.isnan(rows["l2_error"]))
        cell, block = rows[CELL], rows["replication"] % BLOCKS
        np.add.at(self._counts, cell * BLOCKS + block, 1.0)
        np.add.at(self._squares, cell * BLOCKS + block, rows["l2_error"] ** 2)
        self._add_entries(self._starts[cell] + block, rows["coef"])
        if drawn := rows.get("true_coef"):  # The theta that is stored for such a scenario is zero.
            self._add_entries(self._starts[cell] + block, drawn._replace(coef=-drawn.coef))

    def _add_entries(self, starts: Ints, sparse: Sparse) -> None:
        self._totals.add(
            starts.repeat(sparse.sizes) + sparse.support * np.int64(BLOCKS), sparse.coef
        )

    def pseudo_values(self, thetas: Iterable[Floats]) -> Floats:
        """`bias` and `bias_corrected`, by blocks, by cells; `thetas` has one for each cell.

        Their mean over blocks is the estimate, and their standard error the jackknife's.
        """
        counts, squares = self._counts.reshape(-1, BLOCKS), self._squares.reshape(-1, BLOCKS)
        # In each row: without each block in turn, and last with all of them.
        counts, squares = (
            both.sum(axis=1, keepdims=True) - np.pad(both, ((0, 0), (0, 1)))
            for both in (counts, squares)
        )
        shares = 1 / np.where(counts > 0, counts, np.nan)
        squared_bias = np.array([self._squared_bias(*pair, shares) for pair in enumerate(thetas)])
        variance = (squares - counts * squared_bias).clip(0) / np.maximum(counts - 1, 1)
        used = counts[:, :-1] < counts[:, -1:]
        bias = np.sqrt(squared_bias)
        plain = bias[:, -1:] + _deviations(bias, used)
        corrected = _root_pseudo_values(squared_bias - variance * shares, used)
        return np.where(used, [plain, corrected], np.nan).transpose(0, 2, 1)

    def _squared_bias(self, cell: int, theta: Floats, shares: Floats) -> Floats:
        columns, sums = self._totals.rows(int(self._starts[cell]), len(theta))
        never = theta.copy()  # On the columns that no fit selected
        never[columns] = 0.0
        means = np.empty((len(columns), BLOCKS + 1))
        means[:, -1] = np.einsum("ij->i", sums)
        np.subtract(means[:, -1:], sums, out=means[:, :-1])
        means *= shares[cell]
        means -= theta[columns, None]
        return np.einsum("ij,ij->j", means, means) + np.einsum("i,i", never, never)


def _deviations(estimates: Floats, used: Bools) -> Floats:
    """The jackknife's pseudo-values less their mean, from the estimates without each block."""
    blocks = used.sum(axis=1, keepdims=True)
    without = np.where(used & (blocks > 1), estimates[:, :-1], 0.0)
    means = without.sum(axis=1, keepdims=True) / blocks.clip(1)
    return np.where(used, (blocks - 1) * (means - without), 0.0)


def _root_pseudo_values(squares: Floats, used: Bools) -> Floats:
    """For the root of an unbiased estimate of a square, which may be near 0 or below it.

    The jackknife fails there, as the root is steep above 0 and flat below. So while the square is
    within two of its standard errors of 0, the root is given the error that puts it there too.
    """
    roots, of_square = np.sqrt(squares.clip(0)), _deviations(squares, used)
    blocks = used.sum(axis=1, keepdims=True)
    errors = np.sqrt((of_square**2).sum(axis=1, keepdims=True) / (blocks * (blocks - 1)).clip(1))
    is_near_zero = (squares[:, -1:] < 2 * errors) & (errors > 0)
    rescaled = of_square / np.sqrt(2 * np.where(is_near_zero, errors, 1.0))
    return roots[:, -1:] + np.where(is_near_zero, rescaled, _deviations(roots, used))


def theta_of(manifest: Manifest, directions: Mapping[str, Floats], scenario: int) -> Floats:
    truth = manifest.truth[scenario]
    return truth["C"] * directions[truth["direction"]]
