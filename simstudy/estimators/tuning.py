"""Rules that try a grid of penalties and score the final fit at each."""

import math
from typing import Literal

import numpy as np
from pydantic import Field

from simstudy.arrays import Bools, Floats
from simstudy.core.component import Layout
from simstudy.core.errors import InputError, OptionError
from simstudy.estimators.base import Choice, Penalty, Selector, with_residual_sd
from simstudy.estimators.fits import Fits, mean_squared_errors, unscaled
from simstudy.estimators.paths import log_model_counts, log_rss
from simstudy.estimators.problem import Context, Problem

_KEPT_ENTRIES = 4_000_000  # Folds and paths stay in memory for other estimators up to this size.


class _Tuned(Penalty):
    scores_refit = True
    grid: int = Field(100, ge=2, le=10_000)
    min_ratio: float | None = Field(None, gt=0, lt=1)

    def best(
        self, problem: Problem, selector: Selector, grids: Floats, context: Context
    ) -> list[int]:
        """For each response, which of its candidates wins."""
        raise NotImplementedError

    def choose(self, problem: Problem, selector: Selector, context: Context) -> Choice:
        ratio = self.min_ratio or (1e-4 if problem.n > problem.p else 0.01)
        steps = ratio ** (np.arange(self.grid) / (self.grid - 1))
        grids = selector.largest_penalties(problem)[:, None] * steps
        winners = [
            _candidates(problem, selector, response, grids[response]).take(slice(best, best + 1))
            for response, best in enumerate(self.best(problem, selector, grids, context))
        ]
        return with_residual_sd(problem, Fits.stack(winners))


def _candidates(problem: Problem, selector: Selector, response: int, lams: Floats) -> Fits:
    def solve() -> Fits:
        return selector.candidates(problem, response, lams)

    if len(problem.Y) * len(lams) * problem.columns.rank > _KEPT_ENTRIES:
        return solve()
    return problem.shared((selector.first_step, response, lams.tobytes()), solve)


def _held_out_errors(
    problem: Problem, selector: Selector, grids: Floats, columns: Floats, Y: Floats
) -> Floats:
    """The mean squared error of each response's candidates on other data."""
    errors = []
    for response, lams in enumerate(grids):
        fits = selector.finish(problem, _candidates(problem, selector, response, lams))
        scores = mean_squared_errors(columns, Y, fits.responses, *unscaled(problem, fits))
        errors.append(np.where(fits.solved, scores, np.inf))
    return np.array(errors)


def _first_minimum(scores: Floats, margin: float = 0.0) -> int:
    """Refits repeat along the grid, and of equal scores the largest penalty wins."""
    least = scores.min()
    return int((scores <= least + margin + 1e-10 * abs(least)).argmax())


class CrossValidation(_Tuned):
    """Least cross-validated squared error; `one_se` takes the largest penalty within one SE."""

    kind = "cv"
    folds: int = Field(10, ge=2)
    one_se: bool = False

    def check(self, layout: Layout) -> None:
        if self.folds > layout.n:
            raise OptionError("folds", f"{self.folds} folds need as many rows, not {layout.n}")

    def best(
        self, problem: Problem, selector: Selector, grids: Floats, context: Context
    ) -> list[int]:
        n, raw = problem.n, problem.columns.raw
        fold_of = context.streams.stream("folds", n).generator().permutation(n) % self.folds
        shares = np.bincount(fold_of) / n
        scores = []
        for fold, share in enumerate(shares):
            held = fold_of == fold
            training = self._training(problem, fold, ~held)
            # RSS grows with the rows, so the same penalty per row is a smaller lambda.
            scaled = grids * (1 - share)
            data = raw.compress(held, axis=1), problem.raw_Y.compress(held, axis=1)
            scores.append(_held_out_errors(training, selector, scaled, *data))
        errors = np.array(scores)
        winners = []
        for response, means in enumerate(np.tensordot(shares, errors, 1)):
            best = _first_minimum(means)
            variance = shares @ (errors[:, response, best] - means[best]) ** 2 / (self.folds - 1)
            winners.append(_first_minimum(means, math.sqrt(variance)) if self.one_se else best)
        return winners

    def _training(self, problem: Problem, fold: int, rows: Bools) -> Problem:
        def build() -> Problem:
            columns = problem.columns.like(problem.columns.raw.compress(rows, axis=1))
            return Problem(columns, problem.raw_Y.compress(rows, axis=1))

        if self.folds * problem.n * problem.p > _KEPT_ENTRIES:
            return build()
        return problem.shared(("fold", self.folds, fold), build)


class Validation(_Tuned):
    """Least squared error on an independent sample of n rows."""

    kind = "validation"

    def best(
        self, problem: Problem, selector: Selector, grids: Floats, context: Context
    ) -> list[int]:
        if context.validation is None:
            raise InputError("the rule `validation` needs a second sample; use cv or bic")
        errors = _held_out_errors(problem, selector, grids, *context.validation())
        return [_first_minimum(scores) for scores in errors]


class Bic(_Tuned):
    """Least n log RSS + k log n + 2 * extended * log C(p, k)."""

    kind = "bic"
    extended: Literal["auto"] | float = "auto"

    def best(
        self, problem: Problem, selector: Selector, grids: Floats, context: Context
    ) -> list[int]:
        # Where OLS can interpolate, plain BIC would always pick the fit that does.
        n, wide = problem.n, problem.p >= problem.n - problem.columns.intercept
        weight = float(wide) if self.extended == "auto" else self.extended
        sizes = np.arange(problem.p + 1)
        price = sizes * math.log(n) + 2 * weight * log_model_counts(problem.p, problem.p)
        price[wide & (sizes > n // 2)] = np.inf
        winners = []
        for response, lams in enumerate(grids):
            fits = selector.finish(problem, _candidates(problem, selector, response, lams))
            scores = n * log_rss(fits.rss) + price[fits.sparse.sizes]
            winners.append(_first_minimum(np.where(fits.solved, scores, np.inf)))
        return winners
