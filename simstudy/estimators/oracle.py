"""The oracles, which know the true model."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from simstudy import kernels
from simstudy.arrays import Bools, Floats, Sparse
from simstudy.core.component import Layout
from simstudy.core.errors import InputError, OptionError
from simstudy.core.needs import Need
from simstudy.core.result_names import UNPROVEN
from simstudy.core.signals import Signals
from simstudy.estimators import least_squares
from simstudy.estimators.base import EstimatorWithInference, Penalty
from simstudy.estimators.columns import prepare
from simstudy.estimators.estimates import Estimates
from simstudy.estimators.fits import Fits, report
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.selectors.stepwise import forward_steps
from simstudy.estimators.solvers.subsets import MOST_NODES, Goal, best_subsets

_NEEDS: dict[str, tuple[Need, ...]] = {
    "ordered": ("f", "sigma", "theta"),
    "greedy": ("f", "sigma"),
    "exact": ("f", "sigma"),
    "truth": ("theta",),
}
_ONLY_IN_A_STUDY = "the oracle needs the true model, so it runs only in a study"


class OracleFits(NamedTuple):
    fits: Fits
    unproven: Bools  # Where the exact search ended without a proof


class Oracle(EstimatorWithInference):
    """OLS on the k columns that minimise approximation error + sigma^2 k / n, or the true ones."""

    kind = "oracle"
    default_rule = None
    selects_on_y = False
    unlisted = (*EstimatorWithInference.unlisted, "max_nodes")
    search: Literal["ordered", "greedy", "exact", "truth"] = "ordered"
    max_nodes: int | None = Field(None, ge=1, le=MOST_NODES)

    def check(self, layout: Layout) -> None:
        super().check(layout)
        if self.max_nodes is not None and self.search != "exact":
            raise OptionError("max_nodes", "has an effect only with `search: exact`")

    def needs(self, penalty: Penalty) -> tuple[Need, ...]:
        return (*self.truth_needed, *super().needs(penalty))

    @property
    def truth_needed(self) -> tuple[Need, ...]:
        return _NEEDS[self.search]

    def point_estimates(self, problem: Problem, penalty: Penalty, context: Context) -> Estimates:
        fits, unproven = self.fits(problem, context)
        estimates = report(problem, fits)
        if self.search == "exact":
            return replace(estimates, extras={UNPROVEN: unproven.astype(float)})
        return estimates

    def fits(self, problem: Problem, context: Context) -> OracleFits:
        """The oracle's model of each f, fitted to the problem's responses."""
        if context.signals is None:
            raise InputError(_ONLY_IN_A_STUDY)
        truth, columns = context.signals(), problem.columns
        unproven = np.zeros(len(problem.Y), bool)
        if self.search == "truth":
            return OracleFits(least_squares.ols_on(problem, truth.thetas != 0), unproven)
        if (sigmas := context.sigmas) is None:
            raise InputError(_ONLY_IN_A_STUDY)
        if self.search == "exact":
            F = truth.multiples[:, None] * truth.shapes[truth.shape_of]
            # The estimator and the measures ask about the same f.
            members, unproven = columns.shared(
                ("exact oracle", F.tobytes(), sigmas.tobytes(), self.max_nodes),
                lambda: _best_models(Problem(columns, F), truth, sigmas, self.max_nodes),
            )
            return OracleFits(least_squares.ols_on(problem, members), unproven)
        orders = truth.rankings
        if self.search == "greedy":
            shapes = Problem(columns, truth.shapes)
            paths = (forward_steps(shapes, row, columns.rank) for row in range(len(shapes.Y)))
            orders = Sparse.of_supports([path.sparse.row(columns.rank)[0] for path in paths])
        return OracleFits(_best_prefixes(problem, truth, sigmas, orders), unproven)


def _best_models(
    noiseless: Problem, truth: Signals, sigmas: Floats, max_nodes: int | None
) -> tuple[Bools, Bools]:
    """For each f, the columns with the least RSS + sigma^2 k, and whether that is unproven."""
    prices, rank = sigmas**2, noiseless.columns.rank
    found = [
        best_subsets(noiseless, row, Goal(rank, price), max_nodes=max_nodes)
        for row, price in enumerate(prices)
    ]
    members = np.vstack([subsets.members for subsets in found])
    unproven = np.array([not subsets.is_proven for subsets in found])
    if unproven.any():
        # A search that is cut short has tried the greedy oracle's model, but not the ordered one's.
        ordered = _best_prefixes(noiseless, truth, sigmas, truth.rankings)
        searched = least_squares.ols_on(noiseless, members)
        saving = (
            searched.rss - ordered.rss + prices * (searched.sparse.sizes - ordered.sparse.sizes)
        )
        is_better = unproven & (saving > 0)
        members[is_better] = ordered.sparse.to_dense(noiseless.p)[is_better] != 0
    return members, unproven


def _best_prefixes(problem: Problem, truth: Signals, sigmas: Floats, orders: Sparse) -> Fits:
    """OLS on the first k columns of each f's order, for the k that suits f best."""
    columns, count = problem.columns, len(problem.Y)
    centred = prepare(truth.shapes, columns.intercept).rows
    signals = kernels.oracle.Prefixes(centred, orders, truth.shape_of, truth.multiples, sigmas)
    gram, factor, _ = columns.workspace()
    most = len(factor.members)
    out, rss, work = Sparse.allocate(count, count * most), np.empty(count), np.empty(most + 1)
    kernels.oracle.best_prefixes(gram, factor, signals, problem.Y, problem.scores, out, rss, work)
    return Fits.unpenalised(out.trimmed(), problem.everyone, rss)
