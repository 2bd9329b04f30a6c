"""The measures that every fit gets, in the order of their columns."""

from simstudy.measures.base import Measure, Values
from simstudy.measures.trials import Outcome


class Selected(Measure):
    """The number of columns selected."""

    kind = "selected"
    needs = ("selection",)
    is_standard = True
    value_type = "count"
    heading = "Variables selected"

    def compute(self, outcome: Outcome) -> Values:
        return outcome.selection.size


class Risk(Measure):
    """The mean of (f - fitted)^2 over the n rows."""

    kind = "risk"
    needs = ("prediction", "f")
    is_standard = is_error = True
    heading = "Risk"

    def compute(self, outcome: Outcome) -> Values:
        return outcome.risk


class L2Error(Measure):
    """The Euclidean distance between the coefficients and theta."""

    kind = "l2_error"
    needs = ("coef", "theta")
    is_standard = is_error = True
    heading = "Estimation error"

    def compute(self, outcome: Outcome) -> Values:
        return outcome.distance


class TruePositives(Measure):
    """The number of selected columns whose true coefficient is not zero."""

    kind = "true_positives"
    needs = ("selection", "theta")
    is_standard = True
    value_type = "count"

    def compute(self, outcome: Outcome) -> Values:
        return outcome.selection.right


class FalsePositives(Measure):
    """The number of selected columns whose true coefficient is zero."""

    kind = "false_positives"
    needs = ("selection", "theta")
    is_standard = True
    value_type = "count"

    def compute(self, outcome: Outcome) -> Values:
        return outcome.selection.wrong


class ExactSupport(Measure):
    """Exactly the columns with a true coefficient are selected."""

    kind = "exact_support"
    needs = ("selection", "theta")
    is_standard = True
    value_type = "event"
    heading = "P(true support)"

    def compute(self, outcome: Outcome) -> Values:
        return outcome.selection.is_exact


class Lam(Measure):
    """The penalty lambda."""

    kind = "lam"
    is_standard = True
    heading = "Penalty λ"

    def compute(self, outcome: Outcome) -> Values:
        return outcome.estimates.lam


class SigmaHat(Measure):
    """The estimate of the noise's standard deviation."""

    kind = "sigma_hat"
    is_standard = True

    def compute(self, outcome: Outcome) -> Values:
        return outcome.estimates.sigma_hat
