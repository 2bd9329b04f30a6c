"""Working out the measures and diagnostics that a batch's data and fits allow."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

import numpy as np

from simstudy.config.scenarios import Scenario
from simstudy.measures.base import Measure, Measurement, Values
from simstudy.measures.companions import Companion
from simstudy.measures.scores import Scores
from simstudy.measures.standard import StandardMeasure
from simstudy.measures.trials import Outcome, Trial
from simstudy.runner.gaps import Gap

Kind = TypeVar("Kind", bound=Measurement)


class Measured(NamedTuple):
    """What is known of some rows. A column that is in neither part is null."""

    values: dict[str, Values]
    later: tuple[StandardMeasure, ...] = ()  # Worked out for all of a task's rows in one call
    scores: Scores | None = None  # What those need

    @property
    def columns(self) -> tuple[object, ...]:
        """Equal for rows that have the same columns."""
        return (*map(type, self.later), *self.values)


class BatchMeasures:
    def __init__(self, scenario: Scenario, gaps: set[Gap]) -> None:
        """`gaps` is told of whatever cannot be measured."""
        self._scenario, self._gaps = scenario, gaps
        self._measures = self._possible(scenario.measures)
        self._diagnostics = self._possible(scenario.diagnostics)
        self._standard = tuple(
            one for one in self._measures.values() if isinstance(one, StandardMeasure)
        )
        self._others = {
            label: one
            for label, one in self._measures.items()
            if not isinstance(one, StandardMeasure)
        }

    def of_fits(self, outcome: Outcome, estimator: str) -> Measured:
        estimates = outcome.estimates
        if estimates.lacks or estimates.predictors:  # Their scores do not tell the whole story.
            return Measured(self._values(self._measures, outcome, estimator))
        values = self._values(self._others, outcome, estimator)
        return Measured(values, self._standard, outcome.scores)

    def _values(
        self, measures: Mapping[str, Measure], outcome: Outcome, estimator: str
    ) -> dict[str, Values]:
        estimates, values = outcome.estimates, {}
        for label, measure in measures.items():
            needs = measure.requirements() if estimates.lacks else ()
            unmet = [need for need in needs if need in estimates.lacks]
            if not unmet:
                values[label] = measure.compute(outcome)
                if not estimates.errors and (lacking := measure.lacking(estimates)):
                    self._note_gap(label, measure, lacking, estimator)
                continue
            self._note_gap(label, measure, unmet[0], estimator)
            is_lacking = np.any([estimates.lacks[need] for need in unmet], axis=0)
            if not is_lacking.all():
                values[label] = np.where(is_lacking, np.nan, measure.compute(outcome))
        return values

    def _note_gap(self, label: str, measure: Measurement, need: str, estimator: str | None) -> None:
        if not isinstance(measure, Companion):  # The user asked only for the measure behind it.
            self._gaps.add(Gap(label, need, estimator))

    def of_data(self, trial: Trial, explain: Callable[[Exception], str]) -> Measured:
        values = {}
        for label, diagnostic in self._diagnostics.items():
            try:
                values[label] = diagnostic.compute(trial)
            except Exception as error:
                reason = f"{label}: {explain(error)}"
                trial.errors |= dict.fromkeys(range(len(trial.sample.Y)), reason)
        return Measured(values)

    def _possible(self, listed: Mapping[str, Kind | None]) -> dict[str, Kind]:
        """Those that this scenario takes and its data allow."""
        possible = {}
        for label, measurement in listed.items():
            if measurement is None:
                continue
            if unmet := self._scenario.process.cannot_give(measurement.requirements()):
                self._note_gap(label, measurement, unmet[0], None)
            else:
                possible[label] = measurement
        return possible
