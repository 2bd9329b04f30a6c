"""What every kind of inference must provide."""

from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import Field

from simstudy.arrays import Floats
from simstudy.core.component import Component, Layout, Options
from simstudy.core.errors import InputError
from simstudy.core.needs import Need
from simstudy.estimators.estimates import USUAL_LEVEL, Estimates
from simstudy.estimators.problem import Context, Problem

if TYPE_CHECKING:
    from simstudy.estimators.base import EstimatorWithInference, Penalty


class NormalTheory(Options):
    """The options of intervals that take the noise to be normal, with one variance."""

    level: float = Field(USUAL_LEVEL, gt=0, lt=1)
    sigma: Literal["estimated", "known"] = "estimated"

    @property
    def noise_needs(self) -> tuple[Need, ...]:
        return ("sigma",) if self.sigma == "known" else ()

    def known_sigmas(self, context: Context) -> Floats | None:
        """Each response's noise level, or None if that is to be estimated."""
        if self.sigma == "estimated":
            return None
        if context.sigmas is None:
            raise InputError("`sigma: known` needs the noise level: pass sigma")
        return context.sigmas


class Inference(NormalTheory, Component):
    """Intervals and tests for the coefficients of a least-squares fit.

    A subclass provides `kind`, its options and `infer`, in any module of this folder. An estimator
    then takes it as `inference: KIND` or `inference: {kind: KIND, OPTION: VALUE}`.
    """

    family = "inference"
    kinds: ClassVar[dict[str, Any]] = {}

    def infer(
        self,
        estimator: "EstimatorWithInference",
        problem: Problem,
        penalty: "Penalty",
        context: Context,
    ) -> Estimates:
        """The estimator's `point_estimates`, with `set_intervals` called and their `promise`."""
        raise NotImplementedError

    def check_estimator(self, estimator: "EstimatorWithInference", layout: Layout) -> None:
        """Raise OptionError if the method does not hold for this estimator and layout."""

    def needs(self) -> tuple[Need, ...]:
        """What it cannot run without, beside X and y."""
        return self.noise_needs
