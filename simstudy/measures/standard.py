"""The measures that every fit gets, in the order of their columns."""

from simstudy.measures.base import Measure, Values
from simstudy.measures.scores import Scores
from simstudy.measures.trials import Outcome


class StandardMeasure(Measure):
    """One that every study has, unasked.

    A subclass provides `of_scores`, which measures the fits of many data sets in one call.
    """

    def of_scores(self, scores: Scores) -> Values:
        raise NotImplementedError

    def compute(self, outcome: Outcome) -> Values:
        return self.of_scores(outcome.scores)


class Selected(StandardMeasure):
    """The number of columns selected."""

    kind = "selected"
    needs = ("selection",)
    value_type = "count"
    heading = "Variables selected"

    def of_scores(self, scores: Scores) -> Values:
        return scores.selection.size


class Risk(StandardMeasure):
    """The mean of (f - fitted)^2 over the n rows."""

    kind = "risk"
    needs = ("prediction", "f")
    is_error = True
    heading = "Risk"

    def of_scores(self, scores: Scores) -> Values:
        return scores.linear_risk

    def compute(self, outcome: Outcome) -> Values:
        return outcome.risk  # By the fits' own `predict`, where they have one


class L2Error(StandardMeasure):
    """The Euclidean distance between the coefficients and theta."""

    kind = "l2_error"
    needs = ("coef", "theta")
    is_error = True
    heading = "Estimation error"

    def of_scores(self, scores: Scores) -> Values:
        return scores.distance


class TruePositives(StandardMeasure):
    """The number of selected columns whose true coefficient is not zero."""

    kind = "true_positives"
    needs = ("selection", "theta")
    value_type = "count"

    def of_scores(self, scores: Scores) -> Values:
        return scores.selection.right


class FalsePositives(StandardMeasure):
    """The number of selected columns whose true coefficient is zero."""

    kind = "false_positives"
    needs = ("selection", "theta")
    value_type = "count"

    def of_scores(self, scores: Scores) -> Values:
        return scores.selection.wrong


class ExactSupport(StandardMeasure):
    """Exactly the columns with a true coefficient are selected."""

    kind = "exact_support"
    needs = ("selection", "theta")
    value_type = "event"
    heading = "P(true support)"

    def of_scores(self, scores: Scores) -> Values:
        return scores.selection.is_exact


class Lam(StandardMeasure):
    """The penalty lambda."""

    kind = "lam"
    heading = "Penalty λ"

    def of_scores(self, scores: Scores) -> Values:
        return scores.lam


class SigmaHat(StandardMeasure):
    """The estimate of the noise's standard deviation."""

    kind = "sigma_hat"

    def of_scores(self, scores: Scores) -> Values:
        return scores.sigma_hat
