"""The knockoff filter (Barber and Candès, 2015; Candès, Fan, Janson and Lv, 2018)."""

import math

import numpy as np
from pydantic import Field

from simstudy import kernels
from simstudy.arrays import Bools, Floats, aligned
from simstudy.core.component import Layout
from simstudy.core.errors import InputError
from simstudy.core.names import counted
from simstudy.core.row_law import RowLaw
from simstudy.estimators.error_control.base import ControlledSelection
from simstudy.estimators.error_control.pairs import Pairs, fixed_x_pairs, model_x_pairs
from simstudy.estimators.error_control.separation import check_law
from simstudy.estimators.inference.split import Split
from simstudy.estimators.problem import Context, Problem

MOST_COLUMNS = 5000  # The construction takes p^3 operations, and several matrices of 2p by 2p.
_ROUNDING = 1e-12  # So that 3 in 10 counts as at most 0.3


class Knockoffs(ControlledSelection):
    """OLS on the columns that enter the lasso well ahead of their knockoffs, at a set FDR.

    The knockoffs are equicorrelated: fixed-X ones if n > 2p, and otherwise Gaussian model-X ones
    from the design's covariance. With `plus`, it selects no columns or at least 1 / fdr.
    """

    kind = "knockoffs"
    fdr: float = Field(0.1, gt=0, lt=1)
    plus: bool = True

    def check(self, layout: Layout) -> None:
        super().check(layout)
        if layout.p > MOST_COLUMNS:
            raise InputError(f"knockoffs take up to {MOST_COLUMNS:,} columns, not {layout.p:,}")

    def check_design(self, law: RowLaw | None, layout: Layout, intercept: bool) -> None:
        if isinstance(self.inference_step, Split):
            layout = layout._replace(n=layout.n // 2)  # The rows that select
        if not _is_tall(layout):
            check_law(_law_for_model_x(law, layout), centred=True)
        elif law is not None:
            check_law(law, centred=intercept)

    def select(self, problem: Problem, context: Context) -> tuple[Bools, Bools]:
        pairs = problem.shared("knockoffs", lambda: pair_up(problem, context))
        statistics, solved = signed_entries(pairs, self._most_losses(pairs.size))
        selected = np.zeros((len(problem.Y), problem.p), bool)
        for row, W in enumerate(statistics):
            selected[row, pairs.originals] = threshold(W, self.fdr, self.plus) <= W
        return selected, solved

    def _most_losses(self, count: int) -> int:
        """With more negative statistics than this, no lower threshold can meet the rate.

        That is so even if all the other statistics are positive, so the path can stop there.
        """
        return math.floor((self.fdr * count - self.plus) / (1 + self.fdr) + 1e-6)


def pair_up(problem: Problem, context: Context) -> Pairs:
    """The columns with the kind of knockoffs that suits the data."""
    layout = problem.columns.layout
    streams = context.streams.within("knockoffs", layout.n, layout.p)
    if _is_tall(layout):
        return fixed_x_pairs(problem, streams)
    return model_x_pairs(problem, _law_for_model_x(context.row_law, layout), streams)


def signed_entries(pairs: Pairs, most_losses: int) -> tuple[Floats, Bools]:
    """W for each response, and whether its path was solved.

    W_j is the penalty at which the first of pair j enters, and is negative if that is the knockoff.
    The path stops once more than `most_losses` are negative, and the pairs still out get 0.
    """
    count, width = pairs.size, len(pairs.weights)
    is_knockoff, rivals = np.zeros(width, bool), np.full(width, -1)
    is_knockoff[pairs.knockoff_places] = True
    rivals[pairs.knockoff_places] = pairs.original_places
    race = kernels.entries.Race(
        is_knockoff, rivals, most_losses + 1, aligned(width), np.empty(width, np.int64)
    )
    statistics, solved = np.zeros((len(pairs.scores), count)), np.ones(len(pairs.scores), bool)
    for row, scores in enumerate(pairs.scores):
        course = kernels.path.Course(np.empty(0), scores, pairs.weights, pairs.rank, width)
        solved[row] = kernels.entries.run(*pairs.workspace, course, race) != kernels.entries.FAILED
        original, knockoff = race.lams[pairs.original_places], race.lams[pairs.knockoff_places]
        statistics[row] = np.maximum(original, knockoff) * np.sign(original - knockoff)
    return statistics, solved


def threshold(W: Floats, fdr: float, plus: bool) -> float:
    """The least t > 0 with (plus + #{W <= -t}) / max(#{W >= t}, 1) <= fdr, or infinity."""
    ordered, candidates = np.sort(W), np.abs(W[W != 0])
    losses = ordered.searchsorted(-candidates, side="right")
    wins = len(W) - ordered.searchsorted(candidates)
    is_within = plus + losses <= fdr * np.maximum(wins, 1) + _ROUNDING
    return float(candidates[is_within].min(initial=np.inf))


def _is_tall(layout: Layout) -> bool:
    """Whether there is room for p more columns beside X and the intercept."""
    return layout.n > 2 * layout.p


def _law_for_model_x(law: RowLaw | None, layout: Layout) -> RowLaw:
    if law is not None and law.is_redrawn:
        return law
    if law is None:
        lack = "a study whose design has normal rows with a known covariance"
    else:
        lack = "a design that draws its rows afresh in each replication, not a fixed X"
    raise InputError(
        f"knockoffs need more than {2 * layout.p} rows to select among "
        f"{counted(layout.p, 'column')}, and have {layout.n}. With fewer they need {lack}. "
        "stability_selection has no such condition"
    )
