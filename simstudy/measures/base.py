"""What each measure and each diagnostic must provide."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from simstudy.arrays import Bools, Floats, Ints
from simstudy.core.component import Component
from simstudy.core.needs import Need
from simstudy.core.result_names import ValueType
from simstudy.data.base import Process
from simstudy.estimators.base import Estimator
from simstudy.estimators.estimates import Estimates
from simstudy.measures.trials import Outcome, Trial

Values = Floats | Bools | Ints  # One per response; NaN where there is none


class Measurement(Component):
    """What a measure or a diagnostic declares about itself."""

    value_type: ClassVar[ValueType] = "number"
    needs: ClassVar[tuple[Need, ...]] = ()  # It is left empty for data or fits that lack any.
    heading: ClassVar[str | None] = None  # On a figure's axis, in place of its name
    is_error: ClassVar[bool] = False  # Never negative, and may suit a log scale
    shows_sd: ClassVar[bool] = False  # The summary has its SD too, as NAME_sd.

    def requirements(self) -> tuple[Need, ...]:
        """Its `needs`, for a subclass in which they depend on the options."""
        return self.needs


class Measure(Measurement):
    """A number for each fit. A subclass provides `kind`, `needs` and `compute`."""

    family = "measure"
    kinds: ClassVar[dict[str, Any]] = {}
    needs_own_run: ClassVar[bool] = False  # Each fit has to be made alone, sharing no work.

    def compute(self, outcome: Outcome) -> Values:
        raise NotImplementedError

    @classmethod
    def companions(cls, options: Mapping[str, Any]) -> tuple[str, ...]:
        """The further columns that it stores with these options; `result_names` lists them."""
        return ()

    def compute_companion(self, which: str, outcome: Outcome) -> Values:
        raise NotImplementedError

    def lacking(self, estimates: Estimates) -> str | None:
        """What these fits have none of, beyond its `needs`, that leaves it empty."""
        return None

    def nominal(self, estimator: Estimator) -> float | None:
        """What its mean should be for this estimator, or at most be, if anything is promised."""
        return None

    def revision(self, process: Process, has_intercept: bool) -> int:
        """The revision in which its values for such fits last changed; 0 if they never have."""
        return 0


class Diagnostic(Measurement):
    """A number for each data set. A subclass provides `kind`, `needs` and `compute`."""

    family = "diagnostic"
    kinds: ClassVar[dict[str, Any]] = {}

    def compute(self, trial: Trial) -> Values:
        raise NotImplementedError


def ratio(numerator: Values, denominator: Values) -> Floats:
    return numerator / np.where(denominator > 0, denominator, np.nan)


def where_defined(values: Values, defined: Bools) -> Floats:
    return np.where(defined, values, np.nan)
