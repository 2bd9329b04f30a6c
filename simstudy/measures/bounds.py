"""The bounds of Belloni and Chernozhukov's Theorems 1 to 3, at each fit's penalty.

`c` is the theorems' constant: above 1, and below the multiplier of the penalty rule.
"""

import numpy as np
from pydantic import Field

from simstudy.arrays import Bools, Floats
from simstudy.measures.base import Diagnostic, Measure, Values, ratio, where_defined
from simstudy.measures.eigenvalues import UsesCone, gram_spectrum
from simstudy.measures.oracle_model import prediction_norms
from simstudy.measures.trials import Outcome, Trial

_COLUMNS_AT_ONCE = 64  # So that the whole matrix of correlations is never held


class PenaltyDominates(Measure):
    """lambda >= c * 2 max_j |x_j'noise|, the event (2.11) that the theorems rest on."""

    kind = "penalty_dominates"
    needs = ("f",)
    value_type = "event"
    c: float = Field(1.05, gt=0)

    def compute(self, outcome: Outcome) -> Values:
        return where_defined(_dominates(outcome, self.c), ~np.isnan(outcome.estimates.lam))


def _dominates(outcome: Outcome, c: float) -> Bools:
    return outcome.estimates.lam >= c * 2 * outcome.trial.noise_scores


class _Bound(UsesCone, Measure):
    def formula(self, outcome: Outcome) -> Floats:
        """NaN where the restricted eigenvalue is zero or unknown."""
        raise NotImplementedError

    def bound(self, outcome: Outcome) -> Floats:
        return outcome.shared((type(self).formula, self.theory), lambda: self.formula(outcome))

    def compute(self, outcome: Outcome) -> Values:
        return self.bound(outcome)

    def vacuous(self, outcome: Outcome, trivial: Values) -> Floats:
        known = ~np.isnan(self.kappas(outcome.trial) + outcome.estimates.lam)
        return where_defined(~(self.bound(outcome) < trivial), known)

    def respected(self, outcome: Outcome, actual: Values) -> Floats:
        bound = self.bound(outcome)
        return where_defined(actual <= bound, _dominates(outcome, self.c) & ~np.isnan(bound))


class ErrorBound(_Bound):
    """Theorem 1's upper bound on `oracle_distance`; no value where it is infinite."""

    kind = "error_bound"
    is_error = True

    def formula(self, outcome: Outcome) -> Floats:
        trial, target = outcome.trial, self.target(outcome.trial)
        numerator = (1 + 1 / self.c) * outcome.estimates.lam * np.sqrt(target.dimension)
        return ratio(numerator, trial.problem.n * self.kappas(trial)) + 2 * target.error


class ErrorBoundVacuous(ErrorBound):
    """Theorem 1's bound is no smaller than the error of estimating zero."""

    kind = "error_bound_vacuous"
    value_type = "event"

    def compute(self, outcome: Outcome) -> Values:
        trial = outcome.trial
        error_of_zero = trial.shared(
            ("error of zero", self.theory), lambda: prediction_norms(trial, self.target(trial).beta)
        )
        return self.vacuous(outcome, error_of_zero)


class ErrorBoundHolds(ErrorBound):
    """The error is within Theorem 1's bound; no value unless the theorem's conditions hold."""

    kind = "error_bound_holds"
    value_type = "event"

    def compute(self, outcome: Outcome) -> Values:
        return self.respected(outcome, self.distance(outcome))


class SparsityBound(_Bound):
    """Theorem 3's upper bound on `oracle_extra`, taking phi over all columns."""

    kind = "sparsity_bound"

    def formula(self, outcome: Outcome) -> Floats:
        trial, target = outcome.trial, self.target(outcome.trial)
        n, s = trial.problem.n, target.dimension
        phi = gram_spectrum(trial.problem.columns)[0][-1] / n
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
        return self.respected(outcome, self.extra(outcome))


class NearlyOrthogonal(UsesCone, Diagnostic):
    """Theorem 2's second condition: no two columns correlate above 1 / (5 s (c + 1) / (c - 1))."""

    kind = "nearly_orthogonal"
    value_type = "event"

    def compute(self, trial: Trial) -> Values:
        Z, coherence = trial.problem.columns.Z, 0.0
        dimension = self.target(trial).dimension
        for start in range(0, len(Z), _COLUMNS_AT_ONCE):
            end = start + _COLUMNS_AT_ONCE
            with_earlier = np.tril(Z[start:end] @ Z[:end].T, start - 1)
            coherence = max(coherence, np.abs(with_earlier).max() / trial.problem.n)
            holds = coherence * 5 * self.cone * dimension < 1
            if not holds[dimension > 0].any():  # Further columns can change nothing.
                break
        return self.where_proven(trial, holds)
