"""What every kind of inference must provide."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from simstudy.arrays import Floats
from simstudy.core.component import Component
from simstudy.core.errors import InputError
from simstudy.core.needs import Need
from simstudy.estimators.estimates import USUAL_LEVEL, Estimates
from simstudy.estimators.problem import Context, Problem


class Inference(Component):
    """Intervals and tests for the coefficients of a least-squares fit.

    A subclass provides `kind`, its options and `add_to`, in any module of this folder. An estimator
    then takes it as `inference: KIND` or `inference: {kind: KIND, OPTION: VALUE}`.
    """

    family = "inference"
    kinds: ClassVar[dict[str, Any]] = {}
    level: float = Field(USUAL_LEVEL, gt=0, lt=1)
    sigma: Literal["estimated", "known"] = "estimated"

    def add_to(self, estimates: Estimates, problem: Problem, context: Context) -> None:
        """Set the estimates' `intervals`, at `level`, and their `limits_at` for other levels."""
        raise NotImplementedError

    def needs(self) -> tuple[Need, ...]:
        """What it cannot run without, beside X and y."""
        return ("sigma",) if self.sigma == "known" else ()

    def known_sigmas(self, context: Context) -> Floats | None:
        """Each response's noise level, or None if that is to be estimated."""
        if self.sigma == "estimated":
            return None
        if context.sigmas is None:
            raise InputError("`sigma: known` needs the noise level: pass sigma")
        return context.sigmas
