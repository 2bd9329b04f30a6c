"""What measures are given: a data set with its truth, and one estimator's fits to it."""

from functools import cached_property

import numpy as np

from simstudy import kernels
from simstudy.arrays import Bools, Floats, Sparse
from simstudy.core.memo import Memo
from simstudy.core.result_names import UNDEFINED
from simstudy.data.base import Sample
from simstudy.estimators.estimates import Estimates
from simstudy.estimators.fits import mean_squared_errors
from simstudy.estimators.problem import Context, Problem
from simstudy.measures.scores import Scores, Selection


class Trial(Memo):
    """One data set: the truth beside what the estimators saw."""

    def __init__(self, sample: Sample, problem: Problem, context: Context, lasting: Memo) -> None:
        super().__init__()
        self.sample, self.problem, self.context = sample, problem, context
        self.truth = kernels.scoring.Reference(sample.Xt, sample.F, sample.thetas, sample.totals)
        # For what is the same in every replication, as long as theta is
        self.lasting = lasting if sample.drawn_thetas is None else Memo()
        self.errors: dict[int, str] = {}  # Why a response's diagnostic has no value

    def leave_undefined(self, response: int, reason: str) -> None:
        self.errors.setdefault(int(response), UNDEFINED + reason)

    @property
    def true_sizes(self) -> Floats:
        """How many of each theta's entries are not zero."""
        return self.sample.totals[:, 1]

    @cached_property
    def noise_scores(self) -> Floats:
        """max_j |x_j'noise| over the columns that the lasso sees."""
        columns = self.problem.columns
        products = (self.sample.Y - self.sample.F) @ columns.Z[: columns.p, : columns.n].T
        return np.abs(products * columns.sizes).max(axis=1)


class Outcome(Memo):
    """One estimator's fits to a trial."""

    def __init__(self, trial: Trial, estimates: Estimates, seconds: float = np.nan) -> None:
        super().__init__()
        self.trial, self.sample, self.estimates = trial, trial.sample, estimates
        self.seconds = seconds  # Of processor time, if a measure asked for each fit's own run
        table = self._against_truth(estimates.sparse)
        if estimates.selected is not None:
            table[2:] = self._against_truth(estimates.selected)[2:]
        self.scores = Scores(table, estimates.lam, estimates.sigma_hat)

    @property
    def selection(self) -> Selection:
        return self.scores.selection

    def _against_truth(self, fits: Sparse) -> Floats:
        scores = np.empty((6, len(self.estimates.offset)))
        kernels.scoring.against_truth(self.trial.truth, fits, self.estimates.offset, scores)
        return scores

    @cached_property
    def coef(self) -> Floats:
        return self.estimates.sparse.to_dense(self.trial.problem.p)

    @cached_property
    def is_selected(self) -> Bools:
        """Responses by columns."""
        own = self.estimates.selected
        return (self.coef if own is None else own.to_dense(self.trial.problem.p)) != 0

    @property
    def risk(self) -> Floats:
        linear = self.scores.linear_risk
        if not self.estimates.predictors:
            return linear
        return self.with_own_predictions(linear, self.sample.Xt, self.sample.F)

    def squared_errors(self, Xt: Floats, targets: Floats) -> Floats:
        """The mean squared error of each fit's predictions for these rows."""
        sparse, offsets = self.estimates.sparse, self.estimates.offset
        linear = mean_squared_errors(Xt, targets, self.trial.problem.everyone, sparse, offsets)
        return self.with_own_predictions(linear, Xt, targets)

    def with_own_predictions(self, linear: Floats, Xt: Floats, targets: Floats) -> Floats:
        """The linear fits' errors, with those of the fits that have a `predict` put in."""
        errors = linear.copy()
        for row in set(self.estimates.predictors) - set(self.estimates.errors):
            try:
                errors[row] = np.mean((targets[row] - self._predictions(row, Xt)) ** 2)
            except Exception as error:
                self.estimates.errors[row] = self.trial.context.explain(error)
        return errors

    def _predictions(self, row: int, Xt: Floats) -> Floats:
        """Several measures ask for the same rows, which the sample keeps for as long as this."""
        return self.shared((row, id(Xt)), lambda: self.estimates.predict(row, Xt.T))
