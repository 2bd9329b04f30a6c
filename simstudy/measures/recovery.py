"""When the lasso can find the true signs: the diagnostics of Yang and Yang and of Zhao and Yu."""

import math
from functools import cached_property, partial
from typing import ClassVar

import numpy as np
from pydantic import Field

from simstudy.arrays import Floats, Ints
from simstudy.core.needs import Need
from simstudy.data.base import Sample
from simstudy.estimators.columns import Columns
from simstudy.estimators.problem import Problem
from simstudy.measures.base import Diagnostic, Measure, Values, where_defined
from simstudy.measures.sign_intervals import sign_intervals
from simstudy.measures.trials import Outcome, Trial

SINGULAR = "the true columns are collinear"


class CorrelationSplit:
    """The correlation matrix C, split into the true columns (1) and the rest (2)."""

    def __init__(self, support: Ints, rows: Floats) -> None:
        self.support, self.rows = support, rows  # The true columns' rows of C
        self.C11, self.C12 = rows[:, support], np.delete(rows, support, axis=1)

    @cached_property
    def smallest_eigenvalue(self) -> float:
        return float(np.linalg.eigvalsh(self.C11).min(initial=np.inf))

    @property
    def singular(self) -> bool:
        return self.smallest_eigenvalue < 1e-12

    def explained(self) -> Floats:
        """C12 C22^-1 C21"""
        raise NotImplementedError

    def canonical_correlation(self) -> float:
        squares = np.linalg.eigvals(np.linalg.solve(self.C11, self.explained()))
        return math.sqrt(np.clip(squares.real.max(), 0, 1))


class _SampleSplit(CorrelationSplit):
    def __init__(self, columns: Columns, support: Ints) -> None:
        self._Z, self._n = columns.Z[: columns.p], columns.n
        super().__init__(support, columns.products(self._Z[support])[:, : columns.p] / self._n)

    def canonical_correlation(self) -> float:
        # With p >= n the two blocks always share a direction.
        return 1.0 if len(self._Z) >= self._n else super().canonical_correlation()

    def explained(self) -> Floats:
        rest, true = np.delete(self._Z, self.support, axis=0), self._Z[self.support]
        return self.C12 @ np.linalg.lstsq(rest.T, true.T)[0]


class _PopulationSplit(CorrelationSplit):
    def __init__(self, sample: Sample, support: Ints) -> None:
        self._sample, p, variances = sample, len(sample.Xt), sample.variances()
        self._sds = np.sqrt(np.where(variances > 0, variances, 1))
        units = np.zeros((len(support), p))
        units[np.arange(len(support)), support] = 1
        super().__init__(support, self._times(units))

    def _times(self, vectors: Floats) -> Floats:
        return self._sample.covariance_times(vectors / self._sds) / self._sds

    def explained(self) -> Floats:
        from scipy.sparse.linalg import LinearOperator, cg

        rest = np.ones(len(self._sds))
        rest[self.support] = 0
        shape = (len(rest), len(rest))
        C22 = LinearOperator(shape, lambda v: rest * self._times((rest * v.ravel())[None])[0])
        solved = np.array([cg(C22, rest * row, rtol=1e-13)[0] for row in self.rows])
        return self.rows @ solved.T


def standardised(trial: Trial) -> Problem:
    """The data centred and scaled, as these diagnostics are defined."""
    sample, problem = trial.sample, trial.problem
    if problem.columns.intercept and problem.columns.standardize:
        return problem
    return trial.shared("scaled", lambda: Problem(Columns(sample.Xt, True, True), sample.Y))


def split_of(trial: Trial, response: int, in_population: bool = False) -> CorrelationSplit:
    support = trial.sample.thetas[response].nonzero()[0]
    key = ("split", support.tobytes(), in_population)
    if in_population:
        return trial.lasting.shared(key, lambda: _PopulationSplit(trial.sample, support))
    return trial.shared(key, lambda: _SampleSplit(standardised(trial).columns, support))


