"""One data set, from drawing it to measuring the fits, for scenarios that differ only in y."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property

from simstudy.arrays import Floats, Ints
from simstudy.config.methods import Method
from simstudy.config.scenarios import Scenario
from simstudy.core.memo import Memo
from simstudy.core.streams import Streams
from simstudy.data.process import Population, Process, Sample
from simstudy.estimators.columns import Columns
from simstudy.estimators.paths import path_in_original_units
from simstudy.estimators.problem import Context, Problem, Truth
from simstudy.measures.base import Outcome, Trial, Values
from simstudy.runner.records import Records, Scored

Explain = Callable[[Exception], str]


class Design:
    """The present replication's X, drawn and scaled once for all the batches."""

    def __init__(self, process: Process) -> None:
        self._process, self._known = process, Memo()
        self._storage: defaultdict[tuple[bool, bool], Memo] = defaultdict(Memo)

    def forget(self) -> None:
        self._known = Memo()

    def raw(self, streams: Streams) -> Floats:
        return self._known.shared("raw", lambda: self._process.draw_columns(streams))

    def columns(self, streams: Streams, intercept: bool, standardize: bool) -> Columns:
        def scale() -> Columns:
            names, storage = self._process.layout.names, self._storage[intercept, standardize]
            return Columns(self.raw(streams), intercept, standardize, names, storage)

        return self._known.shared((intercept, standardize), scale)


class Batch:
    def __init__(self, scenarios: Sequence[Scenario], indexes: Ints) -> None:
        self.indexes = indexes  # Into the task's scenarios
        self.scenarios = [scenarios[index] for index in indexes]
        self.first, self._lasting = self.scenarios[0], Memo()
        self._measures = [(label, one) for label, one in self.first.measures.items() if one]
        self._ids = tuple(scenario.id for scenario in self.scenarios)

    @cached_property
    def population(self) -> Population:
        return Population([scenario.process for scenario in self.scenarios])

    def run(
        self, design: Design, streams: Streams, records: Records, replication: int, explain: Explain
    ) -> None:
        try:
            sample = self.population.sample(design.raw(streams), streams)
            columns = design.columns(streams, self.first.intercept, self.first.standardize)
        except Exception as error:
            self.fail(records, replication, f"drawing the data: {explain(error)}")
            return
        problem = Problem(columns, sample.Y, (self.population.mixes, sample.vectors))
        trial = Trial(sample, problem, self._context(sample, explain), self._lasting)
        for label in records.labels:
            records.add_fits(
                self.indexes, replication, label, self._fit(trial, self.first.methods[label])
            )
        if "diagnostics" in records.missing:
            records.add_diagnostics(self.indexes, replication, *self._diagnose(trial))
        if "paths" in records.missing:
            for row, index in enumerate(self.indexes):
                records.add_path(index, replication, *path_in_original_units(problem, row))

    def fail(self, records: Records, replication: int, reason: str) -> None:
        count = len(self.indexes)
        for label in records.labels:
            records.add_fits(self.indexes, replication, label, Scored.failed(count, reason))
        if "diagnostics" in records.missing:
            records.add_diagnostics(
                self.indexes, replication, {}, dict.fromkeys(range(count), reason)
            )

    def _context(self, sample: Sample, explain: Explain) -> Context:
        population = self.population
        return Context(
            sample.streams,
            self._ids,
            population.sigmas,
            lambda: Truth(
                sample.shapes, population.rankings, population.shape_of, population.multiples
            ),
            lambda: (sample.validation.columns, sample.validation.Y),
            explain,
        )

    def _fit(self, trial: Trial, method: Method) -> Scored:
        try:
            estimates = method.estimator.fit(trial.problem, method.penalty, trial.context)
            outcome = Outcome(trial, estimates)
            measures = {label: measure.compute(outcome) for label, measure in self._measures}
        except Exception as error:
            return Scored.failed(len(self.indexes), trial.context.explain(error))
        return Scored(estimates, outcome.scores, measures)

    def _diagnose(self, trial: Trial) -> tuple[dict[str, Values], dict[int, str]]:
        values = {}
        for label, diagnostic in self.first.diagnostics.items():
            try:
                if diagnostic:
                    values[label] = diagnostic.compute(trial)
            except Exception as error:
                reason = f"{label}: {trial.context.explain(error)}"
                trial.errors |= dict.fromkeys(range(len(self.indexes)), reason)
        return values, trial.errors
