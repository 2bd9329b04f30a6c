"""What measures and diagnostics are given, and the measures that every fit gets."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from simstudy import kernels
from simstudy.arrays import Bools, Floats, Ints
from simstudy.core.columns import UNDEFINED
from simstudy.core.component import Component
from simstudy.data.process import Sample
from simstudy.estimators.fits import Estimates, mean_squared_errors
from simstudy.estimators.problem import Context, Memo, Problem

Values = Floats | Bools | Ints  # One per response; NaN where there is none


class Trial(Memo):
    """One data set: the truth beside what the estimators saw."""

    def __init__(self, sample: Sample, problem: Problem, context: Context, lasting: Memo) -> None:
        super().__init__()
        self.sample, self.problem, self.context = sample, problem, context
        self.population = sample.population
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

    @cached_property
    def coef(self) -> Floats:
        return self.estimates.sparse.to_dense(self.trial.problem.p)

    @cached_property
    def risk(self) -> Floats:
        sample, rows = self.trial.sample, self.trial.problem.everyone
        sparse, offset = self.estimates.sparse, self.estimates.offset
        return mean_squared_errors(sample.columns, sample.F, rows, sparse, offset)

    def against_truth(self) -> tuple[Floats, Ints]:
        """The distance from theta, and the number of its non-zeros that are selected."""
        population, rows = self.trial.population, self.trial.problem.everyone
        distance, hits = np.empty(len(rows)), np.empty(len(rows), np.int64)
        kernels.scoring.against_truth(
            self.estimates.sparse, population.thetas, rows, population.totals, distance, hits
        )
        return distance, hits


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
