"""Rules that score each candidate by its own RSS and a price for its size."""

import math
from typing import Literal

import numpy as np

from simstudy.arrays import Floats
from simstudy.estimators.base import REVISED, UNCHANGED, Selector
from simstudy.estimators.fits import Fits
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.rules.prices import EXACT, automatic_prices, largest_size, stated_prices
from simstudy.estimators.rules.tuning import Grids, TuningRule, shared_candidates
from simstudy.estimators.solvers.traces import ridge_like_traces


class _Criterion(TuningRule):
    """The least RSS times a factor that grows with the fit. A subclass provides `factors`."""

    def factors(self, problem: Problem, selector: Selector, fits: Fits) -> Floats:
        """What each final fit's RSS is multiplied by; infinite for a fit that is not allowed."""
        raise NotImplementedError

    def losses(
        self, problem: Problem, selector: Selector, grids: Grids, context: Context
    ) -> list[Floats]:
        losses = []
        for response, lams in grids.items():
            fits = selector.finish(problem, shared_candidates(problem, selector, response, lams))
            rss = np.maximum(fits.rss, EXACT * problem.n * problem.scales[response] ** 2)
            with np.errstate(over="ignore", invalid="ignore"):
                factors = self.factors(problem, selector, fits)
                allowed = fits.solved & np.isfinite(factors)
                losses.append(np.where(allowed, rss * factors, np.inf)[None])
        return losses


class Bic(_Criterion):
    """Least n log RSS + k log n + 2 * extended * log C(p, k)."""

    kind = "bic"
    extended: Literal["auto"] | float = "auto"

    def revision(self, selector: Selector) -> int:
        return REVISED

    def factors(self, problem: Problem, selector: Selector, fits: Fits) -> Floats:
        n, p = problem.n, problem.p
        if not selector.drops_columns:  # There is no search among models to charge for.
            return _at_price(problem, _own_degrees(problem, selector, fits), math.log(n))
        if self.extended == "auto":
            prices = automatic_prices(n, p)
        else:
            prices = stated_prices(n, p, self.extended)
        return np.exp(prices[fits.sparse.sizes] / n)


class _OfDegrees(_Criterion):
    """A criterion in the degrees of freedom: the selector's own, or the ridge-like trace."""

    df: Literal["own", "trace"] = "own"

    def revision(self, selector: Selector) -> int:
        return UNCHANGED

    def degrees(self, problem: Problem, selector: Selector, fits: Fits) -> Floats:
        if self.df == "trace" and selector.drops_columns:  # A ridge's own are its trace already.
            return ridge_like_traces(problem, fits)
        return _own_degrees(problem, selector, fits)


class Gcv(_OfDegrees):
    """Least RSS / (1 - df / n)^2, where df counts any intercept."""

    kind = "gcv"

    def factors(self, problem: Problem, selector: Selector, fits: Fits) -> Floats:
        degrees = self.degrees(problem, selector, fits)
        left = 1 - (degrees + problem.columns.intercept) / problem.n
        allowed = left > 1e-8
        if selector.drops_columns:  # Among many columns, some large model fits well by chance.
            allowed &= degrees <= largest_size(problem.n, problem.p)
        return np.divide(1, left**2, out=np.full(len(left), np.inf), where=allowed)


class Aic(_OfDegrees):
    """Least n log RSS + 2 df."""

    kind = "aic"

    def factors(self, problem: Problem, selector: Selector, fits: Fits) -> Floats:
        return _at_price(problem, self.degrees(problem, selector, fits), 2.0)


def _own_degrees(problem: Problem, selector: Selector, fits: Fits) -> Floats:
    if selector.refit_step.is_least_squares:
        return fits.sparse.sizes.astype(float)
    return selector.degrees_of_freedom(problem, fits)


def _at_price(problem: Problem, degrees: Floats, price: float) -> Floats:
    """The factors that rank fits as n log RSS + price * df does, barring those near saturation."""
    n = problem.n
    allowed = (degrees <= largest_size(n, problem.p)) & (degrees < n - problem.columns.intercept)
    return np.where(allowed, np.exp(price * degrees / n), np.inf)
