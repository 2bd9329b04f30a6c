"""The oracle's model T and coefficients beta_0, and how fits and the noise compare with them.

Coefficients here are on the scaled columns, as Belloni and Chernozhukov's Condition M has it.
"""

from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from simstudy.arrays import Bools, Floats, Ints
from simstudy.core.component import Layout
from simstudy.core.needs import Need
from simstudy.estimators.oracle import Oracle
from simstudy.estimators.problem import Problem
from simstudy.estimators.rules.quantile import analytic_bound, simulated_quantile
from simstudy.estimators.solvers.subsets import MOST_NODES
from simstudy.measures.base import Diagnostic, Measure, Measurement, Values, where_defined
from simstudy.measures.sign_intervals import PenaltyRange, sign_intervals
from simstudy.measures.trials import Outcome, Trial


class Target(NamedTuple):
    """A row per response. An unproven one has no members, and NaN for its numbers."""

    beta: Floats
    members: Bools
    dimension: Floats
    error: Floats  # c_s, the root mean square of what beta_0 leaves of f
    unproven: Bools
    has_gaps: bool  # Whether any is unproven

    def support(self, response: int) -> Ints:
        return self.members[response].nonzero()[0]


class UsesOracle(Measurement):
    """Where the exact search ends without a proof, a subclass must give no value."""

    unlisted = ("max_nodes",)
    search: Literal["ordered", "greedy", "exact"] = "ordered"
    max_nodes: int | None = Field(None, ge=1, le=MOST_NODES)

    @cached_property
    def oracle(self) -> Oracle:
        return Oracle(search=self.search, max_nodes=self.max_nodes)

    def check(self, layout: Layout) -> None:
        self.oracle.check(layout)

    def requirements(self) -> tuple[Need, ...]:
        of_fits: tuple[Need, ...] = ("coef",) if isinstance(self, Measure) else ()
        return (*self.oracle.truth_needed, *of_fits)

    def target(self, trial: Trial) -> Target:
        def compute() -> Target:
            noiseless = Problem(trial.problem.columns, trial.sample.F)
            fits, unproven = self.oracle.fits(noiseless, trial.context)
            beta = fits.sparse.to_dense(noiseless.p)
            beta[unproven] = np.nan
            dimension = where_defined(fits.sparse.sizes, ~unproven)
            error = where_defined(np.sqrt(fits.rss / noiseless.n), ~unproven)
            return Target(beta, np.abs(beta) > 0, dimension, error, unproven, bool(unproven.any()))

        target = trial.shared(("target", self.search, self.max_nodes), compute)
        if target.has_gaps and isinstance(self, Diagnostic):
            for response in target.unproven.nonzero()[0]:
                trial.leave_undefined(response, "the exact oracle is unproven; raise `max_nodes`")
        return target

    def where_proven(self, trial: Trial, values: Values) -> Values:
        target = self.target(trial)
        return where_defined(values, ~target.unproven) if target.has_gaps else values

    def deviation(self, outcome: Outcome) -> Floats:
        """b - beta_0"""
        trial = outcome.trial
        return outcome.shared(
            ("deviation", self.search, self.max_nodes),
            lambda: outcome.coef * trial.problem.columns.scales - self.target(trial).beta,
        )

    def distance(self, outcome: Outcome) -> Floats:
        """The prediction norm of b - beta_0."""
        return outcome.shared(
            ("oracle distance", self.search, self.max_nodes),
            lambda: prediction_norms(outcome.trial, self.deviation(outcome)),
        )

    def found(self, outcome: Outcome) -> Ints:
        """How many of the oracle's columns are selected."""
        return outcome.shared(
            ("oracle's columns found", self.search, self.max_nodes),
            lambda: (self.target(outcome.trial).members & outcome.is_selected).sum(axis=1),
        )

    def missed(self, outcome: Outcome) -> Floats:
        return self.target(outcome.trial).dimension - self.found(outcome)

    def extra(self, outcome: Outcome) -> Values:
        return self.where_proven(
            outcome.trial, outcome.is_selected.sum(axis=1) - self.found(outcome)
        )


def prediction_norms(trial: Trial, coef: Floats) -> Floats:
    """The root mean square of Zb, for each row b."""
    columns = trial.problem.columns
    used = np.flatnonzero(coef.any(axis=0))
    fitted = coef[:, used] @ columns.Z[used]
    return np.sqrt((fitted**2).sum(axis=1) / columns.n)


class OracleDimension(UsesOracle, Diagnostic):
    """The size s of the oracle's model."""

    kind = "oracle_dimension"
    value_type = "count"

    def compute(self, trial: Trial) -> Values:
        return self.target(trial).dimension


