"""A scenario: one point of the grid, fully validated."""

import hashlib
import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from simstudy.config.labelled_lists import Entry, Method
from simstudy.config.points import Point
from simstudy.config.result_columns import STANDARD_MEASURES
from simstudy.config.settings import SWITCHES
from simstudy.config.specs import Spec
from simstudy.core import limits
from simstudy.core.component import Component
from simstudy.core.needs import in_words
from simstudy.core.result_names import companion
from simstudy.data.base import Process
from simstudy.data.linear import LinearData
from simstudy.measures.base import Diagnostic, Measure
from simstudy.measures.companions import Companion
from simstudy.usercode.plugin import Plugin, plain

_STANDARD = {name: kind.model_construct() for name, kind in STANDARD_MEASURES.items()}


@dataclass(frozen=True)
class Scenario:
    id: str
    settings: dict[str, Any]  # Its row of scenarios.csv
    process: Process
    data_code: tuple[Plugin, ...]  # The user's code that draws the data
    intercept: bool
    standardize: bool
    methods: tuple[Method, ...]
    measures: dict[str, Measure | None]  # None where this scenario's case does not take it
    diagnostics: dict[str, Diagnostic | None]

    def revisions(self, unmeasured: Collection[str] = ()) -> list[int]:
        """For each estimator, the revision in which the numbers in its rows last changed."""
        measures = [one for label, one in self.measures.items() if one and label not in unmeasured]
        found = []
        for _, estimator, penalty, _ in self.methods:
            has_intercept = self.intercept or isinstance(estimator, Plugin)
            of_measures = [measure.revision(self.process, has_intercept) for measure in measures]
            found.append(max([estimator.revision(penalty, self.standardize), *of_measures]))
        return found

    @cached_property
    def needs_own_run(self) -> bool:
        return any(measure and measure.needs_own_run for measure in self.measures.values())

    @property
    def batch(self) -> tuple[Any, ...]:
        """Scenarios that share X and a batch differ only in y, so they are fitted together."""
        if self.needs_own_run:
            return (self.id,)
        methods = [(one.estimator.key, one.penalty.key, one.is_run) for one in self.methods]
        measurements = (*self.measures.values(), *self.diagnostics.values())
        keys = [one.key if one else None for one in measurements]
        return (self.intercept, self.standardize, self.process.batch, *methods, *keys)


def nominal_levels(scenarios: Sequence[Scenario]) -> dict[str, dict[str, Any]]:
    """By measure and estimator: one level, or a list of each scenario's if they differ."""
    levels: dict[str, dict[str, Any]] = {}
    for label in scenarios[0].measures:
        measures = [scenario.measures[label] for scenario in scenarios]
        if all(one is None or type(one).nominal is Measure.nominal for one in measures):
            continue
        for place, method in enumerate(scenarios[0].methods):
            found = [
                measure.nominal(scenario.methods[place].estimator) if measure else None
                for measure, scenario in zip(measures, scenarios, strict=True)
            ]
            if any(found):
                is_constant = len(set(found)) == 1
                levels.setdefault(label, {})[method.label] = found[0] if is_constant else found
    return levels


def working_bytes(n: int, p: int) -> int:
    """Roughly the memory that one data set needs: copies of X, Gram rows, and vectors."""
    return 8 * (3 * n * p + 2 * min(n, p) * p + 100 * (n + p))


