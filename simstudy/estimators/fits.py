"""Batches of fits: as asked for, as solved on the scaled columns, and as reported."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from simstudy import kernels
from simstudy.arrays import Bools, Floats, Ints, Sparse
from simstudy.estimators.estimates import Estimates
from simstudy.estimators.problem import Problem

NOT_OPTIMAL = "the solver could not meet the optimality conditions"


class Jobs(NamedTuple):
    """Job i asks for response responses[i] at penalty lams[i]. Neighbours should be alike."""

    responses: Ints
    lams: Floats
    weights: Floats  # The weight of each column's penalty: a padded row per job, or one for all

    def take(self, rows: Ints | slice) -> "Jobs":
        weights = self.weights[rows] if len(self.weights) > 1 else self.weights
        return Jobs(self.responses[rows], self.lams[rows], weights)

    def by_response(self) -> "Iterator[tuple[int, Jobs]]":
        """Each run of neighbouring jobs that share a response, with that response."""
        changes = (self.responses[1:] != self.responses[:-1]).nonzero()[0].tolist()
        starts = [0] + [last + 1 for last in changes]
        for start, stop in pairwise([*starts, len(self.lams)]):
            yield int(self.responses[start]), self.take(slice(start, stop))


class Fits(NamedTuple):
    """Coefficients on the scaled columns. Every field has a row per fit."""

    sparse: Sparse
    responses: Ints
    lam: Floats
    level: Floats  # The lasso penalty that shrinks as much; thresholds are multiples of it.
    rss: Floats
    refit_rss: Floats  # The RSS of OLS on the same columns; all NaN if that is not known yet
    solved: Bools

    @staticmethod
    def unpenalised(sparse: Sparse, responses: Ints, rss: Floats) -> "Fits":
        """Least-squares fits, which have no penalty."""
        unset = np.full(len(rss), np.nan)
        return Fits(sparse, responses, unset, unset, rss, rss, np.isfinite(rss))

    @staticmethod
    def stack(parts: "list[Fits]") -> "Fits":
        if len(parts) == 1:
            return parts[0]
        sparses, *other_fields = zip(*parts, strict=True)
        return Fits(Sparse.stack(list(sparses)), *map(np.concatenate, other_fields))

    def only(self, row: int) -> "Fits":
        """One fit, in arrays of its own so that the others can be freed."""
        support, coef = self.sparse.row(row)
        sparse = Sparse(np.array([0, len(coef)], np.int64), support.copy(), coef.copy())
        other_fields: list[Any] = [values[row : row + 1].copy() for values in self[1:]]
        return Fits(sparse, *other_fields)

    def with_solution(self, sparse: Sparse, rss: Floats) -> "Fits":
        """Other coefficients for the same responses and penalties."""
        return self._replace(sparse=sparse, rss=rss, refit_rss=np.full(len(rss), np.nan))

    def take(self, rows: Ints | slice) -> "Fits":
        other_fields: list[Any] = [values[rows] for values in self[1:]]
        return Fits(self.sparse.take(rows), *other_fields)

    def updated(self, rows: Ints, newer: "Fits") -> "Fits":
        """With the given rows replaced by those of `newer`."""
        order = np.arange(len(self.lam))
        if len(rows) == len(order):
            return newer
        order[rows] = len(order) + np.arange(len(rows))
        return Fits.stack([self, newer]).take(order)


def unscaled(problem: Problem, fits: Fits) -> tuple[Sparse, Floats]:
    """The coefficients on the columns' own scale, and the intercepts."""
    columns, sparse = problem.columns, fits.sparse
    coef, offsets = np.empty(len(sparse.coef)), problem.means[fits.responses]
    kernels.scoring.to_original_units(sparse, columns.means, columns.scales, coef, offsets)
    # The copy frees the solver's buffer, which has room for the largest possible model.
    return Sparse(sparse.indptr, sparse.support.copy(), coef), offsets


def report(problem: Problem, fits: Fits, sigma_hat: Floats | None = None) -> Estimates:
    """The fits in the units of the data, with an error for each that was not solved."""
    if sigma_hat is None:
        sigma_hat = np.full(len(fits.lam), np.nan)
    errors = {}
    if np.count_nonzero(fits.solved) < len(fits.solved):
        errors = dict.fromkeys(np.flatnonzero(~fits.solved).tolist(), NOT_OPTIMAL)
    return Estimates(*unscaled(problem, fits), fits.lam, sigma_hat, errors)


def mean_squared_errors(
    Xt: Floats, targets: Floats, responses: Ints, sparse: Sparse, offsets: Floats
) -> Floats:
    """The error of each fit's predictions at these rows of X, against its row of `targets`."""
    out = np.empty(len(responses))
    kernels.scoring.mean_squared_errors(Xt, targets, responses, sparse, offsets, out)
    return out


def residual_sums(problem: Problem, responses: Ints, sparse: Sparse) -> Floats:
    """The RSS of coefficients on the scaled columns."""
    Z, zeros = problem.columns.Z, np.zeros(len(responses))
    return Z.shape[1] * mean_squared_errors(Z, problem.Y, responses, sparse, zeros)


def residuals(problem: Problem, fits: Fits) -> Floats:
    """A padded row per fit."""
    out = problem.Y[fits.responses]
    for row, residual in enumerate(out):
        support, coef = fits.sparse.row(row)
        residual -= coef @ problem.columns.Z[support]
    return out
