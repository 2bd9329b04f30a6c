"""Rules that score each candidate on rows that it was not fitted to."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from pydantic import Field

from simstudy.arrays import Bools, Floats
from simstudy.core.component import Layout
from simstudy.core.errors import InputError, OptionError
from simstudy.core.memo import Memo
from simstudy.core.needs import Need
from simstudy.estimators.base import Selector
from simstudy.estimators.fits import mean_squared_errors, unscaled
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.rules import contenders, mixes
from simstudy.estimators.rules.tuning import (
    KEPT_ENTRIES,
    Grids,
    Scored,
    TuningRule,
    among_best,
    shared_candidates,
)

_REUSED_ENTRIES = 100_000  # Up to this size, the folds' work space serves the next X too.


class _Fold(NamedTuple):
    training: Problem
    held_Xt: Floats
    held_Y: Floats


class _HeldOutRule(TuningRule):
    def scored(
        self, problem: Problem, selector: Selector, response: int, lams: Floats, losses: Floats
    ) -> Scored:
        if mixes.tries_many_mixes(selector):
            return mixes.scored_mixes(problem, selector, response, lams)
        if contenders.fits_one_by_one(selector):
            return contenders.scored_contenders(problem, selector, response, lams, losses)
        return super().scored(problem, selector, response, lams, losses)


class CrossValidation(_HeldOutRule):
    """Least cross-validated squared error; `one_se` takes the largest penalty within one SE."""

    kind = "cv"
    folds: int = Field(10, ge=2)
    one_se: bool = False

    def check(self, layout: Layout) -> None:
        if self.folds > layout.n:
            raise OptionError("folds", f"{self.folds} folds need as many rows, not {layout.n}")

    def losses(
        self, problem: Problem, selector: Selector, grids: Grids, context: Context
    ) -> list[Floats]:
        """The mean error, and below it each fold's."""
        shares = _shares(problem.n, self.folds)

        def errors_in(number: int, some: Grids) -> list[Floats]:
            training, held_Xt, held_Y = self._fold(problem, number, context)
            # RSS grows with the rows, so the same penalty per row is a smaller lambda.
            scaled = {response: lams * (1 - shares[number]) for response, lams in some.items()}
            return _held_out_errors(training, selector, scaled, held_Xt, held_Y)

        if contenders.fits_one_by_one(selector) and not self.one_se:
            by_response = contenders.errors_of_contenders(errors_in, grids, shares)
        else:
            by_response = np.stack([errors_in(fold, grids) for fold in range(self.folds)], axis=1)
        return [np.vstack([shares @ errors, errors]) for errors in by_response]

    def winner(self, problem: Problem, losses: Floats) -> int:
        best = super().winner(problem, losses)
        if not self.one_se:
            return best
        means, errors = losses[0], losses[1:, best]
        variance = _shares(problem.n, self.folds) @ (errors - means[best]) ** 2 / (self.folds - 1)
        return int(among_best(means, math.sqrt(variance)).argmax())

    def _fold(self, problem: Problem, number: int, context: Context) -> _Fold:
        """Made once for all the estimators, if memory allows."""
        n, p = problem.n, problem.p
        key = "fold", self.folds, number

        def split() -> _Fold:
            order = problem.shared(
                "order of rows",
                lambda: context.streams.stream("folds", n).generator().permutation(n),
            )
            is_tiny = self.folds * p * max(n, p) <= _REUSED_ENTRIES
            storage = problem.columns.storage.shared(key, Memo) if is_tiny else None
            return _split(problem, order % self.folds == number, storage)

        return split() if self.folds * n * p > KEPT_ENTRIES else problem.shared(key, split)


class Validation(_HeldOutRule):
    """Least squared error on an independent sample of n rows."""

    kind = "validation"

    def needs(self) -> tuple[Need, ...]:
        return ("validation",)

    def losses(
        self, problem: Problem, selector: Selector, grids: Grids, context: Context
    ) -> list[Floats]:
        if context.validation is None:
            raise InputError("the rule `validation` needs a second sample; use cv or bic")
        errors = _held_out_errors(problem, selector, grids, *context.validation())
        return [row[None] for row in errors]


@lru_cache(maxsize=16)
def _shares(n: int, folds: int) -> Floats:
    """Each fold's share of the rows."""
    return np.bincount(np.arange(n) % folds) / n


def _split(problem: Problem, is_held: Bools, storage: Memo | None) -> _Fold:
    """Both parts are of the centred data, so that errors lose no digits to a large mean."""
    columns, is_training = problem.columns, ~is_held
    Y = problem.raw_Y - problem.means[:, None]
    training = Problem(columns.on_rows(is_training, storage), Y.compress(is_training, axis=1))
    return _Fold(training, columns.centred.compress(is_held, axis=1), Y.compress(is_held, axis=1))


def _held_out_errors(
    problem: Problem, selector: Selector, grids: Grids, Xt: Floats, Y: Floats
) -> list[Floats]:
    """The mean squared error of each grid's candidates on other data."""
    if mixes.tries_many_mixes(selector):
        return [mixes.errors_of_mixes(problem, selector, *grid, Xt, Y) for grid in grids.items()]
    by_response = []
    for response, lams in grids.items():
        fits = selector.finish(problem, shared_candidates(problem, selector, response, lams))
        errors = mean_squared_errors(Xt, Y, fits.responses, *unscaled(problem, fits))
        errors[~fits.solved] = np.inf
        by_response.append(errors)
    return by_response
