"""What measures and diagnostics are given, and what each of them must provide."""

from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from simstudy import kernels
from simstudy.arrays import Bools, Floats, Ints
from simstudy.core.component import Component
from simstudy.core.memo import Memo
from simstudy.core.result_names import UNDEFINED, ValueType
from simstudy.data.process import Process, Sample
from simstudy.estimators.fits import Estimates
from simstudy.estimators.problem import Context, Problem

Values = Floats | Bools | Ints  # One per response; NaN where there is none
Need = Literal["covariance", "means"]  # Of the design's columns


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


class Selection(NamedTuple):
    """How each fit's selected columns compare with the true ones."""

    size: Floats
    right: Floats
    wrong: Floats
    is_exact: Floats


class Outcome(Memo):
    """One estimator's fits to a trial."""

    def __init__(self, trial: Trial, estimates: Estimates) -> None:
        super().__init__()
        self.trial, self.estimates = trial, estimates
        scores = np.empty((6, len(estimates.offset)))
        kernels.scoring.against_truth(trial.truth, estimates.sparse, estimates.offset, scores)
        self.risk, self.distance, size, right, wrong, is_exact = scores
        self.selection = Selection(size, right, wrong, is_exact)

    @cached_property
    def coef(self) -> Floats:
        return self.estimates.sparse.to_dense(self.trial.problem.p)


class Measurement(Component):
    """What a measure or a diagnostic declares about itself."""

    value_type: ClassVar[ValueType] = "number"
    needs: ClassVar[tuple[Need, ...]] = ()
    heading: ClassVar[str | None] = None  # On a figure's axis, in place of its name
    is_error: ClassVar[bool] = False  # Never negative, and may suit a log scale
    shows_sd: ClassVar[bool] = False  # The summary has its SD too, as NAME_sd.


class Measure(Measurement):
    """A number for each fit. A subclass provides `kind` and `compute`."""

    family = "measure"
    kinds: ClassVar[dict[str, Any]] = {}
    is_standard: ClassVar[bool] = False  # Every study has it, unasked.

    def compute(self, outcome: Outcome) -> Values:
        raise NotImplementedError

    def revision(self, process: Process, has_intercept: bool) -> int:
        """The revision in which its values for such fits last changed; 0 if they never have."""
        return 0


class Diagnostic(Measurement):
    """A number for each data set. A subclass provides `kind` and `compute`."""

    family = "diagnostic"
    kinds: ClassVar[dict[str, Any]] = {}

    def compute(self, trial: Trial) -> Values:
        raise NotImplementedError


def ratio(numerator: Values, denominator: Values) -> Floats:
    return numerator / np.where(denominator > 0, denominator, np.nan)


def where_defined(values: Values, defined: Bools) -> Floats:
    return np.where(defined, values, np.nan)
