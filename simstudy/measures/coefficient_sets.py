"""The bases of measures that are about one coefficient, or about a set of them."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from simstudy.arrays import Bools, Floats, Ints
from simstudy.core.component import Layout
from simstudy.core.errors import OptionError
from simstudy.core.names import ColumnRef
from simstudy.core.needs import Need
from simstudy.core.result_names import COUNT, INFINITE, TOTAL
from simstudy.measures.base import Measure, Values, ratio
from simstudy.measures.own_inference import Estimand
from simstudy.measures.trials import Outcome


class TargetMeasure(Measure):
    """A measure of the one coefficient that `target` names."""

    needs = ("coef", "theta")
    target: ColumnRef = 0

    def check(self, layout: Layout) -> None:
        layout.column("target", self.target)

    def columns(self, outcome: Outcome) -> Ints:
        return np.array([outcome.trial.problem.columns.layout.column("target", self.target)])


class _Sums(NamedTuple):
    """Over each response's set of columns."""

    total: Floats
    size: Ints
    infinite: Ints


class SetMeasure(TargetMeasure):
    """A value for the `target`, or their mean `among` a set of columns.

    A subclass provides `of_each`. The set may differ between replications, so their totals and
    counts are stored too, and the estimate is the ratio of the two sums.
    """

    among: Literal["all", "nonzero", "zero", "selected"] | None = None
    of: Estimand | None = None

    def of_each(self, outcome: Outcome, columns: Ints) -> Floats:
        """Responses by these columns, with NaN where there is no value."""
        raise NotImplementedError

    def deciding_values(self, outcome: Outcome, columns: Ints) -> Floats:
        """What is zero in the set `zero`."""
        return outcome.sample.thetas[:, columns]

    @property
    def needs_theta(self) -> bool:
        return self.among in ("zero", "nonzero")

    def check(self, layout: Layout) -> None:
        if self.among and "target" in self.model_fields_set:
            raise OptionError("among", "give either `target` or `among`, not both")
        super().check(layout)

    def requirements(self) -> tuple[Need, ...]:
        of_data: list[Need] = ["theta"] if self.needs_theta else []
        if self.of == "projection":
            of_data.append("f")
        return ("selection", *of_data)

    @classmethod
    def companions(cls, options: Mapping[str, Any]) -> tuple[str, ...]:
        return (TOTAL, COUNT) if options.get("among") else ()

    def columns(self, outcome: Outcome) -> Ints:
        return np.arange(outcome.trial.problem.p) if self.among else super().columns(outcome)

    def compute(self, outcome: Outcome) -> Values:
        sums = self._sums(outcome)
        return ratio(sums.total, sums.size)

    def compute_companion(self, which: str, outcome: Outcome) -> Values:
        sums = self._sums(outcome)
        by_name: dict[str, Values] = {TOTAL: sums.total, COUNT: sums.size, INFINITE: sums.infinite}
        return by_name[which]

    def in_the_set(self, outcome: Outcome) -> Floats:
        """The values of `of_each`, with NaN for the columns outside the set."""
        columns = self.columns(outcome)
        return np.where(self._members(outcome, columns), self.of_each(outcome, columns), np.nan)

    def _sums(self, outcome: Outcome) -> _Sums:
        def add_up() -> _Sums:
            values = self.in_the_set(outcome)
            is_counted = ~np.isnan(values)
            values = np.where(is_counted, values, 0.0)
            return _Sums(values.sum(axis=1), is_counted.sum(axis=1), np.isinf(values).sum(axis=1))

        return outcome.shared(self.key, add_up)

    def _members(self, outcome: Outcome, columns: Ints) -> Bools | bool:
        if self.among == "selected":
            return outcome.is_selected
        if self.among == "zero":
            return self.deciding_values(outcome, columns) == 0
        if self.among == "nonzero":
            return np.abs(self.deciding_values(outcome, columns)) > 0
        return True
