"""The oracle, which knows f and sigma."""

from typing import Literal

import numpy as np

from simstudy import kernels
from simstudy.arrays import Sparse
from simstudy.core.errors import InputError
from simstudy.core.needs import Need
from simstudy.estimators.base import Estimator, Penalty
from simstudy.estimators.columns import prepare
from simstudy.estimators.estimates import Estimates
from simstudy.estimators.fits import Fits, report
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.selectors.stepwise import forward_steps


class Oracle(Estimator):
    """OLS on the k columns that minimise approximation error + sigma^2 k / n, in a set order."""

    kind = "oracle"
    default_rule = None
    search: Literal["ordered", "greedy"] = "ordered"

    def needs(self, penalty: Penalty) -> tuple[Need, ...]:
        return self.truth_needed

    @property
    def truth_needed(self) -> tuple[Need, ...]:
        return ("f", "sigma") if self.search == "greedy" else ("f", "sigma", "theta")

    def fit(self, problem: Problem, penalty: Penalty, context: Context) -> Estimates:
        return report(problem, self.fits(problem, context))

    def fits(self, problem: Problem, context: Context) -> Fits:
        """The oracle's model of each f, fitted to the problem's responses."""
        if context.signals is None or context.sigmas is None:
            raise InputError("the oracle needs the true model, so it runs only in a study")
        truth, columns, count = context.signals(), problem.columns, len(problem.Y)
        orders = truth.rankings
        if self.search == "greedy":
            shapes = Problem(columns, truth.shapes)
            paths = (forward_steps(shapes, row, columns.rank) for row in range(len(shapes.Y)))
            orders = Sparse.of_supports([path.sparse.row(columns.rank)[0] for path in paths])
        centred = prepare(truth.shapes, columns.intercept).rows
        signals = kernels.oracle.Prefixes(
            centred, orders, truth.shape_of, truth.multiples, context.sigmas
        )
        gram, factor, _ = columns.workspace()
        most = len(factor.members)
        out, rss, work = Sparse.allocate(count, count * most), np.empty(count), np.empty(most + 1)
        kernels.oracle.best_prefixes(
            gram, factor, signals, problem.Y, problem.scores, out, rss, work
        )
        return Fits.unpenalised(out.trimmed(), problem.everyone, rss)
