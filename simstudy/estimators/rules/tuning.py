"""Rules that try a grid of penalties and score the final fit at each."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from simstudy.arrays import Bools, Floats, Ints
from simstudy.core.component import Layout
from simstudy.core.errors import InputError, OptionError
from simstudy.core.needs import Need
from simstudy.estimators.base import (
    REVISED,
    UNCHANGED,
    Choice,
    Penalty,
    Selector,
    with_residual_sd,
)
from simstudy.estimators.fits import Fits, mean_squared_errors, unscaled
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.rules.criteria import EXACT, automatic_prices, stated_prices
from simstudy.estimators.selectors.stepwise import LATE_STEPS, ForwardStepwise

_KEPT_ENTRIES = 4_000_000  # Folds and paths stay in memory for other estimators up to this size.
_LOWEST_RATIO = 1e-10  # The solver cannot tell a smaller share of the largest penalty from 0.
_LATE_PENALTIES = 0.1  # A grid goes on while its best fit is in this last share of it.
_FLAT = 0.01  # Losses that differ by less than this share are not worth a longer grid.

Grids = dict[int, Floats]  # The penalties to try, by response


class _Stretch(NamedTuple):
    """A part of the search, which is tried only if the part before it ends near its best fit."""

    selector: Selector
    ratios: Floats  # Of each penalty to the largest useful one
    late: float  # The last share of its candidates that counts as near the end


class _Tuned(Penalty):
    scores_refit = True
    grid: int = Field(100, ge=2, le=10_000)
    min_ratio: float | None = Field(None, gt=0, lt=1)

    def losses(
        self, problem: Problem, selector: Selector, grids: Grids, context: Context
    ) -> list[Floats]:
        """For each grid, a row of its candidates' losses, in the units of y squared.

        Rows below the first are the rule's own, for `winner`.
        """
        raise NotImplementedError

    def winner(self, problem: Problem, losses: Floats) -> int:
        return int(_among_best(losses[0]).argmax())

    def revision(self, selector: Selector) -> int:
        has_stated_end = self.min_ratio is not None or isinstance(selector, ForwardStepwise)
        return UNCHANGED if has_stated_end else REVISED

    def choose(self, problem: Problem, selector: Selector, context: Context) -> Choice:
        largest = selector.largest_penalties(problem)
        searching = problem.everyone.tolist()
        tried: dict[int, Floats] = {}
        sizes: dict[int, list[int]] = {response: [] for response in searching}
        winners: dict[int, Fits] = {}
        for stretch in self._stretches(problem, selector):
            grids = {response: largest[response] * stretch.ratios for response in searching}
            found = self.losses(problem, stretch.selector, grids, context)
            searching = []
            for (response, lams), latest in zip(grids.items(), found, strict=True):
                earlier = tried.get(response, latest[:, :0])
                tried[response] = losses = np.hstack([earlier, latest])
                fits = _candidates(problem, stretch.selector, response, lams)
                if (best := self.winner(problem, losses) - earlier.shape[1]) >= 0:
                    winners[response] = fits.take(np.array([best]))
                sizes[response] += fits.sparse.sizes.tolist()
                late = math.ceil(stretch.late * len(fits.lam))
                if _may_improve(problem, losses[0], np.array(sizes[response]), late):
                    searching.append(response)
            if not searching:
                break
        return with_residual_sd(problem, Fits.stack(list(winners.values())))

    def _stretches(self, problem: Problem, selector: Selector) -> Iterator[_Stretch]:
        ratio = self.min_ratio or (1e-4 if problem.n > problem.p else 0.01)
        ratios = ratio ** (np.arange(self.grid) / (self.grid - 1))
        if isinstance(selector, ForwardStepwise):
            for search in selector.searches(problem):
                yield _Stretch(search, ratios, LATE_STEPS)
            return
        yield _Stretch(selector, ratios, _LATE_PENALTIES)
        half = ratios[1 : 1 + self.grid // 2]
        while self.min_ratio is None and ratios[-1] * half[0] >= _LOWEST_RATIO:
            ratios = ratios[-1] * half
            ratios = ratios[ratios >= _LOWEST_RATIO]
            yield _Stretch(selector, ratios, 2 * _LATE_PENALTIES)


def _among_best(losses: Floats, margin: float = 0.0) -> Bools:
    """Refits repeat along the grid, so several candidates may have the least loss."""
    return losses <= max((losses.min() + margin) * (1 + 1e-10), _exact_loss(losses))


def _exact_loss(losses: Floats) -> float:
    return EXACT * float(losses[0]) if math.isfinite(losses[0]) else 0.0


def _may_improve(problem: Problem, losses: Floats, sizes: Ints, late: int) -> bool:
    """Whether a better fit may lie beyond these candidates, of which `late` are near the end."""
    if not _exact_loss(losses) < losses.min() < math.inf:
        return False
    best = _among_best(losses)
    if sizes[-1] < problem.columns.rank:
        # If no column has entered since the best fit, nothing shows that more would do harm.
        return bool(best[-late:].any() or sizes[-1] <= sizes[best.argmax()])
    return bool(best[-late:].any() and losses[-late - 1 :].max() > (1 + _FLAT) * losses.min())


def _candidates(problem: Problem, selector: Selector, response: int, lams: Floats) -> Fits:
    def solve() -> Fits:
        return selector.candidates(problem, response, lams)

    if len(problem.Y) * len(lams) * problem.columns.rank > _KEPT_ENTRIES:
        return solve()
    return problem.shared((selector.first_step, response, lams.tobytes()), solve)


def _held_out_errors(
    problem: Problem, selector: Selector, grids: Grids, columns: Floats, Y: Floats
) -> list[Floats]:
    """The mean squared error of each grid's candidates on other data."""
    errors = []
    for response, lams in grids.items():
        fits = selector.finish(problem, _candidates(problem, selector, response, lams))
        scores = mean_squared_errors(columns, Y, fits.responses, *unscaled(problem, fits))
        errors.append(np.where(fits.solved, scores, np.inf))
    return errors


