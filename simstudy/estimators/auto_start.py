"""`start: auto`: an estimate of the noise level from the lasso's path.

The first look takes the refit with the least extended BIC. That is accurate for a sparse signal,
but it counts a dense one as noise. Generalised cross-validation (GCV) exposes this, since no fit
can predict with less error than the noise. Only then does a second look go further down the path.
The constants were set by simulation; tests/test_noise_estimate.py holds the risks they must meet.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from simstudy import kernels
from simstudy.arrays import Bools, Floats
from simstudy.core.names import ColumnRef
from simstudy.estimators.base import SMALLEST_PENALTY
from simstudy.estimators.criteria import EXACT, extended_prices
from simstudy.estimators.fits import Fits, Jobs
from simstudy.estimators.lasso import Lasso
from simstudy.estimators.paths import refits_along_path
from simstudy.estimators.problem import Problem
from simstudy.estimators.solver import solve_lasso

_PLAIN_LASSO = Lasso.model_construct()
_KEPT_WEIGHT = 1e-3  # A path needs a positive penalty on every column.
_STEP = 0.75  # From one penalty of the second look to the next
_FLAT = 1.15  # GCV is flat near its minimum, where the deeper fit leaves less signal behind.
_CHANCE = 2.0  # Standard errors of evidence against the empty model that the second look ignores
_RAMP = 3.0  # With this many more, it takes the lasso's own estimate in full.


class _Sparse(NamedTuple):
    """A least-squares fit, as the extended BIC sees it."""

    criterion: float
    sigma: float
    size: int  # Without the kept columns


class _FirstLook(NamedTuple):
    best: _Sparse
    least_gcv: float
    last_lam: float  # Where the path stopped
    last_sigma: float  # The residual SD of the refit there


class AutoStart:
    """The estimates for one problem. Each response's rests on that response alone."""

    def __init__(self, problem: Problem, keep: tuple[ColumnRef, ...]) -> None:
        lasso = Lasso(keep=keep) if keep else _PLAIN_LASSO
        self._problem, self._lasso = problem, lasso
        n, columns, kept = problem.n, problem.columns, lasso.kept(problem)
        self._kept = 0 if kept is None else int(kept.sum())
        self._freedom = n - columns.intercept
        half = self._kept + (n - self._kept) // 2
        self._most = max(min(half, columns.rank, self._freedom - 1), 0)
        prices = extended_prices(n, problem.p - self._kept, max(self._most - self._kept, 0), 1.0)
        self._prices = np.append(np.zeros(self._kept), prices)
        weights = columns.weights
        if kept is not None:
            weights = np.where(kept, _KEPT_WEIGHT * weights.min(), weights)
        self._first = problem.shared(
            ("first looks", keep),
            lambda: [self._first_look(response, weights) for response in range(len(problem.Y))],
        )

    def estimates(self, unit: float) -> tuple[Floats, Bools]:
        """Each sigma_hat for the penalty unit * sigma_hat, and whether it took a second look."""
        sigmas = np.array([look.best.sigma for look in self._first])
        again = np.zeros(len(sigmas), bool)
        for response, look in enumerate(self._first):
            # The path stopped before the fit that is wanted, or before the models that compete.
            cut_short = look.last_lam > 0 and (
                unit * look.best.sigma < look.last_lam or look.best.size > self._problem.n / 4
            )
            if cut_short or self._is_in_doubt(look):
                again[response] = True
                sigmas[response] = self._second_look(response, look.best, cut_short)
        return sigmas, again

    def _first_look(self, response: int, weights: Floats) -> _FirstLook:
        n, freedom = self._problem.n, self._freedom
        lams, sizes, rss = refits_along_path(self._problem, response, self._most, weights)
        best, criterion, least_gcv = kernels.noise.review_path(
            lams, sizes, rss, self._prices, n, freedom, EXACT
        )
        last_sigma = math.sqrt(rss[-1] / max(freedom - sizes[-1], 1))
        sparse = self._sparse(criterion, rss[best], int(sizes[best]))
        return _FirstLook(sparse, least_gcv, float(lams[-1]), last_sigma)

    def _sparse(self, criterion: float, rss: float, size: int) -> _Sparse:
        sigma = math.sqrt(rss / max(self._freedom - size, 1))
        return _Sparse(criterion, sigma, max(size - self._kept, 0))

    def _is_in_doubt(self, look: _FirstLook) -> bool:
        if look.last_lam == 0 and look.last_sigma >= 0.9 * look.best.sigma:
            return False  # OLS on every column agrees.
        # GCV's minimum over the knots dips by chance, the more so the wider X is.
        chance = 0.5 + 0.4 * math.log(max(self._problem.p / self._problem.n, 1))
        return self._evidence(look.least_gcv, look.best) > chance / (1 + look.best.size)

    def _evidence(self, gcv: float, sparse: _Sparse) -> float:
        """By about how many standard errors the lasso predicts better than `sparse` allows.

        If that model of k columns is right, the lasso's error exceeds sigma^2 by a share near
        k log(p / k) / n, and rarely by less than half that.
        """
        if gcv <= 0 or sparse.sigma == 0:
            return -math.inf
        n, p, k = self._problem.n, self._problem.p, sparse.size
        least_excess = 0.5 * k * math.log(p / max(k, 1)) / n
        return math.sqrt(n) * (least_excess - math.log(gcv / sparse.sigma**2))

    def _second_look(self, response: int, sparse: _Sparse, cut_short: bool) -> float:
        key = "deep lassos", self._lasso.keep, response
        lassos = self._problem.shared(key, lambda: self._deep_lassos(response))
        if not len(lassos.lam):
            return sparse.sigma
        spare = self._freedom - lassos.sparse.sizes
        logs = np.log(lassos.rss * self._freedom / spare**2)
        # The count of columns jitters along the path, so neighbouring values are averaged.
        gcv = np.exp(np.convolve(np.r_[logs[0], logs, logs[-1]], np.ones(3) / 3, "valid"))
        best = int(np.flatnonzero(gcv <= _FLAT * gcv.min())[-1])
        sparse = min(sparse, self._pruned(lassos, best))
        dense = math.sqrt(lassos.rss[best] / spare[best])
        if dense >= sparse.sigma:
            return sparse.sigma
        if cut_short and dense < 0.6 * sparse.sigma:
            return dense
        evidence = self._evidence(gcv.min(), sparse) - _CHANCE / (1 + sparse.size)
        share = min(max(evidence / _RAMP, 0), 1)
        return sparse.sigma * (dense / sparse.sigma) ** share

    @cached_property
    def _largest_penalties(self) -> Floats:
        return self._lasso.largest_penalties(self._problem)

    def _deep_lassos(self, response: int) -> Fits:
        """Lassos at falling penalties, while they leave enough degrees of freedom for GCV."""
        problem, largest = self._problem, self._largest_penalties[response]
        most = self._freedom - max(0.1 * (self._freedom - self._kept), 5)
        lams = largest * _STEP ** np.arange(math.log(SMALLEST_PENALTY, _STEP))
        # Most paths fill up within six steps of the first look's end.
        count = int((lams > self._first[response].last_lam).sum()) + 6
        parts = []
        while len(lams):
            some, lams, count = lams[:count], lams[count:], 4
            jobs = Jobs(np.full(len(some), response), some, self._lasso.weights(problem))
            fits = solve_lasso(problem, jobs)
            usable = fits.solved & (fits.sparse.sizes <= most) & (fits.rss > 0)
            parts.append(fits.take(slice(np.append(usable, False).argmin())))
            if not usable.all():
                break
        return Fits.stack(parts)

    def _pruned(self, lassos: Fits, row: int) -> _Sparse:
        """The best refit on a lasso's largest coefficients.

        On the path, false columns often enter before the last true ones, and hide the true model.
        """
        problem, n = self._problem, self._problem.n
        support, coef = lassos.sparse.row(row)
        is_kept = self._lasso.weights(problem)[0, support] == 0
        order = support[np.lexsort((-np.abs(coef), ~is_kept))][: self._most]
        data = np.empty((len(order) + 1, problem.Y.shape[1]))
        problem.columns.copy_into(data[:-1], order)
        data[-1] = problem.Y[lassos.responses[row]]
        # These are y's coordinates on the direction that each column adds, and then what is left.
        coordinates = np.asarray(np.linalg.qr(data.T, mode="r"))[:, -1]
        rss = np.cumsum(coordinates[::-1] ** 2)[::-1]
        criteria = n * np.log(np.maximum(rss / rss[0], EXACT)) + self._prices[: len(rss)]
        best = int(criteria.argmin())
        return self._sparse(criteria[best], rss[best], best)
