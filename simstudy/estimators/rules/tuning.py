"""The search along a grid of penalties, for rules that score the final fit at each."""

import math
from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from pydantic import Field

from simstudy.arrays import Bools, Floats, Ints
from simstudy.core.memo import Value
from simstudy.estimators.base import (
    REVISED,
    UNCHANGED,
    Choice,
    Penalty,
    Selector,
    with_residual_sd,
)
from simstudy.estimators.fits import Fits
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.rules.prices import EXACT
from simstudy.estimators.selectors.stepwise import LATE_STEPS, ForwardStepwise

KEPT_ENTRIES = 4_000_000  # Folds and paths stay in memory for other estimators up to this size.
_LOWEST_RATIO = 1e-10  # The solver cannot tell a smaller share of the largest penalty from 0.
_LATE_PENALTIES = 0.1  # A grid goes on while its best fit is in this last share of it.
_FLAT = 0.01  # Losses that differ by less than this share are not worth a longer grid.

Grids = dict[int, Floats]  # The penalties to try, by response


class _Stretch(NamedTuple):
    """A part of the search, which is tried only if the part before it ends near its best fit."""

    selector: Selector
    ratios: Floats  # Each penalty over the largest useful one
    late: float  # The last share of its candidates that counts as near the end


class Scored(NamedTuple):
    """What the search needs of the candidates whose losses it has."""

    sizes: Ints  # Each one's number of columns
    only: Callable[[int], Fits]  # The fit at a place


class _Progress(NamedTuple):
    """How far one response's search has come."""

    losses: Floats  # As `TuningRule.losses` gives them, for all the candidates so far
    sizes: Ints  # Each candidate's number of columns
    winner: Fits


class TuningRule(Penalty):
    """Takes the candidate with the least loss. A subclass provides `kind` and `losses`."""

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

    def scored(
        self, problem: Problem, selector: Selector, response: int, lams: Floats, losses: Floats
    ) -> Scored:
        """The candidates on all the rows. A rule that has not needed them yet may solve fewer."""
        fits = shared_candidates(problem, selector, response, lams)
        return Scored(fits.sparse.sizes, fits.only)

    def winner(self, problem: Problem, losses: Floats) -> int:
        """The place of the chosen candidate: of those that tie, the most penalised."""
        return int(among_best(losses[0]).argmax())

    def revision(self, selector: Selector) -> int:
        has_stated_end = self.min_ratio is not None or isinstance(selector, ForwardStepwise)
        return UNCHANGED if has_stated_end else REVISED

    def choose(self, problem: Problem, selector: Selector, context: Context) -> Choice:
        largest = selector.largest_penalties(problem)
        searching = problem.everyone.tolist()
        progress: dict[int, _Progress] = {}
        for stretch in self._stretches(problem, selector):
            grids = {response: largest[response] * stretch.ratios for response in searching}
            found = self.losses(problem, stretch.selector, grids, context)
            searching = []
            for (response, lams), losses in zip(grids.items(), found, strict=True):
                fits = self.scored(problem, stretch.selector, response, lams, losses[0])
                progress[response] = self._advance(problem, progress.get(response), fits, losses)
                late = math.ceil(stretch.late * len(fits.sizes))
                if _may_improve(problem, progress[response], late, selector.rivals_per_penalty):
                    searching.append(response)
            if not searching:
                break
        return with_residual_sd(problem, Fits.stack([one.winner for one in progress.values()]))

    def _advance(
        self, problem: Problem, before: _Progress | None, fits: Scored, losses: Floats
    ) -> _Progress:
        """A response's search after one more stretch, whose candidates are `fits`."""
        if before is None:
            return _Progress(losses, fits.sizes, fits.only(self.winner(problem, losses)))
        losses = np.hstack([before.losses, losses])
        place_in_stretch = self.winner(problem, losses) - len(before.sizes)
        winner = fits.only(place_in_stretch) if place_in_stretch >= 0 else before.winner
        return _Progress(losses, np.append(before.sizes, fits.sizes), winner)

    def _stretches(self, problem: Problem, selector: Selector) -> Iterator[_Stretch]:
        """The grid, and then pieces half as long that continue it at the same spacing."""
        ratios = _log_spaced(self.min_ratio or selector.grid_ratio(problem), self.grid)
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


@lru_cache(maxsize=16)
def _log_spaced(last: float, count: int) -> Floats:
    """From 1 down to `last`."""
    return last ** (np.arange(count) / (count - 1))


def among_best(losses: Floats, margin: float = 0.0) -> Bools:
    """Marks the losses within `margin` of the least. Refits repeat, so ties are common."""
    return losses <= max((losses.min() + margin) * (1 + 1e-10), _exact_loss(losses))


def _exact_loss(losses: Floats) -> float:
    """A loss that cannot be told from 0."""
    return EXACT * float(losses[0]) if math.isfinite(losses[0]) else 0.0


def ceiling(first_loss: float, attained: float) -> float:
    """Given a loss that a candidate attains, the search treats all losses above this alike."""
    return max((1 + 2 * _FLAT) * attained, _exact_loss(np.array([first_loss])))


def _may_improve(problem: Problem, progress: _Progress, late: int, rivals: int) -> bool:
    """Whether a better fit may lie beyond these candidates, of which `late` are near the end."""
    losses, sizes = progress.losses[0], progress.sizes
    if rivals > 1:  # Each penalty counts once, with the best of its candidates.
        losses = losses.reshape(-1, rivals).min(axis=1)
        sizes = sizes.reshape(-1, rivals).min(axis=1)
        late = math.ceil(late / rivals)
    if not _exact_loss(losses) < losses.min() < math.inf:
        return False
    best = among_best(losses)
    is_best_late = bool(best[-late:].any())
    if sizes[-1] < problem.columns.rank:
        # If no column has entered since the best fit, nothing shows that more would do harm.
        return is_best_late or bool(sizes[-1] <= sizes[best.argmax()])
    late_losses = losses[-(late + 1) :]
    return is_best_late and bool(late_losses.max() > (1 + _FLAT) * losses.min())


def shared_candidates(problem: Problem, selector: Selector, response: int, lams: Floats) -> Fits:
    """The selector's candidates, solved once for all the rules and refits that try them."""
    solve = partial(selector.candidates, problem, response, lams)
    return shared_along_grid(problem, selector.first_step, response, lams, solve)


def shared_along_grid(
    problem: Problem, name: Hashable, response: int, lams: Floats, solve: Callable[[], Value]
) -> Value:
    """The result of `solve`, which is kept for others if memory allows."""
    if len(problem.Y) * len(lams) * problem.columns.rank > KEPT_ENTRIES:
        return solve()
    return problem.shared((name, response, lams.tobytes()), solve)
