"""The data as estimators see them: centred, scaled, and with no knowledge of the truth."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from simstudy import kernels
from simstudy.arrays import Floats, Ints, Sparse, aligned, padded
from simstudy.core.component import Layout
from simstudy.core.errors import describe
from simstudy.core.streams import Streams

if TYPE_CHECKING:
    from simstudy.kernels.factor import Factor
    from simstudy.kernels.gram import Gram
    from simstudy.kernels.lasso import Active

Value = TypeVar("Value")
_UNKNOWN: Any = object()


class Memo:
    """Work that several estimators or measures share."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Any] = {}

    def shared(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        if (value := self._known.get(key, _UNKNOWN)) is _UNKNOWN:
            value = self._known[key] = compute()
        return value


class Prepared(NamedTuple):
    rows: Floats  # Padded for the kernels
    means: Floats
    scales: Floats


def prepare(
    raw: Floats, centre: bool, rescale: bool = False, rows: Floats | None = None
) -> Prepared:
    count, n = raw.shape
    rows = aligned(count, padded(n)) if rows is None else rows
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


def peaks(rows: Floats) -> Floats:
    """The largest absolute value in each padded row."""
    out = np.empty(len(rows))
    kernels.columns.peaks(rows, out)
    return out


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
        """Columns of one shape may take turns with a `storage`; each spoils the one before."""
        super().__init__()
        self.raw, self.intercept, self.standardize = raw, intercept, standardize
        self.p, self.n = p, n = raw.shape
        self.layout, self.storage = Layout(n, p, names), storage or Memo()
        room = self.storage.shared("Z", lambda: aligned(padded(p), padded(n)))
        self.Z, self.means, self.scales = prepare(raw, intercept, True, room)
        self.rank = min(n - intercept, p)
        self.is_tall = p <= min(n / 4, 500)  # The whole Gram matrix is cheap.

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
        if self.standardize:
            return self.storage.shared("ones", lambda: np.ones((1, len(self.Z))))
        weights = np.ones((1, len(self.Z)))
        np.divide(1, self.scales, out=weights[0, : self.p], where=self.scales > 0)
        return weights

    def workspace(self, most: int | None = None, entering: int = 0) -> Workspace:
        """Empty solver state, for up to `most` active columns.

        If a quarter of the columns are sure to be `entering`, one product beats a row at a time.
        """
        key = max(self.rank, 1) if most is None else most, self.is_tall or 4 * entering >= self.p
        workspace = self.shared(key, lambda: self._workspace(*key))
        kernels.factor.reset(workspace.factor)
        return workspace

    def _workspace(self, size: int, whole: bool) -> Workspace:
        gram = self.shared(("gram", whole), lambda: self._gram(whole))
        workspace = self.storage.shared((size, whole), lambda: new_workspace(gram, size))
        kernels.lasso.wipe(workspace.factor, workspace.active)
        return workspace

    def _gram(self, whole: bool) -> Gram:
        Z, n = self.Z, self.n
        if whole:
            gram = self.storage.shared(
                "whole", lambda: kernels.gram.full_gram(Z, n, aligned(len(Z), len(Z)))
            )
            np.matmul(Z, Z.T, out=gram.rows)
        else:
            gram = self.storage.shared("rows", lambda: kernels.gram.new_gram(Z, n))
            kernels.gram.forget_rows(gram)
        return gram

    def products(self, vectors: Floats) -> Floats:
        """Z'v for each padded row v."""
        out = aligned(len(vectors), len(self.Z))
        kernels.columns.products(self.Z, vectors, out)
        return out

    def like(self, raw: Floats) -> Columns:
        """The same columns on other rows."""
        return Columns(raw, self.intercept, self.standardize, self.layout.names)


class Problem(Memo):
    """One X and the responses that share it, a row each."""

    def __init__(
        self, columns: Columns, raw_Y: Floats, factors: tuple[Floats, Floats] | None = None
    ) -> None:
        """If the responses mix a few vectors, `factors` multiply to them and save a product."""
        super().__init__()
        self._factors = factors
        self.columns, self.raw_Y = columns, raw_Y
        self.n, self.p = columns.n, columns.p
        self.Y, self.means, _ = prepare(raw_Y, columns.intercept)
        self.everyone = np.arange(len(raw_Y))

    @cached_property
    def scores(self) -> Floats:
        """Z'y for each response."""
        columns = self.columns
        if self._factors is None or 2 * len(self._factors[1]) > len(self.Y):
            return columns.products(self.Y)
        mixes, vectors = self._factors
        products = columns.products(prepare(vectors, columns.intercept).rows)
        return mixes.dot(products, out=aligned(len(self.Y), len(columns.Z)))

    @cached_property
    def largest_penalties(self) -> Floats:
        """The smallest penalty at which the lasso selects nothing."""
        return 2 * peaks(
            self.scores if self.columns.standardize else self.scores / self.columns.weights
        )


class Truth(NamedTuple):
    """What only the oracle may see: response i has f = multiples[i] * shapes[shape_of[i]]."""

    shapes: Floats
    rankings: Sparse  # For each shape, the true columns from most to least important
    shape_of: Ints
    multiples: Floats


@dataclass
class Context:
    """What a fit may need beside the data. Real data have only the streams."""

    streams: Streams
    scenarios: tuple[str, ...] = ("",)
    sigmas: Floats | None = None
    truth: Callable[[], Truth] | None = None
    validation: Callable[[], tuple[Floats, Floats]] | None = None  # X transposed, and Y
    explain: Callable[[Exception], str] = describe  # Turns a failure into its record
