"""X as the kernels see it: centred, scaled and padded, with the solver's state."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from simstudy import kernels
from simstudy.arrays import Floats, Ints, aligned, aligned_zeros, padded
from simstudy.core.component import Layout
from simstudy.core.memo import Memo

if TYPE_CHECKING:
    from simstudy.kernels.factor import Factor
    from simstudy.kernels.gram import Gram
    from simstudy.kernels.lasso import Active

LARGE = 150_000  # Entries of an X that no longer fits in a core's own cache
_NOWHERE = np.empty((0, 0))


class Prepared(NamedTuple):
    rows: Floats  # Padded for the kernels
    means: Floats
    scales: Floats


def prepare(
    raw: Floats, centre: bool, rescale: bool = False, out: Floats | None = None
) -> Prepared:
    count, n = raw.shape
    rows = aligned(count, padded(n)) if out is None else out
    if not raw.flags.c_contiguous:
        kernels.columns.transpose(_read_only(np.ascontiguousarray(raw.T)), rows)
        raw = rows
    means, scales = np.empty(count), np.empty(count)
    kernels.columns.standardise(_read_only(raw), rows, n, centre, rescale, means, scales)
    return Prepared(rows, means, scales)


def _read_only(array: Floats) -> Floats:
    """A user's array may be so, and a kernel takes one type only."""
    view = array.view()
    view.setflags(write=False)
    return view


class Workspace(NamedTuple):
    gram: Gram
    factor: Factor
    active: Active


def new_workspace(gram: Gram, most: int) -> Workspace:
    factor = kernels.factor.new_factor(gram, most)
    return Workspace(gram, factor, kernels.lasso.new_active(factor))


class Columns(Memo):
    """X, scaled to Z, whose columns have mean square 1.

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
        """Columns of one shape may share a `storage`, if only the newest of them is used."""
        super().__init__()
        self.raw, self.intercept, self.standardize = raw, intercept, standardize
        self.p, self.n = p, n = raw.shape
        self.layout, self.storage = Layout(n, p, names), storage or Memo()
        self.width, self.rank = padded(p), min(n - intercept, p)
        self.is_tall = p <= min(n / 4, 500)  # The whole Gram matrix is cheap.
        # Copying a large X takes longer than a sparse fit, so Z waits until it is needed.
        self._uses_raw = not storage and n * p >= LARGE and raw.flags.c_contiguous
        if self._uses_raw:
            _, self.means, self.scales = prepare(raw, intercept, True, _NOWHERE)
            moderate = (self.scales > 1e-100) & (self.scales < 1e100)
            self._uses_raw = bool((moderate & (np.abs(self.means) < 10 * self.scales)).all())
        if not self._uses_raw:
            self.Z, self.means, self.scales = self._scaled()

    @cached_property
    def Z(self) -> Floats:
        return self._scaled().rows

    def _scaled(self) -> Prepared:
        room = self.storage.shared("Z", lambda: aligned(self.width, padded(self.n)))
        return prepare(self.raw, self.intercept, True, room)

    def copy_into(self, out: Floats, columns: Ints) -> None:
        """Those rows of Z."""
        if self._uses_raw:
            for row, column in enumerate(columns.tolist()):
                prepare(self.raw[column : column + 1], self.intercept, True, out[row : row + 1])
        else:
            self.Z.take(columns, axis=0, out=out, mode="clip")

    def products(self, vectors: Floats) -> Floats:
        """Z'v for each padded row v, which must be centred if the columns are."""
        if self._uses_raw:
            out = aligned_zeros(len(vectors), self.width)
            np.divide(vectors[:, : self.n] @ self.raw.T, self.scales, out=out[:, : self.p])
            return out
        out = aligned(len(vectors), self.width)
        few_and_short = 1 < len(vectors) <= 16 and self.n <= 512  # BLAS would first copy Z.
        if self.n * self.p >= LARGE and not few_and_short:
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
        """Of each column's penalty, as one padded row."""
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
        whole = every_row or (self.is_tall and self.n * self.p >= LARGE)
        key = "workspace", max(self.rank, 1) if most is None else most, whole
        workspace = self.shared(key, lambda: self._workspace(key))
        kernels.factor.reset(workspace.factor)
        return workspace

    def _workspace(self, key: tuple[str, int, bool]) -> Workspace:
        _, size, whole = key
        gram = self.shared(("gram", whole), lambda: self._gram(whole))
        workspace = self.storage.shared(key, lambda: new_workspace(gram, size))
        kernels.lasso.wipe(workspace.factor, workspace.active)
        return workspace

    def _gram(self, whole: bool) -> Gram:
        gram = self.storage.shared(("gram", whole), lambda: kernels.gram.new_gram(self.Z, self.n))
        kernels.gram.start_afresh(gram, whole)
        return gram

    def like(self, raw: Floats) -> Columns:
        """The same columns on other rows."""
        return Columns(raw, self.intercept, self.standardize, self.layout.names)