class Recoverable(Diagnostic):
    """Some penalty gives the lasso exactly the true signs."""

    kind = "recoverable"
    needs = ("theta",)
    heading = "P(recovery)"
    value_type = "event"

    def compute(self, trial: Trial) -> Values:
        problem, thetas = standardised(trial), trial.sample.thetas
        alike: dict[CorrelationSplit, list[int]] = {}
        for response in range(len(thetas)):
            alike.setdefault(split_of(trial, response), []).append(response)
        found = np.zeros(len(thetas), bool)
        for split, responses in alike.items():
            if not split.singular:
                rows, scores = split.rows * problem.n, problem.scores[responses, : problem.p]
                signs, weights = np.sign(thetas[responses][:, split.support]), np.ones(problem.p)
                zeros, right_signs = sign_intervals(rows, scores, split.support, signs, weights)
                low, high = zeros.overlap(right_signs)
                found[responses] = low < high
        return found


class _OnSplit(Diagnostic):
    needs: ClassVar[tuple[Need, ...]] = ("theta",)
    in_population: ClassVar[bool] = False
    inverts: ClassVar[bool] = True

    def statistic(self, split: CorrelationSplit, signs: Floats) -> float:
        raise NotImplementedError

    def compute(self, trial: Trial) -> Values:
        values = np.zeros(len(trial.sample.thetas))
        memo = trial.lasting if self.in_population else trial
        for response, theta in enumerate(trial.sample.thetas):
            split = split_of(trial, response, self.in_population)
            signs = np.sign(theta[split.support])
            if split.C12.size and self.inverts and split.singular:
                values[response] = np.nan
                trial.leave_undefined(response, SINGULAR)
            elif split.C12.size:
                key = (self.kind, split.support.tobytes(), signs.tobytes())
                values[response] = memo.shared(key, partial(self.statistic, split, signs))
        return values


class Irrepresentable(_OnSplit):
    """max |C21 C11^-1 sign(theta)|; the irrepresentable condition asks for less than 1."""

    kind = "irrepresentable"

    def statistic(self, split: CorrelationSplit, signs: Floats) -> float:
        return float(np.abs(np.linalg.solve(split.C11, signs) @ split.C12).max())


class C1(_OnSplit):
    """The longest row of C21; Yang and Yang's (C1) asks for less than 1."""

    kind = "c1"
    inverts = False

    def statistic(self, split: CorrelationSplit, signs: Floats) -> float:
        return math.sqrt((split.C12**2).sum(axis=0).max())


class C2(_OnSplit):
    """The two blocks' largest canonical correlation; (C2) asks for less than 1."""

    kind = "c2"

    def statistic(self, split: CorrelationSplit, signs: Floats) -> float:
        return split.canonical_correlation()


class IrrepresentableInPopulation(Irrepresentable):
    """`irrepresentable`, on the design's own correlations."""

    kind = "irrepresentable_population"
    in_population = True
    needs = ("theta", "covariance")


class C1InPopulation(C1):
    """`c1`, on the design's own correlations."""

    kind = "c1_population"
    in_population = True
    needs = ("theta", "covariance")


class C2InPopulation(C2):
    """`c2`, on the design's own correlations."""

    kind = "c2_population"
    in_population = True
    needs = ("theta", "covariance")


class NoiseWithinBound(Measure):
    """The event |W|_inf <= G_n of Yang and Yang's Theorem 2.1, at the fit's penalty."""

    kind = "noise_within_bound"
    needs = ("theta", "f")
    value_type = "event"
    rho: float = Field(0.9, gt=0, lt=1)

    def compute(self, outcome: Outcome) -> Values:
        trial, lam = outcome.trial, outcome.estimates.lam / 2  # Their objective halves the RSS.
        scales, root = standardised(trial).columns.scales, math.sqrt(trial.problem.n)
        bounds = self.rho * lam / root
        for response, theta in enumerate(trial.sample.thetas):
            split = split_of(trial, response)
            if q := len(split.support):
                weakest = np.abs(theta * scales)[split.support].min()
                signal = root * split.smallest_eigenvalue * weakest
                bounds[response] = min(bounds[response], signal - lam[response] * q**0.5 / root)
        return where_defined(trial.noise_scores / root <= bounds, ~np.isnan(lam))
