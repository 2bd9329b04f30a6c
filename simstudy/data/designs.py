"""Designs with a structured covariance. Each draws X, and multiplies by Sigma, in O(np)."""

import math
from functools import partial
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from simstudy import kernels
from simstudy.arrays import Floats
from simstudy.core.component import Component, Layout
from simstudy.core.errors import OptionError, SimstudyError
from simstudy.core.streams import Stream
from simstudy.data.models import Model
from simstudy.usercode.plugin import Plugin

_ROWS_FOR_MEANS = 40_000


class Design(Component):
    """The law of the rows of X. A subclass provides `kind`, `draw` and `covariance_times`."""

    family = "design"
    kinds: ClassVar[dict[str, Any]] = {}
    unlisted: ClassVar[tuple[str, ...]] = ("fixed",)
    fixed: bool = False  # The same X in every replication

    def draw(self, n: int, p: int, stream: Stream) -> Floats:
        """X transposed: a row per column."""
        raise NotImplementedError

    def covariance_times(self, vectors: Floats) -> Floats:
        """Sigma times each row of `vectors`."""
        raise NotImplementedError

    def variances(self, p: int) -> Floats:
        return np.ones(p)

    def means(self, layout: Layout) -> Floats:
        """Of the columns, in the population."""
        return np.zeros(layout.p)

    def sizes(self) -> dict[str, int]:
        """The values of n and p that the design itself fixes."""
        return {}

    def column_names(self) -> tuple[str, ...] | None:
        return None

    def notes(self) -> tuple[str, ...]:
        """What the user should know about how their input was read."""
        return ()

    def notes_on(self, model: Model) -> tuple[str, ...]:
        """What the user should know about this model's meaning with this design."""
        return ()

    @property
    def has_covariance(self) -> bool:
        return True


class Isotropic(Design):
    """Independent standard normal columns."""

    kind = "isotropic"

    def draw(self, n: int, p: int, stream: Stream) -> Floats:
        return stream.normal(p, n)

    def covariance_times(self, vectors: Floats) -> Floats:
        return vectors


class Toeplitz(Design):
    """Normal columns; j and k have correlation rho ** |j - k|."""

    kind = "toeplitz"
    rho: float = Field(0.5, gt=-1, lt=1)

    def draw(self, n: int, p: int, stream: Stream) -> Floats:
        columns = stream.normal(p, n)
        kernels.normal.autoregress(columns, self.rho)
        return columns

    def covariance_times(self, vectors: Floats) -> Floats:
        """Entry j is the sum of rho^|j - k| v_k, over k up to j and over k from j on."""
        forward, backward, lag = vectors.copy(), vectors.copy(), 1
        # Each pass doubles the number of terms in both sums.
        while lag < vectors.shape[1] and abs(self.rho) ** lag > 1e-18:
            forward[:, lag:] += self.rho**lag * forward[:, :-lag]
            backward[:, :-lag] += self.rho**lag * backward[:, lag:]
            lag *= 2
        return forward + backward - vectors


class Equicorrelated(Design):
    """Normal columns; every pair has correlation rho."""

    kind = "equicorrelated"
    rho: float = Field(0.5, gt=-1, lt=1)

    def block_size(self, p: int) -> int:
        """How many neighbouring columns are correlated with each other."""
        return p

    def check(self, layout: Layout) -> None:
        size = self.block_size(layout.p)
        if 1 + (size - 1) * self.rho <= 0:
            raise OptionError("rho", f"must be above -1/{size - 1} for {size} columns")

    def draw(self, n: int, p: int, stream: Stream) -> Floats:
        columns, size, own = stream.normal(p, n), self.block_size(p), math.sqrt(1 - self.rho)
        for start in range(0, p, size):
            block = columns[start : start + size]
            if self.rho >= 0:
                common = math.sqrt(self.rho) * stream.normal(n)
            else:  # No real factor gives a negative correlation, but shrinking the mean does.
                common = (math.sqrt(1 + (len(block) - 1) * self.rho) - own) * block.mean(axis=0)
            kernels.normal.add_common_factor(block, own, common)
        return columns

    def covariance_times(self, vectors: Floats) -> Floats:
        p = vectors.shape[1]
        size = self.block_size(p)
        sums = np.add.reduceat(vectors, np.arange(0, p, size), axis=1)
        return (1 - self.rho) * vectors + self.rho * sums.repeat(size, axis=1)[:, :p]


class Block(Equicorrelated):
    """Independent blocks of `size` columns, with correlation rho inside each."""

    kind = "block"
    size: int = Field(10, ge=1)

    def block_size(self, p: int) -> int:
        return min(self.size, p)