class ApproximationError(UsesOracle, Diagnostic):
    """c_s^2, the mean square of what the oracle's model leaves of f."""

    kind = "approximation_error"
    is_error = True

    def compute(self, trial: Trial) -> Values:
        return self.target(trial).error ** 2


class OracleRisk(UsesOracle, Diagnostic):
    """c_s^2 + sigma^2 s / n: the least over all subsets, or with a quicker search a bound on it."""

    kind = "oracle_risk"
    is_error = True

    def compute(self, trial: Trial) -> Values:
        target = self.target(trial)
        return target.error**2 + trial.sample.sigmas**2 * target.dimension / trial.problem.n


class ScoreBound(Diagnostic):
    """The analytic bound 2 sqrt(2 n log(p / alpha)) on the score's quantile."""

    kind = "score_bound"
    alpha: float = Field(0.05, gt=0, lt=1)

    def compute(self, trial: Trial) -> Values:
        return np.full(len(trial.sample.Y), analytic_bound(trial.problem.columns, self.alpha))


class ScoreQuantile(ScoreBound):
    """The simulated (1 - alpha) quantile of the score, given X."""

    kind = "score_quantile"
    draws: int = Field(2000, ge=20, le=10_000_000)

    def compute(self, trial: Trial) -> Values:
        columns, streams = trial.problem.columns, trial.context.streams
        quantile = simulated_quantile(columns, self.alpha, self.draws, streams)
        return np.full(len(trial.sample.Y), quantile)


class OracleMissed(UsesOracle, Measure):
    """The number of the oracle's columns that are not selected."""

    kind = "oracle_missed"
    value_type = "count"

    def compute(self, outcome: Outcome) -> Values:
        return self.missed(outcome)


class OracleExtra(UsesOracle, Measure):
    """The number of selected columns outside the oracle's model."""

    kind = "oracle_extra"
    value_type = "count"

    def compute(self, outcome: Outcome) -> Values:
        return self.extra(outcome)


class OracleIncluded(UsesOracle, Measure):
    """Every column of the oracle's model is selected."""

    kind = "oracle_included"
    value_type = "event"

    def compute(self, outcome: Outcome) -> Values:
        return self.where_proven(outcome.trial, self.missed(outcome) == 0)


class OracleSelected(UsesOracle, Measure):
    """Exactly the oracle's model is selected."""

    kind = "oracle_selected"
    value_type = "event"

    def compute(self, outcome: Outcome) -> Values:
        agrees = (self.missed(outcome) == 0) & (self.extra(outcome) == 0)
        return self.where_proven(outcome.trial, agrees)


class OracleDistance(UsesOracle, Measure):
    """The prediction norm of b - beta_0."""

    kind = "oracle_distance"

    def compute(self, outcome: Outcome) -> Values:
        return self.distance(outcome)


class Separated(UsesOracle, Measure):
    """Theorem 2's condition: the oracle's coefficients all exceed twice the largest error."""

    kind = "separated"
    value_type = "event"

    def compute(self, outcome: Outcome) -> Values:
        target = self.target(outcome.trial)
        weakest = outcome.trial.shared(
            self.key, lambda: np.abs(target.beta).min(axis=1, where=target.members, initial=np.inf)
        )
        largest_error = np.abs(self.deviation(outcome)).max(axis=1)
        return self.where_proven(outcome.trial, weakest > 2 * largest_error)


class PerfectSelectionCondition(UsesOracle, Measure):
    """Lemma 9's condition. As printed (`signs: false`), it does not ask for the right signs."""

    kind = "perfect_selection_condition"
    value_type = "event"
    signs: bool = True

    def compute(self, outcome: Outcome) -> Values:
        trial, lams = outcome.trial, outcome.estimates.lam
        key = "sign intervals", self.search, self.max_nodes
        zeros, signs = trial.shared(key, lambda: self._intervals(trial))
        low, high = zeros.overlap(signs) if self.signs else zeros
        holds = where_defined((low <= lams) & (lams < high), ~np.isnan(lams))
        return self.where_proven(trial, holds)

    def _intervals(self, trial: Trial) -> tuple[PenaltyRange, PenaltyRange]:
        """The penalties that meet each half of it, which are the same for every estimator."""
        problem, target = trial.problem, self.target(trial)
        columns, used = problem.columns, np.flatnonzero(target.members.any(axis=0))
        signs = np.where(target.members[:, used], np.sign(target.beta[:, used]), 0)
        rows = columns.products(columns.Z[used])
        return sign_intervals(rows, problem.scores, used, signs, columns.weights[0])
