"""Measures of the estimate of the noise level."""

import numpy as np
from pydantic import Field

from simstudy.measures.base import Measure, Values, ratio, where_defined
from simstudy.measures.trials import Outcome


class SigmaRatio(Measure):
    """sigma_hat / sigma."""

    kind = "sigma_ratio"
    needs = ("sigma",)

    def compute(self, outcome: Outcome) -> Values:
        return ratio(outcome.estimates.sigma_hat, outcome.sample.sigmas)


class SigmaWithin(SigmaRatio):
    """sigma_hat / sigma lies between `lower` and `upper` (Condition V)."""

    kind = "sigma_within"
    value_type = "event"
    lower: float = Field(0.8, ge=0)
    upper: float = Field(1.25, gt=0)

    def compute(self, outcome: Outcome) -> Values:
        ratios = super().compute(outcome)
        return where_defined((self.lower <= ratios) & (ratios <= self.upper), ~np.isnan(ratios))
