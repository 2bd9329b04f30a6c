"""One data set, from drawing it to measuring the fits, for scenarios that differ only in y."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from simstudy.arrays import Floats, Ints
from simstudy.config.labelled_lists import Method
from simstudy.config.scenarios import Scenario
from simstudy.core.memo import Memo
from simstudy.core.streams import Streams
from simstudy.data.process import Population, Process, Sample
from simstudy.estimators.columns import Columns
from simstudy.estimators.fits import Estimates
from simstudy.estimators.paths import path_in_original_units
from simstudy.estimators.problem import Context, Problem, Truth
from simstudy.measures.base import Outcome, Trial, Values
from simstudy.runner.records import Piece, Records
from simstudy.usercode.plugin import Plugin
from simstudy.usercode.supervision import Call, CaughtWarning, Supervisor

Explain = Callable[[Exception], str]

_MOST_WARNINGS = 3


class SharedDesign:
    """The present replication's X, drawn and scaled once for all the batches."""

    def __init__(self, process: Process) -> None:
        self._process, self._known = process, Memo()
        self._storage: defaultdict[tuple[bool, bool], Memo] = defaultdict(Memo)

    def forget(self) -> None:
        self._known = Memo()
        self.warnings: list[CaughtWarning] = []  # From drawing the present X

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
        self._rows = {scenario: row for row, scenario in enumerate(self._ids)}

    @cached_property
    def population(self) -> Population:
        return Population([scenario.process for scenario in self.scenarios])

    def run(
        self,
        design: SharedDesign,
        streams: Streams,
        records: Records,
        replication: int,
        supervisor: Supervisor,
        explain: Explain,
    ) -> None:
        supervisor.estimator = ""
        try:
            raw = design.raw(streams)
            design.warnings += supervisor.take_warnings()
            sample = self.population.sample(raw, streams)
            columns = design.columns(streams, self.first.intercept, self.first.standardize)
        except Exception as error:
            supervisor.take_warnings()
            self.fail(records, replication, f"drawing the data: {explain(error)}")
            return
        from_data = design.warnings + supervisor.take_warnings()
        problem = Problem(columns, sample.Y, (self.population.mixes, sample.vectors))
        trial = Trial(sample, problem, self._context(sample, explain), self._lasting)
        for label in records.labels:
            method = self.first.methods[label]
            estimates, values = self._fit(trial, method, supervisor)
            values |= records.own_numbers(estimates)
            warnings = self._by_row(from_data + supervisor.take_warnings())
            piece = Piece(
                self.indexes,
                replication,
                label,
                values,
                estimates.errors,
                warnings,
                estimates.sparse,
            )
            records.add("replications", piece)
        if "diagnostics" in records.missing:
            supervisor.estimator = ""
            values = self._diagnose(trial)
            warnings = self._by_row(from_data + supervisor.take_warnings())
            piece = Piece(self.indexes, replication, 0, values, trial.errors, warnings)
            records.add("diagnostics", piece)
        if "paths" in records.missing:
            for row, index in enumerate(self.indexes):
                lams, coef = path_in_original_units(problem, row)
                knots = np.full(len(lams), index)
                records.add("paths", Piece(knots, replication, 0, {"lam": lams}, {}, {}, coef))

    def fail(self, records: Records, replication: int, reason: str) -> None:
        errors = dict.fromkeys(range(len(self.indexes)), reason)
        for label in records.labels:
            records.add("replications", Piece(self.indexes, replication, label, {}, errors, {}))
        if "diagnostics" in records.missing:
            records.add("diagnostics", Piece(self.indexes, replication, 0, {}, errors, {}))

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

    def _by_row(self, warnings: list[CaughtWarning]) -> dict[int, str]:
        """Each scenario's first few distinct warnings, as one text."""
        texts: dict[int, dict[str, None]] = {}
        for scenario, text in warnings:
            for row in [self._rows[scenario]] if scenario else range(len(self._ids)):
                texts.setdefault(row, {})[text] = None
        return {row: "; ".join(list(found)[:_MOST_WARNINGS]) for row, found in texts.items()}

    def _fit(
        self, trial: Trial, method: Method, supervisor: Supervisor
    ) -> tuple[Estimates, dict[str, Values]]:
        supervisor.estimator = method.label
        fit = partial(method.estimator.fit, trial.problem, method.penalty, trial.context)
        try:
            if supervisor.watches_built_ins and not isinstance(method.estimator, Plugin):
                estimates = supervisor.run(Call(method.label, "", self.first.id), fit, math.inf)
            else:
                estimates = fit()
            outcome = Outcome(trial, estimates)
            measures = {label: measure.compute(outcome) for label, measure in self._measures}
        except Exception as error:
            return Estimates.failed(len(self.indexes), trial.context.explain(error)), {}
        return estimates, measures

    def _diagnose(self, trial: Trial) -> dict[str, Values]:
        values = {}
        for label, diagnostic in self.first.diagnostics.items():
            try:
                if diagnostic:
                    values[label] = diagnostic.compute(trial)
            except Exception as error:
                reason = f"{label}: {trial.context.explain(error)}"
                trial.errors |= dict.fromkeys(range(len(self.indexes)), reason)
        return values
