"""What an estimator reports for a batch of responses."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

from simstudy.arrays import Bools, Floats, Sparse

Predict = Callable[[Floats], Floats]  # From rows of X to a prediction for each
LimitsAt = Callable[[float], tuple[Floats, Floats]]  # From a level to `lower` and `upper`

USUAL_LEVEL = 0.95  # Of confidence limits, unless another is stated


class Intervals(NamedTuple):
    """An estimator's own inference: responses by columns, with NaN where it says nothing."""

    se: Floats | None = None
    lower: Floats | None = None
    upper: Floats | None = None
    pvalue: Floats | None = None


class Promise(NamedTuple):
    """What a method's intervals claim to cover, and its p-values test against 0.

    The projection is the coefficient of f's least-squares fit on the columns that have an estimate.
    """

    of: Literal["theta", "projection"] = "theta"
    rows: Bools | None = None  # The rows of X that the intervals used, if not all
    caveat: str | None = None  # Why the promise may not be kept, for people to read


_NO_INTERVALS, _FOR_THETA = Intervals(), Promise()


@dataclass
class Estimates:
    """A row per response, on the columns' own scale.

    A fit selects its non-zero coefficients and predicts offset + X coef, unless it says otherwise.
    """

    sparse: Sparse
    offset: Floats  # The intercept; NaN for a fit with no coefficients
    lam: Floats
    sigma_hat: Floats
    errors: dict[int, str] = field(default_factory=dict)  # Why a row failed
    intervals: Intervals = _NO_INTERVALS
    selected: Sparse | None = None  # Its own selection, with an entry of 1 for each column
    predictors: Mapping[int, Predict] = field(default_factory=dict)  # Its own predictions, by row
    lacks: Mapping[str, Bools] = field(default_factory=dict)  # The rows that cannot meet a `Need`
    extras: Mapping[str, Floats] = field(default_factory=dict)  # Numbers that become columns
    returned: Mapping[int, Mapping[str, Any]] = field(default_factory=dict)  # For users' measures
    limits_at: LimitsAt | None = None  # If it can give its limits at any level
    level: float = USUAL_LEVEL  # Of `lower` and `upper`, if `limits_at` gave them
    promise: Promise = _FOR_THETA
    is_adjusted: bool = False  # Whether `selected` is what `adjust` rejects

    @staticmethod
    def failed(rows: int, reason: str) -> "Estimates":
        unset = np.full(rows, np.nan)
        errors = dict.fromkeys(range(rows), reason)
        return Estimates(Sparse.allocate(rows, 0), unset, unset, unset, errors)

    def set_intervals(self, se: Floats, limits_at: LimitsAt, pvalue: Floats, level: float) -> None:
        """The limits at each level are worked out once, however many measures ask."""
        self.limits_at, self.level = cache(limits_at), level
        self.intervals = Intervals(se, *self.limits_at(level), pvalue)

    def predict(self, row: int, X: Floats) -> Floats:
        if row in self.predictors:
            return self.predictors[row](X)
        support, coef = self.sparse.row(row)
        return self.offset[row] + X[:, support] @ coef
