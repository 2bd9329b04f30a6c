"""Columns beside their equicorrelated knockoffs, ready for the lasso's path.

With G the columns' correlations, the pairs have the correlations [[G, G - sI], [G - sI, G]].
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from simstudy import kernels
from simstudy.arrays import Bools, Floats, Ints, aligned_zeros, padded
from simstudy.core.memo import Memo
from simstudy.core.row_law import RowLaw
from simstudy.core.streams import Stream, Streams
from simstudy.estimators.columns import Columns
from simstudy.estimators.error_control.separation import correlations_of, separation
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers.workspace import Workspace, new_workspace

if TYPE_CHECKING:
    from simstudy.kernels.gram import Gram

_GUARD = 1e-14  # With n = 2p + 1, rounding could leave the random directions with no Cholesky root.


class Pairs(NamedTuple):
    """A lasso on 2 `size` columns, in which pair j has the places j and `size` + j.

    The solver gives a tie to the earlier place, so a coin decides which of the two comes first.
    """

    originals: Ints  # Each pair's column of X
    is_swapped: Bools  # Whether its knockoff comes first
    workspace: Workspace
    scores: Floats  # A padded row for each response
    weights: Floats
    rank: int

    @property
    def size(self) -> int:
        return len(self.originals)

    @property
    def original_places(self) -> Ints:
        return np.arange(self.size) + self.size * self.is_swapped

    @property
    def knockoff_places(self) -> Ints:
        return np.arange(self.size) + self.size * ~self.is_swapped


def fixed_x_pairs(problem: Problem, streams: Streams) -> Pairs:
    """Barber and Candès's knockoffs, slopes Z + spread U, where U is orthogonal to the columns.

    The lasso sees only the products among the pairs and with y. So the knockoffs themselves are
    never formed.
    """
    columns, n = problem.columns, problem.n
    originals = np.flatnonzero(columns.scales)
    Z, count = columns.Z[originals, :n], len(originals)
    G = Z @ Z.T / n
    s, inverse = separation(G), np.linalg.inv(G)
    slopes, spread = _recipe(inverse, s)

    # U is `outside` made orthonormal, and then scaled as Z is.
    outside = streams.stream("directions").normal(count, n)
    if columns.intercept:
        outside -= outside.mean(axis=1, keepdims=True)
    outside -= outside @ Z.T @ (inverse / n) @ Z
    root = np.linalg.cholesky(outside @ outside.T / n + _GUARD * np.eye(count))
    of_u = np.linalg.solve(root, outside @ problem.Y[:, :n].T)
    of_originals = problem.scores[:, originals].T
    of_knockoffs = slopes @ of_originals + spread @ of_u

    gram, is_swapped = _gram_of_pairs(G, s), _coins(streams, count)
    scores, weights = aligned_zeros(len(problem.Y), len(gram.columns)), np.ones(len(gram.columns))
    scores[:, : 2 * count] = _in_places(of_originals, of_knockoffs, is_swapped).T
    weights[: 2 * count] = np.tile(columns.weights[0, originals], 2)
    return Pairs(originals, is_swapped, new_workspace(gram, gram.n), scores, weights, 2 * count)


def _gram_of_pairs(G: Floats, s: float) -> Gram:
    """Of stand-ins with 2p rows and the pairs' correlations. No swap of a pair changes it."""
    count = len(G)
    length, identity = max(2 * count, 1), np.eye(count)
    # Half of a pair's sum, and half of its difference
    middles, gaps = np.linalg.cholesky(G - s / 2 * identity), math.sqrt(s / 2) * identity
    across = G - s * identity
    columns, products = aligned_zeros(2, padded(length), padded(length))
    used = slice(2 * count)
    columns[used, used] = math.sqrt(length) * np.block([[middles, gaps], [middles, -gaps]])
    products[used, used] = length * np.block([[G, across], [across, G]])
    return kernels.gram.full_gram(columns, length, products)


def model_x_pairs(problem: Problem, law: RowLaw, streams: Streams) -> Pairs:
    """The knockoffs are drawn first, and then centred and scaled just as the originals are."""
    columns, is_swapped = problem.columns, _coins(streams, problem.p)
    knockoffs = gaussian_knockoffs(columns.raw, law, streams.stream("rows"))
    Xt = _in_places(columns.raw, knockoffs, is_swapped)
    storage = columns.storage.shared("knockoffs", Memo)
    both = Columns(Xt, columns.intercept, columns.standardize, storage=storage)
    scores = both.products(problem.Y)
    return Pairs(
        np.arange(problem.p), is_swapped, both.workspace(), scores, both.weights[0], both.rank
    )


def gaussian_knockoffs(Xt: Floats, law: RowLaw, stream: Stream) -> Floats:
    """A draw of the knockoffs given X, transposed as X is."""
    means, sds, slopes, spread = _conditional_law(law)
    knockoffs = stream.normal(*Xt.shape)
    if slopes is not None and spread is not None:
        standard = (Xt - means) / np.where(sds > 0, sds, np.inf)
        knockoffs = slopes @ standard + spread @ knockoffs
    return means + sds * knockoffs


class _ConditionalLaw(NamedTuple):
    """In standard units, a row x has the knockoff slopes x + spread e, with e standard normal."""

    means: Floats
    sds: Floats
    slopes: Floats | None = None  # None for independent columns, whose knockoff is just e
    spread: Floats | None = None


@lru_cache(maxsize=2)
def _conditional_law(law: RowLaw) -> _ConditionalLaw:
    G, sds = correlations_of(law.covariance())
    means, identity = law.means(), np.eye(len(G))
    if np.array_equal(G, identity):
        return _ConditionalLaw(means[:, None], sds[:, None])
    s = separation(G)
    return _ConditionalLaw(means[:, None], sds[:, None], *_recipe(np.linalg.inv(G), s))


def _recipe(inverse: Floats, s: float) -> tuple[Floats, Floats]:
    """From the inverse of G: the knockoffs' slopes on the columns, and a root of what is left."""
    identity = np.eye(len(inverse))
    return identity - s * inverse, np.linalg.cholesky(s * (2 * identity - s * inverse))


def _in_places(originals: Floats, knockoffs: Floats, is_swapped: Bools) -> Floats:
    """The rows of both, in the order of `Pairs`."""
    swapped = is_swapped[:, None]
    return np.vstack(
        [np.where(swapped, knockoffs, originals), np.where(swapped, originals, knockoffs)]
    )


def _coins(streams: Streams, count: int) -> Bools:
    return streams.stream("places").normal(count) > 0
