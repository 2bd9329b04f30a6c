"""What measures and diagnostics are given, and the measures that every fit gets."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from simstudy import kernels
from simstudy.arrays import Bools, Floats, Ints
from simstudy.core.columns import UNDEFINED
from simstudy.core.component import Component
from simstudy.core.memo import Memo
from simstudy.data.process import Sample
from simstudy.estimators.fits import Estimates
from simstudy.estimators.problem import Context, Problem

Values = Floats | Bools | Ints  # One per response; NaN where there is none
SCORES = ("risk", "l2_error", "true_positives")  # What every fit is measured by


class Trial(Memo):
    """One data set: the truth beside what the estimators saw."""

    def __init__(self, sample: Sample, problem: Problem, context: Context, lasting: Memo) -> None:
        super().__init__()
        self.sample, self.problem, self.context = sample, problem, context
        self.population = population = sample.population
        self.truth = kernels.scoring.Reference(
            sample.columns, sample.F, population.thetas, population.totals
        )
        self.lasting = lasting  # For what is the same in every replication
        self.errors: dict[int, str] = {}  # Why a response's diagnostic has no value

    def leave_undefined(self, response: int, reason: str) -> None:
        self.errors.setdefault(int(response), UNDEFINED + reason)

    @cached_property
    def noise_scores(self) -> Floats:
        """max_j |x_j'noise| over the columns that the lasso sees."""
        columns = self.problem.columns
        products = (self.sample.Y - self.sample.F) @ columns.Z[: columns.p, : columns.n].T
        return np.abs(products * columns.sizes).max(axis=1)


class Outcome(Memo):
    """One estimator's fits to a trial."""

    def __init__(self, trial: Trial, estimates: Estimates) -> None:
        super().__init__()
        self.trial, self.estimates = trial, estimates
        self.scores = np.empty((len(SCORES), len(estimates.offset)))
        kernels.scoring.against_truth(trial.truth, estimates.sparse, estimates.offset, self.scores)

    @cached_property
    def coef(self) -> Floats:
        return self.estimates.sparse.to_dense(self.trial.problem.p)

    @property
    def risk(self) -> Floats:
        return self.scores[SCORES.index("risk")]

    @property
    def true_positives(self) -> Floats:
        return self.scores[SCORES.index("true_positives")]


class Measure(Component):
    family = "measure"
    kinds: ClassVar[dict[str, Any]] = {}
    needs_covariance: ClassVar[bool] = False

    def compute(self, outcome: Outcome) -> Values:
        raise NotImplementedError


class Diagnostic(Component):
    family = "diagnostic"
    kinds: ClassVar[dict[str, Any]] = {}
    needs_covariance: ClassVar[bool] = False

    def compute(self, trial: Trial) -> Values:
        raise NotImplementedError


def ratio(numerator: Values, denominator: Values) -> Floats:
    return numerator / np.where(denominator > 0, denominator, np.nan)


def where_defined(values: Values, defined: Bools) -> Floats:
    return np.where(defined, values, np.nan)