class CrossValidation(_Tuned):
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
        n, shares = problem.n, self._shares(problem.n)
        fold_of = context.streams.stream("folds", n).generator().permutation(n) % self.folds
        by_fold = []
        for fold, share in enumerate(shares):
            held = fold_of == fold
            training = self._training(problem, fold, ~held)
            # RSS grows with the rows, so the same penalty per row is a smaller lambda.
            scaled = {response: lams * (1 - share) for response, lams in grids.items()}
            columns, Y = (data.compress(held, axis=1) for data in problem.centred)
            by_fold.append(_held_out_errors(training, selector, scaled, columns, Y))
        return [np.vstack([shares @ errors, errors]) for errors in np.stack(by_fold, axis=1)]

    def winner(self, problem: Problem, losses: Floats) -> int:
        best = super().winner(problem, losses)
        if not self.one_se:
            return best
        means, errors = losses[0], losses[1:, best]
        variance = self._shares(problem.n) @ (errors - means[best]) ** 2 / (self.folds - 1)
        return int(_among_best(means, math.sqrt(variance)).argmax())

    def _shares(self, n: int) -> Floats:
        return np.bincount(np.arange(n) % self.folds) / n

    def _training(self, problem: Problem, fold: int, rows: Bools) -> Problem:
        if self.folds * problem.n * problem.p > _KEPT_ENTRIES:
            return problem.on_rows(rows)
        return problem.shared(("fold", self.folds, fold), lambda: problem.on_rows(rows))


class Validation(_Tuned):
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


class Bic(_Tuned):
    """Least n log RSS + k log n + 2 * extended * log C(p, k)."""

    kind = "bic"
    extended: Literal["auto"] | float = "auto"

    def revision(self, selector: Selector) -> int:
        return REVISED

    def losses(
        self, problem: Problem, selector: Selector, grids: Grids, context: Context
    ) -> list[Floats]:
        """exp(BIC / n), which has the units of RSS."""
        n, p = problem.n, problem.p
        if self.extended == "auto":
            prices = automatic_prices(n, p)
        else:
            prices = stated_prices(n, p, self.extended)
        losses = []
        for response, lams in grids.items():
            fits = selector.finish(problem, _candidates(problem, selector, response, lams))
            price = prices[fits.sparse.sizes]
            allowed = fits.solved & np.isfinite(price)
            rss = np.maximum(fits.rss, EXACT * n * problem.scales[response] ** 2)
            with np.errstate(over="ignore", invalid="ignore"):
                losses.append(np.where(allowed, rss * np.exp(price / n), np.inf)[None])
        return losses
