"""One data set, from drawing it to measuring the fits, for scenarios that differ only in y."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from simstudy.arrays import Floats, Ints
from simstudy.config.labelled_lists import Method
from simstudy.config.scenarios import Scenario
from simstudy.core.memo import Memo
from simstudy.core.result_names import UNDEFINED
from simstudy.core.streams import Streams
from simstudy.data.base import Population, Process
from simstudy.estimators.columns import Columns
from simstudy.estimators.estimates import Estimates
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.solvers.paths import path_in_original_units
from simstudy.measures.trials import Outcome, Trial
from simstudy.runner.batch_measures import BatchMeasures, Measured
from simstudy.runner.records import Piece, Records
from simstudy.usercode.plugin import Plugin
from simstudy.usercode.supervision import Call, CaughtWarning, Supervisor

Explain = Callable[[Exception], str]  # Turns a failure into its record

_MOST_WARNINGS = 3
_NOT_RUN = f"{UNDEFINED}not run in this case"
_warmed_up: set[tuple[str, str]] = set()  # The estimators and rules that this process has timed


class Workbench(NamedTuple):
    """What the batches of a task share."""

    draws: "SharedDraws"
    records: Records
    supervisor: Supervisor
    explain: Explain


class SharedDraws:
    """The present replication's X, drawn and scaled once for all the batches."""

    def __init__(self, process: Process) -> None:
        self._process, self._lasting = process, Memo()
        self._storage: defaultdict[tuple[bool, bool], Memo] = defaultdict(Memo)
        self.warnings: list[CaughtWarning] = []  # From drawing the present X

    def begin(self, streams: Streams) -> None:
        """Go on to another replication."""
        self.streams, self._known = streams, Memo()
        if not self._process.is_fixed:
            self.warnings = []

    def shared(self) -> Any:
        known = self._lasting if self._process.is_fixed else self._known
        return known.shared("shared", lambda: self._process.draw_shared(self.streams))

    def columns(self, Xt: Floats, intercept: bool, standardize: bool) -> Columns:
        def scale() -> Columns:
            storage = self._storage[intercept, standardize]
            return Columns(Xt, intercept, standardize, self._process.layout.names, storage)

        return self._known.shared((intercept, standardize), scale)


class Batch:
    """Scenarios whose responses go through each stage in one call."""

    def __init__(self, scenarios: Sequence[Scenario], indexes: Ints, bench: Workbench) -> None:
        self._indexes, self._bench = indexes, bench  # The indexes are into the task's scenarios.
        self._scenarios = [scenarios[index] for index in indexes]
        self._first, self._lasting = self._scenarios[0], Memo()
        self._rows = {scenario.id: row for row, scenario in enumerate(self._scenarios)}
        self._measures = BatchMeasures(self._first, bench.records.gaps)

    @cached_property
    def _population(self) -> Population:
        return self._first.process.population([scenario.process for scenario in self._scenarios])

    def run(self, replication: int) -> None:
        """Add this replication's rows to the records."""
        draws, records, supervisor, explain = self._bench
        supervisor.estimator = ""
        try:
            trial = self._draw()
        except Exception as error:
            supervisor.take_warnings()
            records.add_failure(self._indexes, replication, f"drawing the data: {explain(error)}")
            return
        from_data = draws.warnings + supervisor.take_warnings()
        for label in records.labels:
            records.add("replications", self._fits_piece(trial, replication, label, from_data))
        if "diagnostics" in records.missing:
            supervisor.estimator = ""
            measured = self._measures.of_data(trial, explain)
            warnings = self._by_row(from_data + supervisor.take_warnings())
            piece = Piece(self._indexes, replication, 0, measured, trial.errors, warnings, {})
            records.add("diagnostics", piece)
        if "paths" in records.missing:
            for row, index in enumerate(self._indexes):
                lams, coef = path_in_original_units(trial.problem, row)
                knots = np.full(len(lams), index)
                piece = Piece(
                    knots, replication, 0, Measured({"lam": lams}), {}, {}, {"coef": coef}
                )
                records.add("paths", piece)

    def _draw(self) -> Trial:
        draws, _, supervisor, explain = self._bench
        shared = draws.shared()
        draws.warnings += supervisor.take_warnings()
        sample = self._population.sample(shared, draws.streams)
        columns = draws.columns(sample.Xt, self._first.intercept, self._first.standardize)
        context = Context(
            draws.streams,
            tuple(self._rows),
            sigmas=sample.sigmas if "sigma" in sample.offers else None,
            signals=sample.signals,
            validation=lambda: sample.validation()[:2],
            explain=explain,
            row_law=self._first.process.row_law,
        )
        return Trial(sample, Problem(columns, sample.Y, sample.factors), context, self._lasting)

    def _fits_piece(
        self, trial: Trial, replication: int, label: int, from_data: list[CaughtWarning]
    ) -> Piece:
        _, records, supervisor, explain = self._bench
        method, count = self._first.methods[label], len(self._indexes)
        supervisor.estimator = method.label
        try:
            if method.is_run:
                outcome = self._outcome(trial, method)
                estimates = outcome.estimates
                measured = self._measures.of_fits(outcome, method.label)
            else:
                estimates, measured = Estimates.failed(count, _NOT_RUN), Measured({})
        except Exception as error:
            estimates, measured = Estimates.failed(count, explain(error)), Measured({})
        measured.values.update(records.own_numbers(estimates))
        warnings = self._by_row(from_data + supervisor.take_warnings())
        lists = {"coef": estimates.sparse, "true_coef": trial.sample.drawn_thetas}
        return Piece(self._indexes, replication, label, measured, estimates.errors, warnings, lists)

    def _outcome(self, trial: Trial, method: Method) -> Outcome:
        if self._first.needs_own_run:
            return Outcome(trial, *self._timed_fit(trial, method))
        return Outcome(trial, self._fit(trial.problem, trial.context, method))

    def _fit(self, problem: Problem, context: Context, method: Method) -> Estimates:
        supervisor = self._bench.supervisor
        if supervisor.watches_built_ins and not isinstance(method.estimator, Plugin):
            fit = partial(method.estimator.fit, problem, method.penalty, context)
            return supervisor.run(Call(method.label, "", self._first.id), fit, math.inf)
        return method.estimator.fit(problem, method.penalty, context)

    def _timed_fit(self, trial: Trial, method: Method) -> tuple[Estimates, float]:
        """From the raw data, so that the time includes all that estimators otherwise share."""
        first, sample = self._first, trial.sample

        def fit() -> Estimates:
            columns = Columns(
                sample.Xt, first.intercept, first.standardize, first.process.layout.names
            )
            return self._fit(Problem(columns, sample.Y), trial.context, method)

        if "validation" in method.estimator.needs(method.penalty):
            sample.validation()  # Drawing it is no part of the fit.
        if (key := (method.estimator.key, method.penalty.key)) not in _warmed_up:
            fit()  # The first call loads and compiles.
            _warmed_up.add(key)
        started = time.process_time()
        return fit(), time.process_time() - started

    def _by_row(self, warnings: list[CaughtWarning]) -> dict[int, str]:
        """Each scenario's first few distinct warnings, as one text."""
        if not warnings:
            return {}
        texts: dict[int, dict[str, None]] = {}
        for scenario, text in warnings:
            for row in [self._rows[scenario]] if scenario else self._rows.values():
                texts.setdefault(row, {})[text] = None
        return {row: "; ".join(list(found)[:_MOST_WARNINGS]) for row, found in texts.items()}
