"""`start: auto`: an estimate of the noise level from the lasso's path.

The first look takes the refit with the least extended BIC. That is accurate for a sparse signal,
but it counts a dense one as noise. Generalised cross-validation (GCV) exposes this, since no fit
can predict with less error than the noise. Only then does a second look go further down the path.
Where OLS on every column leaves a residual, that may overrule both.
The constants were set by simulation; test_noise_estimate.py holds the risks they must meet.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from simstudy import kernels
from simstudy.arrays import Bools, Floats
from simstudy.estimators import least_squares
from simstudy.estimators.base import SMALLEST_PENALTY
from simstudy.estimators.fits import Fits, Jobs
from simstudy.estimators.problem import Problem
from simstudy.estimators.rules.prices import EXACT, extended_prices
from simstudy.estimators.solvers.active_set import solve_until_full
from simstudy.estimators.solvers.paths import refits_along_path

_KEPT_WEIGHT = 0.1  # A path needs a penalty on every column, and loses digits to a tiny one.
_RESOLVED = 1e-13  # An RSS found by subtraction cannot be told from 0 below this share.
_STEP = 0.7  # From one penalty of the second look to the next
_FLAT = 1.15  # GCV is flat near its minimum, where the deeper fit leaves less signal behind.
_STEADY = 0.3  # With a smaller share of the degrees of freedom left, GCV often dips by chance.
_RAMP = 2.0  # With this much evidence beyond chance, the lasso's own estimate is taken in full.
_CLEARLY_SPARSE = -2.0  # With less evidence than this, OLS on every column is not worth fitting.
_LOWER_5_PERCENT = -1.645  # Of the standard normal law


class _ScoredRefit(NamedTuple):
    """A least-squares fit, as the extended BIC sees it."""

    criterion: float
    sigma: float
    size: int  # Without the kept columns


class _FirstLook(NamedTuple):
    best: _ScoredRefit
    late_gcv: float  # The lasso's GCV over the last quarter of the path
    first_lam: float
    last_lam: float  # Where the path stopped
    last_sigma: float  # The residual SD of the refit there


@lru_cache(maxsize=16)
def _prices(n: int, p: int, kept: int, most: int) -> Floats:
    """The extended BIC's price for each size up to `most`. Kept columns are free."""
    return np.append(np.zeros(kept), extended_prices(n, p - kept, max(most - kept, 0), 1.0))


def _chi_squared(freedom: int, z: float) -> float:
    """The quantile that matches the normal quantile z, by Wilson and Hilferty's approximation."""
    variance = 2 / (9 * freedom)
    return freedom * (1 - variance + z * math.sqrt(variance)) ** 3


