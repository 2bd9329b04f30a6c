"""The columns of X as the kernels see them: centred, scaled and padded."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from simstudy import kernels
from simstudy.arrays import Bools, Floats, Ints, aligned, aligned_zeros, padded
from simstudy.core.component import Layout
from simstudy.core.memo import Memo
from simstudy.estimators.solvers import routes
from simstudy.estimators.solvers.workspace import Workspace, new_workspace

if TYPE_CHECKING:
    from simstudy.kernels.gram import Gram

NOWHERE = np.empty((0, 0))  # As `out`, this asks for the means and scales alone.


class Prepared(NamedTuple):
    rows: Floats  # Padded for the kernels
    means: Floats
    scales: Floats  # Root mean squares after any centring; 0 for a constant row


def prepare(
    raw: Floats, centre: bool, rescale: bool = False, out: Floats | None = None
) -> Prepared:
    """Each row of `raw`, centred and scaled to mean square 1 as asked."""
    count, n = raw.shape
    rows = aligned(count, padded(n)) if out is None else out
    if not raw.flags.c_contiguous:
        kernels.columns.transpose(_read_only(np.ascontiguousarray(raw.T)), rows)
        raw = rows
    means, scales = np.empty(count), np.empty(count)
    kernels.columns.standardise(_read_only(raw), rows, n, centre, rescale, means, scales)
    return Prepared(rows, means, scales)


def _read_only(array: Floats) -> Floats:
    """A user's array may be read-only. Making all of them so gives the kernel a single type."""
    view = array.view()
    view.setflags(write=False)
    return view


class Columns(Memo):
    """The columns of X, and of Z, which is X centred and scaled to mean square 1.

    Both are held transposed, so `raw[j]` and `Z[j]` are column j. Z is padded with zeros to `width`
    columns. `rank` is the most columns that can be independent.

    The kernels always work on Z. Without `standardize`, each column's penalty is weighted instead,
    which is the same problem and keeps columns of any size equally accurate.
    """

    def __init__(
        self,
        raw: Floats,
        intercept: bool,
        standardize: bool,
        names: tuple[str, ...] | None = None,
        storage: Memo | None = None,
    ) -> None:
        """To save allocations, X after X of one shape may use one `storage`, each in its turn."""
        super().__init__()
        self.raw, self.intercept, self.standardize = raw, intercept, standardize
        p, n = raw.shape
        self.n, self.p = n, p
        self.layout = Layout(n, p, names)
        self.storage = storage or Memo()
        self.width = padded(p)
        self.rank = min(n - intercept, p)
        # Copying a large X takes longer than a sparse fit, so that may work on X itself.
        self._uses_raw = storage is None and routes.is_large(n, p) and raw.flags.c_contiguous
        if self._uses_raw:
            _, self.means, self.scales = prepare(raw, intercept, True, NOWHERE)
            moderate = (self.scales > 1e-100) & (self.scales < 1e100)
            self._uses_raw = bool((moderate & (np.abs(self.means) < 10 * self.scales)).all())

    def _scale(self) -> Prepared:
        """This waits until it is needed, which for a user's estimator may be never."""
        room = self.storage.shared("Z", lambda: aligned(self.width, padded(self.n)))
        scaled = prepare(self.raw, self.intercept, True, room)
        self.Z, self.means, self.scales = scaled
        return scaled

    @cached_property
    def Z(self) -> Floats:
        return self._scale().rows

    @cached_property
    def means(self) -> Floats:
        return self._scale().means

    @cached_property
    def scales(self) -> Floats:
        return self._scale().scales

    def copy_into(self, out: Floats, indexes: Ints) -> None:
        """Write the columns of Z that have these indexes, a row each."""
        if self._uses_raw:
            for row, column in enumerate(indexes.tolist()):
                prepare(self.raw[column : column + 1], self.intercept, True, out[row : row + 1])
        else:
            self.Z.take(indexes, axis=0, out=out, mode="clip")

    def products(self, vectors: Floats) -> Floats:
        """Z'v for each padded row v, which must be centred if the columns are."""
        if self._uses_raw:
            out = aligned_zeros(len(vectors), self.width)
            np.divide(vectors[:, : self.n] @ self.raw.T, self.scales, out=out[:, : self.p])
            return out
        out = aligned(len(vectors), self.width)
        if routes.multiplies_by_blas(self.n, self.p, len(vectors)):
            return np.matmul(vectors, self.Z.T, out=out)
        kernels.columns.products(self.Z, vectors, out)
        return out

    @cached_property
    def sizes(self) -> Floats:
        """The root mean square of each column that the lasso sees; 0 for a constant one."""
        return np.sign(self.scales) if self.standardize else self.scales

    @cached_property
    def largest_size(self) -> float:
        return float(self.sizes[self.sizes.argmax()])

    @cached_property
    def weights(self) -> Floats:
        """The weight of each column's penalty, as one padded row."""
        weights = self.storage.shared("ones", lambda: np.ones((1, self.width)))
        if not self.standardize:
            weights = weights.copy()
            np.reciprocal(self.scales, out=weights[0, : self.p], where=self.scales.astype(bool))
        return weights

    def workspace(self, most: int | None = None, every_row: bool = False) -> Workspace:
        """Empty solver state, for up to `most` active columns.

        With `every_row`, the whole Gram matrix is computed at once, not its rows as columns enter.
        The two are kept apart, since they round differently and no fit may depend on another.
        """
        whole = every_row or routes.computes_whole_gram(self.n, self.p)
        key = "workspace", max(self.rank, 1) if most is None else most, whole
        workspace = self.shared(key, lambda: self._workspace(key))
        workspace.clear()
        return workspace

    def _workspace(self, key: tuple[str, int, bool]) -> Workspace:
        _, size, whole = key
        gram = self.shared(("gram", whole), lambda: self._gram(whole))
        workspace = self.storage.shared(key, lambda: new_workspace(gram, size))
        kernels.lasso.wipe(workspace.factor, workspace.active)
        return workspace

    def _gram(self, whole: bool) -> Gram:
        Z = self.Z  # A stored Gram holds the same array, which must first be filled for this X.
        gram = self.storage.shared(("gram", whole), lambda: kernels.gram.new_gram(Z, self.n))
        kernels.gram.start_afresh(gram, whole)
        return gram

    @cached_property
    def centred(self) -> Floats:
        """X transposed, less its means if there is an intercept."""
        return self.raw - self.means[:, None]

    def on_rows(self, rows: Bools, storage: Memo | None = None) -> Columns:
        """The centred columns on some of the rows, to be centred and scaled again there."""
        Xt = self.centred.compress(rows, axis=1)
        return Columns(Xt, self.intercept, self.standardize, self.layout.names, storage)
