"""The data as estimators see them: centred, scaled, and with no knowledge of the truth."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from simstudy import kernels
from simstudy.arrays import Floats, Ints, aligned, padded
from simstudy.core.component import Layout
from simstudy.core.errors import describe
from simstudy.core.streams import Streams

if TYPE_CHECKING:
    from simstudy.kernels.factor import Factor
    from simstudy.kernels.gram import Gram
    from simstudy.kernels.lasso import Active

Value = TypeVar("Value")


class Memo:
    """Work that several estimators or measures share."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Any] = {}

    def shared(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        if key not in self._known:
            self._known[key] = compute()
        return self._known[key]


class Prepared(NamedTuple):
    rows: Floats  # Padded for the kernels
    means: Floats
    scales: Floats


def prepare(raw: Floats, centre: bool, rescale: bool) -> Prepared:
    count, n = raw.shape
    rows = aligned(padded(count) if rescale else count, padded(n))
    if raw.flags.c_contiguous:
        rows[:count, :n] = raw
    else:
        kernels.columns.transpose(np.require(raw.T, requirements=["C", "W"]), rows)
    means, scales = np.empty(count), np.empty(count)
    kernels.columns.standardise(rows, n, centre, rescale, means, scales)
    return Prepared(rows, means, scales)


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
        self, raw: Floats, intercept: bool, standardize: bool, names: tuple[str, ...] | None = None
    ) -> None:
        super().__init__()
        self.raw, self.intercept, self.standardize = raw, intercept, standardize
        self.p, self.n = raw.shape
        self.layout = Layout(self.n, self.p, names)
        self.Z, self.means, self.scales = prepare(raw, intercept, True)
        self.rank = min(self.n - intercept, self.p)
        self.is_tall = self.p <= min(self.n / 4, 500)  # The whole Gram matrix is cheap.

    @cached_property
    def sizes(self) -> Floats:
        """The root mean square of each column that the lasso sees; 0 for a constant one."""
        return np.sign(self.scales) if self.standardize else self.scales

    @cached_property
    def weights(self) -> Floats:
        """Of each column's penalty, as one padded row."""
        weights = np.ones((1, len(self.Z)))
        if not self.standardize:
            np.divide(1, self.scales, out=weights[0, : self.p], where=self.scales > 0)
        return weights

    @cached_property
    def gram(self) -> Gram:
        return self._whole_gram if self.is_tall else kernels.gram.new_gram(self.Z, self.n)

    @cached_property
    def _whole_gram(self) -> Gram:
        products = np.matmul(self.Z, self.Z.T, out=aligned(len(self.Z), len(self.Z)))
        return kernels.gram.full_gram(self.Z, self.n, products)

    def workspace(self, most: int | None = None, entering: int = 0) -> Workspace:
        """Empty solver state, for up to `most` active columns.

        If a quarter of the columns are sure to be `entering`, one product beats a row at a time.
        """
        size = max(self.rank, 1) if most is None else most
        whole = 4 * entering >= self.p
        gram = self._whole_gram if whole else self.gram
        workspace = self.shared(("workspace", size, whole), lambda: new_workspace(gram, size))
        kernels.factor.reset(workspace.factor)
        return workspace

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
        self.Y, self.means, _ = prepare(raw_Y, columns.intercept, False)
        self.everyone = np.arange(len(raw_Y))

    @cached_property
    def scores(self) -> Floats:
        """Z'y for each response."""
        Z = self.columns.Z
        out = aligned(len(self.Y), len(Z))
        if self._factors is None or 2 * len(self._factors[1]) > len(self.Y):
            return np.matmul(self.Y, Z.T, out=out)
        mixes, vectors = self._factors
        return np.matmul(mixes, prepare(vectors, self.columns.intercept, False).rows @ Z.T, out=out)

    @cached_property
    def largest_penalties(self) -> Floats:
        """The smallest penalty at which the lasso selects nothing."""
        scores = self.scores if self.columns.standardize else self.scores / self.columns.weights
        return 2 * np.maximum(scores.max(axis=1), -scores.min(axis=1))


class Truth(NamedTuple):
    """What only the oracle may see."""

    F: Floats
    signals: Floats  # The distinct f, up to a multiple
    rankings: list[Ints]  # For each of those, the true columns from most to least important
    signal_of: Ints


@dataclass
class Context:
    """What a fit may need beside the data. Real data have only the streams."""

    streams: Streams
    scenarios: tuple[str, ...] = ("",)
    sigmas: Floats | None = None
    truth: Callable[[], Truth] | None = None
    validation: Callable[[], tuple[Floats, Floats]] | None = None  # X transposed, and Y
    explain: Callable[[Exception], str] = describe  # Turns a failure into its record
