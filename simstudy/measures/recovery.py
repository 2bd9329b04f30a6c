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
from simstudy.measures.trials import Outcome, Trial

SINGULAR = "the true columns are collinear"


class Split:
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


class _SampleSplit(Split):
    def __init__(self, columns: Columns, support: Ints) -> None:
        self._Z, self._n = columns.Z[: columns.p], columns.n
        super().__init__(support, columns.products(self._Z[support])[:, : columns.p] / self._n)

    def canonical_correlation(self) -> float:
        # With p >= n the two blocks always share a direction.
        return 1.0 if len(self._Z) >= self._n else super().canonical_correlation()

    def explained(self) -> Floats:
        rest, true = np.delete(self._Z, self.support, axis=0), self._Z[self.support]
        return self.C12 @ np.linalg.lstsq(rest.T, true.T)[0]


class _PopulationSplit(Split):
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


def split_of(trial: Trial, response: int, in_population: bool = False) -> Split:
    support = trial.sample.thetas[response].nonzero()[0]
    key = ("split", support.tobytes(), in_population)
    if in_population:
        return trial.lasting.shared(key, lambda: _PopulationSplit(trial.sample, support))
    return trial.shared(key, lambda: _SampleSplit(standardised(trial).columns, support))


def sign_interval(
    rows: Floats,
    scores: Floats,
    support: Ints,
    signs: Floats,
    weights: Floats | float = 1.0,
    check_signs: bool = True,
) -> tuple[float, float]:
    """The penalties at which the lasso has exactly these signs on `support` and zero elsewhere.

    `rows` are the support's rows of Z'Z. On the support b = ols - t * shrink, with t = lambda / 2,
    and the other gradients are start + t * slope, so each condition bounds t on one side.
    """
    weights = np.broadcast_to(weights, scores.shape)
    pair = np.column_stack([scores[support], signs * weights[support]])
    ols, shrink = np.linalg.solve(rows[:, support], pair).T
    start, slope = scores - ols @ rows, shrink @ rows
    rounding = 1e-11 * np.abs(scores).max()
    start[np.abs(start) <= rounding] = start[support] = slope[support] = 0
    # Each condition reads: constant + t * rate >= 0.
    constant = np.concatenate([signs * ols, -start, start])
    margin = weights * (1 + 1e-12)
    rate = np.concatenate([-signs * shrink, margin - slope, margin + slope])
    if not check_signs:
        constant, rate = constant[len(support) :], rate[len(support) :]
    if (constant[rate == 0] < 0).any():
        return math.inf, 0.0
    low = (-constant[rate > 0] / rate[rate > 0]).max(initial=0)
    return 2 * low, 2 * (-constant[rate < 0] / rate[rate < 0]).min(initial=math.inf)


class Recoverable(Diagnostic):
    """Some penalty gives the lasso exactly the true signs."""

    kind = "recoverable"
    needs = ("theta",)
    heading = "P(recovery)"
    value_type = "event"

    def compute(self, trial: Trial) -> Values:
        problem, found = standardised(trial), []
        for response, theta in enumerate(trial.sample.thetas):
            split, scores = split_of(trial, response), problem.scores[response, : problem.p]
            low = high = 0.0
            if not split.singular:
                signs = np.sign(theta[split.support])
                low, high = sign_interval(split.rows * problem.n, scores, split.support, signs)
            found.append(low < high)
        return np.array(found)


class _OnSplit(Diagnostic):
    needs: ClassVar[tuple[Need, ...]] = ("theta",)
    in_population: ClassVar[bool] = False
    inverts: ClassVar[bool] = True

    def statistic(self, split: Split, signs: Floats) -> float:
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

    def statistic(self, split: Split, signs: Floats) -> float:
        return float(np.abs(np.linalg.solve(split.C11, signs) @ split.C12).max())


class C1(_OnSplit):
    """The longest row of C21; Yang and Yang's (C1) asks for less than 1."""

    kind = "c1"
    inverts = False

    def statistic(self, split: Split, signs: Floats) -> float:
        return math.sqrt((split.C12**2).sum(axis=0).max())


class C2(_OnSplit):
    """The two blocks' largest canonical correlation; (C2) asks for less than 1."""

    kind = "c2"

    def statistic(self, split: Split, signs: Floats) -> float:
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
