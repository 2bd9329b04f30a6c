"""The bounds of Belloni and Chernozhukov's Theorems 1 to 3, at each fit's penalty.

`c` is the theorems' constant: above 1, and below the multiplier of the penalty rule.
"""

import numpy as np
from pydantic import Field

from simstudy.arrays import Floats
from simstudy.measures.base import Diagnostic, Measure, Values, ratio, where_defined
from simstudy.measures.eigenvalues import UsesCone
from simstudy.measures.oracle_model import OracleDistance, OracleExtra
from simstudy.measures.trials import Outcome, Trial

_COLUMNS_AT_ONCE = 64  # So that the whole matrix of correlations is never held


class PenaltyDominates(Measure):
    """lambda >= c * 2 max_j |x_j'noise|, the event (2.11) that the theorems rest on."""

    kind = "penalty_dominates"
    needs = ("f",)
    value_type = "event"
    c: float = Field(1.05, gt=0)

    def compute(self, outcome: Outcome) -> Values:
        lam = outcome.estimates.lam
        return where_defined(lam >= self.c * 2 * outcome.trial.noise_scores, ~np.isnan(lam))


class _Bound(UsesCone, Measure):
    def bound(self, outcome: Outcome) -> Floats:
        """NaN where the restricted eigenvalue is zero or unknown."""
        raise NotImplementedError

    def compute(self, outcome: Outcome) -> Values:
        return self.bound(outcome)

    def vacuous(self, outcome: Outcome, trivial: Values) -> Floats:
        known = ~np.isnan(self.kappas(outcome.trial) + outcome.estimates.lam)
        return where_defined(~(self.bound(outcome) < trivial), known)

    def respected(self, outcome: Outcome, actual: Values) -> Floats:
        bound, dominates = self.bound(outcome), PenaltyDominates(c=self.c).compute(outcome)
        return where_defined(actual <= bound, (dominates == 1) & ~np.isnan(bound))


class ErrorBound(_Bound):
    """Theorem 1's upper bound on `oracle_distance`; no value where it is infinite."""

    kind = "error_bound"
    is_error = True

    def bound(self, outcome: Outcome) -> Floats:
        trial, target = outcome.trial, self.target(outcome.trial)
        numerator = (1 + 1 / self.c) * outcome.estimates.lam * np.sqrt(target.dimension)
        return ratio(numerator, trial.problem.n * self.kappas(trial)) + 2 * target.error


class ErrorBoundVacuous(ErrorBound):
    """Theorem 1's bound is no smaller than the error of estimating zero."""

    kind = "error_bound_vacuous"
    value_type = "event"

    def compute(self, outcome: Outcome) -> Values:
        columns = outcome.trial.problem.columns
        fitted = self.target(outcome.trial).beta @ columns.Z[: columns.p]
        return self.vacuous(outcome, np.sqrt((fitted**2).sum(axis=1) / columns.n))


class ErrorBoundHolds(ErrorBound):
    """The error is within Theorem 1's bound; no value unless the theorem's conditions hold."""

    kind = "error_bound_holds"
    value_type = "event"

    def compute(self, outcome: Outcome) -> Values:
        return self.respected(outcome, OracleDistance(**self.search_options).compute(outcome))


class SparsityBound(_Bound):
    """Theorem 3's upper bound on `oracle_extra`, taking phi over all columns."""

    kind = "sparsity_bound"

    def bound(self, outcome: Outcome) -> Floats:
        trial, target = outcome.trial, self.target(outcome.trial)
        Z, n, s = trial.problem.columns.Z, trial.problem.n, target.dimension
        phi = trial.problem.columns.shared("phi", lambda: np.linalg.norm(Z, 2) ** 2 / n)
        approximation = 3 * (self.cone + 1) * n * target.error
        root = ratio(np.array(2 * self.cone), self.kappas(trial))
        return s * phi * (root + ratio(approximation, outcome.estimates.lam * np.sqrt(s))) ** 2


class SparsityBoundVacuous(SparsityBound):
    """Theorem 3's bound allows as many wrong columns as the lasso could ever select."""

    kind = "sparsity_bound_vacuous"
    value_type = "event"

    def compute(self, outcome: Outcome) -> Values:
        problem, target = outcome.trial.problem, self.target(outcome.trial)
        return self.vacuous(outcome, np.minimum(problem.n, problem.p - target.dimension))


class SparsityBoundHolds(SparsityBound):
    """The wrong columns are within Theorem 3's bound; no value unless its conditions hold."""

    kind = "sparsity_bound_holds"
    value_type = "event"

    def compute(self, outcome: Outcome) -> Values:
        return self.respected(outcome, OracleExtra(**self.search_options).compute(outcome))


class NearlyOrthogonal(UsesCone, Diagnostic):
    """Theorem 2's second condition: no two columns correlate above 1 / (5 s (c + 1) / (c - 1))."""

    kind = "nearly_orthogonal"
    value_type = "event"

    def compute(self, trial: Trial) -> Values:
        Z = trial.problem.columns.Z
        coherence = 0.0
        for start in range(0, len(Z), _COLUMNS_AT_ONCE):
            end = start + _COLUMNS_AT_ONCE
            with_earlier = np.tril(Z[start:end] @ Z[:end].T, start - 1)
            coherence = max(coherence, np.abs(with_earlier).max() / trial.problem.n)
        holds = coherence * 5 * self.cone * self.target(trial).dimension < 1
        return self.where_proven(trial, holds)