class ScenarioBuilder:
    def __init__(self, seed: int, lists: dict[str, list[Entry]]) -> None:
        self._seed, self._lists = seed, lists
        self._rules: dict[tuple[str, Spec | None], Spec] = {}
        self.data_files: dict[str, dict[str, str]] = {}  # Hashes of what the data come from
        self.notes: dict[str, None] = {}

    def build(self, point: Point, case: str | None, penalty_given: bool) -> Scenario:
        _check_memory(point)
        parts = {
            family: spec.checked(point.scope, point.layout) for family, spec in point.specs.items()
        }
        study_rule = point.specs["penalty"] if penalty_given else None
        methods = tuple(
            self._method(entry, study_rule, point, case) for entry in self._lists["estimator"]
        )
        measures = _STANDARD | self._with_companions(self._measurements("measure", point, case))
        diagnostics = self._measurements("diagnostic", point, case)
        needs = {need for one in measures.values() if one for need in one.requirements()}
        process = parts["data"].process(point, self._seed, needs)
        self._refuse_unmet_needs(point, process, methods, diagnostics)
        self._note_sources(parts, process)
        if isinstance(parts["data"], LinearData):  # The default has no column of its own.
            del parts["data"]
        settings = _settings(point, case, parts, process)
        return Scenario(
            id=settings["scenario"],
            settings=settings if penalty_given else _with_default_rules(settings, methods),
            process=process,
            data_code=tuple(part for part in parts.values() if isinstance(part, Plugin)),
            intercept=point.value("intercept"),
            standardize=point.value("standardize"),
            methods=methods,
            measures=measures,
            diagnostics=diagnostics,
        )

    def _method(
        self, entry: Entry, study_rule: Spec | None, point: Point, case: str | None
    ) -> Method:
        rule = self._rule(entry, study_rule)
        if entry.applies_to(case):
            return entry.method(rule, point.scope, point.layout)
        return entry.idle_method(rule, point.scope)

    def _rule(self, entry: Entry, study_rule: Spec | None) -> Spec:
        if (entry.label, study_rule) not in self._rules:
            self._rules[entry.label, study_rule] = entry.rule(study_rule)
        return self._rules[entry.label, study_rule]

    def _measurements(self, family: str, point: Point, case: str | None) -> dict[str, Any]:
        """By label, with None for those that this case does not take."""
        built: dict[str, Any] = {}
        for entry in self._lists[family]:
            is_taken = entry.applies_to(case)
            built[entry.label] = entry.spec.checked(point.scope, point.layout) if is_taken else None
            # Only the user's other code could return what the function still lacks.
            suppliers = [point.specs["data"], *(one.spec for one in self._lists["estimator"])]
            if isinstance(built[entry.label], Plugin) and all(spec.builtin for spec in suppliers):
                with entry.spec.kind.blamed():
                    built[entry.label].refuse_open_parameters()
        return built

    def _with_companions(self, measures: dict[str, Any]) -> dict[str, Any]:
        """Each measure, and then the further columns that it stores."""
        columns = {}
        for entry in self._lists["measure"]:
            columns[entry.label] = measure = measures[entry.label]
            for which in entry.companions():
                label = companion(entry.label, which)
                if label in measures:
                    entry.spec.kind.fail(f"this stores a column '{label}', which is a label too")
                columns[label] = measure and Companion.model_construct(measure=measure, which=which)
        return columns

    def _refuse_unmet_needs(
        self,
        point: Point,
        process: Process,
        methods: tuple[Method, ...],
        diagnostics: dict[str, Any],
    ) -> None:
        """An estimator must be able to run. A measure is left empty instead."""
        for entry, method in zip(self._lists["estimator"], methods, strict=True):
            for need in method.estimator.needs(method.penalty):
                if method.is_run and need not in process.offers:
                    entry.spec.kind.fail(
                        f"{method.label} needs {in_words(need)}, which the data do not give"
                    )
            if method.is_run:
                with entry.spec.kind.blamed():
                    intercept = point.value("intercept")
                    method.estimator.check_design(process.row_law, point.layout, intercept)
        if "design" in point.specs and "covariance" not in process.offers:
            for entry in self._lists["diagnostic"]:
                if diagnostics[entry.label] and "covariance" in diagnostics[entry.label].needs:
                    entry.spec.kind.fail(point.component("design").missing_covariance)

    def _note_sources(self, parts: dict[str, Any], process: Process) -> None:
        for part in parts.values():
            if digests := part.digests():
                self.data_files[getattr(part, "path", part.name)] = digests
        self.data_files |= process.digests
        self.notes |= dict.fromkeys(process.notes)


def _check_memory(point: Point) -> None:
    n, p, _ = point.layout
    if (needed := working_bytes(n, p)) > limits.TASK_BYTES:
        point.values.get("p", point.origin).fail(
            f"n = {n:,} and p = {p:,} need about {needed / 2**30:,.0f} GB of memory per "
            f"worker; the limit is {limits.TASK_BYTES // 2**30} GB"
        )


def _settings(
    point: Point, case: str | None, parts: dict[str, Any], process: Process
) -> dict[str, Any]:
    """A scenario's row of scenarios.csv. Its id depends on nothing but what the config says."""
    wanted = ["n", "p", "C", *point.own_names]
    if "snr" in point.values:
        wanted.append("snr")
    elif "sigma" in point.values or "data" not in parts:  # Other data have a level of their own.
        wanted.append("sigma")
    numbers = {name: point.value(name) for name in wanted if point.uses(name)}
    switches = {name: point.value(name) for name in SWITCHES}
    identity = {name: float(value) + 0.0 for name, value in numbers.items()} | switches
    identity |= {"case": case} | {family: part.identity for family, part in parts.items()}
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
    settings = {"scenario": f"s{digest[:11]}", "case": case, "n": numbers["n"], "p": numbers["p"]}
    settings |= {family: part.name for family, part in parts.items()} | numbers
    if point.uses("sigma"):
        settings["sigma"] = process.sigma
    settings |= switches
    for family, part in parts.items():
        settings |= columns_for(family, part)
    return settings


def columns_for(family: str, component: Component) -> dict[str, Any]:
    """Its name and options, as scenarios.csv has them."""
    options = {f"{family}_{key}": _cell(value) for key, value in component.options().items()}
    return {family: component.name} | options


def _with_default_rules(columns: dict[str, Any], methods: tuple[Method, ...]) -> dict[str, Any]:
    """Where a config names no penalty, the columns name the rules that its estimators use."""
    rules = {one.penalty.name: one.penalty for one in methods if one.estimator.uses_penalty}
    if set(rules) <= {columns["penalty"]}:
        return columns
    if columns["penalty"] not in rules:
        columns = {name: cell for name, cell in columns.items() if not name.startswith("penalty_")}
    for rule in rules.values():
        columns |= {
            name: cell for name, cell in columns_for("penalty", rule).items() if name not in columns
        }
    return columns | {"penalty": ", ".join(sorted(rules))}


def _cell(value: Any) -> Any:
    """An option as one cell of a table."""
    value = plain(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