class Grouped(Design):
    """The first `groups` groups of `size` columns each share a factor; the rest are independent."""

    kind = "grouped"
    groups: int = Field(3, ge=1)
    size: int = Field(5, ge=1)
    noise_variance: float = Field(0.01, ge=0)  # Of what a column adds to its standard factor

    @property
    def _grouped(self) -> int:
        return self.groups * self.size

    def check(self, layout: Layout) -> None:
        if self._grouped > layout.p:
            needed = f"{self.groups} groups of {self.size} need {self._grouped} columns"
            raise OptionError("groups", f"{needed}, but p is {layout.p}")

    def draw(self, n: int, p: int, stream: Stream) -> Floats:
        columns, own = stream.normal(p, n), math.sqrt(self.noise_variance)
        for group in np.split(columns[: self._grouped], self.groups):
            kernels.normal.add_common_factor(group, own, stream.normal(n))
        return columns

    def covariance_times(self, vectors: Floats) -> Floats:
        grouped, product = vectors[:, : self._grouped], vectors.copy()
        sums = grouped.reshape(len(vectors), self.groups, self.size).sum(axis=2)
        product[:, : self._grouped] = self.noise_variance * grouped + sums.repeat(self.size, axis=1)
        return product

    def variances(self, p: int) -> Floats:
        return np.where(np.arange(p) < self._grouped, 1 + self.noise_variance, 1.0)


class Dependent(Design):
    """Independent columns, but the last is sum(weights * the first ones) + residual * noise."""

    kind = "dependent"
    vectors = ("weights",)
    weights: tuple[float, ...] = Field(min_length=1)
    residual: float = Field(ge=0)

    def check(self, layout: Layout) -> None:
        if len(self.weights) >= layout.p:
            raise OptionError("weights", f"{len(self.weights)} weights need p above {layout.p}")

    def draw(self, n: int, p: int, stream: Stream) -> Floats:
        columns = stream.normal(p, n)
        explained = np.array(self.weights) @ columns[: len(self.weights)]
        columns[-1] = explained + self.residual * columns[-1]
        return columns

    def covariance_times(self, vectors: Floats) -> Floats:
        weights, product = np.array(self.weights), vectors.copy()
        product[:, : len(weights)] += vectors[:, -1:] * weights
        product[:, -1] = product[:, : len(weights)] @ weights + self.residual**2 * vectors[:, -1]
        return product

    def variances(self, p: int) -> Floats:
        return np.append(np.ones(p - 1), sum(w * w for w in self.weights) + self.residual**2)


class UserDesign(Plugin, Design):
    """A function of `n`, `p` and `rng` that returns X. Its attribute `covariance` gives Sigma."""

    supplied = ("n", "p", "rng")

    def draw(self, n: int, p: int, stream: Stream) -> Floats:
        X = self.numbers(
            self.call({"n": lambda: n, "p": lambda: p}, stream), (n, p), "X", order="F"
        )
        return np.ascontiguousarray(X.T)

    @property
    def has_covariance(self) -> bool:
        return hasattr(self.code.target, "covariance")

    @property
    def missing_covariance(self) -> str:
        return (
            f"this needs the covariance of {self.name}: give that function an attribute "
            "`covariance`, a function of p and the same options"
        )

    def covariance_times(self, vectors: Floats) -> Floats:
        if not self.has_covariance:
            raise SimstudyError(self.missing_covariance)
        return vectors @ self._moment("covariance", (vectors.shape[1],) * 2)

    def variances(self, p: int) -> Floats:
        return self._moment("covariance", (p, p)).diagonal() if self.has_covariance else np.ones(p)

    def means(self, layout: Layout) -> Floats:
        """From the function's attribute `mean`, or else estimated from many of its rows."""
        n, p, _ = layout
        if hasattr(self.code.target, "mean"):
            return self._moment("mean", (p,))
        draws = math.ceil(_ROWS_FOR_MEANS / n)
        total = sum(self.draw(n, p, Stream(f"means {draw}")).sum(axis=1) for draw in range(draws))
        means, errors = total / (draws * n), np.sqrt(self.variances(p) / (draws * n))
        return np.where(np.abs(means) > 5 * errors, means, 0.0)  # Most designs are centred.

    def _moment(self, name: str, shape: tuple[int, ...]) -> Floats:
        function = partial(getattr(self.code.target, name), shape[0], **self.code.arguments)
        return self.numbers(self.guarded(lambda: function, Stream(name)), shape, f"a {name}")