class AutoStart:
    """The estimates for one problem. Each response's rests on that response alone.

    Its lassos are on the scaled columns whatever `standardize` says, so that units do not matter.
    """

    def __init__(self, problem: Problem, kept: Bools | None) -> None:
        n, columns = problem.n, problem.columns
        self._problem = problem
        self._is_kept = np.zeros(columns.width, bool) if kept is None else kept
        self._key = None if kept is None else kept.tobytes()
        self._kept = int(np.count_nonzero(self._is_kept))
        self._freedom = n - columns.intercept
        # With no signal, GCV dips by chance, the more so the wider X is.
        self._width = math.log(max(problem.p / n, 1))
        half = self._kept + (n - self._kept) // 2
        self._most = max(min(half, columns.rank, self._freedom - 1), 0)
        self._prices = _prices(n, problem.p, self._kept, self._most)
        weights = np.where(self._is_kept, _KEPT_WEIGHT, 1.0)[None]
        self._first = problem.shared(
            ("first looks", self._key),
            lambda: [self._first_look(response, weights) for response in range(len(problem.Y))],
        )

    def estimates(self, unit: float) -> tuple[Floats, Bools]:
        """Each sigma_hat for the penalty unit * sigma_hat, and whether the first was in doubt."""
        sigmas = np.array([look.best.sigma for look in self._first])
        unit /= self._problem.columns.largest_size or 1
        again = np.zeros(len(sigmas), bool)
        for response, look in enumerate(self._first):
            # The path stopped before the fit that is wanted, or before the models that compete.
            cut_short = look.last_lam > 0 and (
                unit * look.best.sigma < look.last_lam or look.best.size > self._problem.n / 4
            )
            evidence = math.inf if cut_short else self._first_evidence(look)
            if evidence > (0.6 * self._width - 1.2) / (1 + look.best.size):
                again[response] = True
                sigmas[response] = self._second_look(response, look.best, cut_short)
            if evidence > _CLEARLY_SPARSE and self._problem.p < self._freedom:
                likeliest, highest = self._from_full_ols(response)
                if sigmas[response] > highest:
                    again[response], sigmas[response] = True, likeliest
        return sigmas, again

    def _first_look(self, response: int, weights: Floats) -> _FirstLook:
        n, freedom = self._problem.n, self._freedom
        lams, sizes, rss = refits_along_path(self._problem, response, self._most, weights)
        best, criterion, late_gcv = kernels.auto_start.review_path(
            lams, sizes, rss, self._prices, n, freedom, EXACT
        )
        last_sigma = math.sqrt(rss[-1] / max(freedom - sizes[-1], 1))
        sparse = self._sparse(criterion, rss[best], int(sizes[best]))
        return _FirstLook(sparse, late_gcv, float(lams[0]), float(lams[-1]), last_sigma)

    def _sparse(self, criterion: float, rss: float, size: int) -> _ScoredRefit:
        sigma = math.sqrt(rss / max(self._freedom - size, 1))
        return _ScoredRefit(criterion, sigma, max(size - self._kept, 0))

    def _first_evidence(self, look: _FirstLook) -> float:
        if look.last_lam == 0 and look.last_sigma >= 0.9 * look.best.sigma:
            return -math.inf  # OLS on every column agrees.
        return self._evidence(look.late_gcv, look.best, 0.75)

    def _from_full_ols(self, response: int) -> tuple[float, float]:
        """The median-unbiased estimate of sigma from OLS on every column, and its 95% limit."""
        problem = self._problem

        def fit() -> Fits:
            return least_squares.ols_on(problem, np.ones((len(problem.Y), problem.p), bool))

        ols = problem.shared("OLS on every column", fit)
        rss, spare = ols.rss[response], self._freedom - int(ols.sparse.sizes[response])
        median, low = _chi_squared(spare, 0.0), _chi_squared(spare, _LOWER_5_PERCENT)
        return math.sqrt(rss / median), math.sqrt(rss / low)

    def _evidence(self, gcv: float, sparse: _ScoredRefit, share: float) -> float:
        """By about how many standard errors the lasso predicts better than `sparse` allows.

        If that model of k columns is right, the lasso's error exceeds sigma^2 by a fraction near
        k log(p / k) / n. It is expected to show the given `share` of that at least.
        """
        if gcv <= 0 or sparse.sigma == 0:
            return -math.inf
        n, p, k = self._problem.n, self._problem.p, sparse.size
        least_excess = share * k * math.log(p / max(k, 1)) / n
        return math.sqrt(n) * (least_excess - math.log(gcv / sparse.sigma**2))

    def _second_look(self, response: int, sparse: _ScoredRefit, cut_short: bool) -> float:
        """An estimate between the sparse refit's and that of the lasso that GCV prefers."""
        key = "deep lassos", self._key, response
        lassos = self._problem.shared(key, lambda: self._deep_lassos(response))
        if not len(lassos.lam):
            return sparse.sigma
        spare = self._freedom - lassos.sparse.sizes
        logs = np.log(lassos.rss * self._freedom / spare**2)
        # The count of columns jitters along the path, so neighbouring values are averaged.
        with_ends_repeated = np.concatenate([logs[:1], logs, logs[-1:]])
        gcv = np.exp(np.convolve(with_ends_repeated, np.ones(3) / 3, "valid"))
        best = int(np.flatnonzero(gcv <= _FLAT * gcv.min())[-1])
        last_three = lassos.take(slice(max(best - 2, 0), best + 1))
        sparse = min(sparse, self._pruned(last_three))  # By their criterion, the first field
        dense = math.sqrt(lassos.rss[best] / spare[best])
        if dense >= sparse.sigma:
            return sparse.sigma
        if cut_short and dense < 0.6 * sparse.sigma:
            return dense
        is_steady = spare >= _STEADY * (self._freedom - self._kept)
        evidence = self._evidence(gcv[is_steady].min(initial=gcv[0]), sparse, 0.5)
        if sparse.size <= 1 and not self._kept:  # Here a dense signal looks most like none.
            evidence += 1.5 * self._excess_of_scores(response)
        chance = 3 / (1 + sparse.size)
        share = min(max((evidence - chance) / _RAMP, 0), 1)
        return sparse.sigma * (dense / sparse.sigma) ** share

    def _excess_of_scores(self, response: int) -> float:
        """By how many standard deviations |Z'y|^2 / |y|^2 exceeds its mean for pure noise."""
        problem, freedom = self._problem, self._freedom

        def moments() -> tuple[float, float]:
            Z = problem.columns.Z
            products = Z.T @ Z if problem.n < problem.p else Z @ Z.T  # Alike in their eigenvalues
            mean = np.trace(products) / freedom
            spread = np.vdot(products, products) / freedom - mean**2
            return mean, math.sqrt(2 * max(spread, 1e-8 * mean**2) / (freedom + 2))

        mean, sd = problem.columns.shared("moments of the scores", moments)
        scores, y = problem.scores[response], problem.Y[response]
        return (scores @ scores / (y @ y) - mean) / sd

    def _deep_lassos(self, response: int) -> Fits:
        """Lassos at falling penalties, while they leave enough degrees of freedom for GCV."""
        problem, largest = self._problem, self._first[response].first_lam
        most = self._freedom - max(0.1 * (self._freedom - self._kept), 5)
        lams = largest * _STEP ** np.arange(math.log(SMALLEST_PENALTY, _STEP))
        jobs = Jobs(np.full(len(lams), response), lams, np.where(self._is_kept, 0.0, 1.0)[None])
        fits = solve_until_full(problem, jobs, int(most))
        usable = fits.solved & (fits.rss > 0)
        if usable.all():
            return fits
        first_unusable = usable.argmin()
        return fits.take(slice(first_unusable))

    def _pruned(self, lassos: Fits) -> _ScoredRefit:
        """The best refit on the largest coefficients of any of these lassos.

        On the path, false columns often enter before the last true ones, and hide the true model.
        """
        problem = self._problem
        data = problem.Y, problem.scores, lassos.responses, lassos.sparse
        selections = kernels.refit.Selections(*data, self._is_kept, np.empty(0))
        gram, factor, _ = problem.columns.workspace()
        work = np.empty(problem.columns.width)
        return self._sparse(
            *kernels.auto_start.best_pruning(
                gram, factor, selections, self._prices, _RESOLVED, work
            )
        )
