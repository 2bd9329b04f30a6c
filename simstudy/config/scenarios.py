"""A scenario: one point of the grid, fully validated."""

import hashlib
import json
import math
from dataclasses import dataclass
from typing import Any

from simstudy.arrays import Floats
from simstudy.config.grid import Point
from simstudy.config.labelled_lists import Entry, Method
from simstudy.config.nodes import Node
from simstudy.config.result_columns import STANDARD_MEASURES
from simstudy.config.specs import Spec
from simstudy.core import limits
from simstudy.core.component import Component, Layout
from simstudy.core.errors import describe
from simstudy.core.memo import Memo
from simstudy.core.streams import streams_for
from simstudy.data.process import Process
from simstudy.measures.base import Diagnostic, Measure
from simstudy.usercode.plugin import Plugin, plain

_STANDARD = {name: kind.model_construct() for name, kind in STANDARD_MEASURES.items()}


@dataclass(frozen=True)
class Scenario:
    id: str
    settings: dict[str, Any]  # Its row of scenarios.csv
    process: Process
    intercept: bool
    standardize: bool
    methods: tuple[Method, ...]
    measures: dict[str, Measure | None]  # None where this scenario's case does not take it
    diagnostics: dict[str, Diagnostic | None]

    @property
    def revisions(self) -> list[int]:
        """For each estimator, the revision in which the numbers in its rows last changed."""
        found = []
        for _, estimator, penalty in self.methods:
            has_intercept = self.intercept or isinstance(estimator, Plugin)
            measures = filter(None, self.measures.values())
            of_measures = [measure.revision(self.process, has_intercept) for measure in measures]
            found.append(max([estimator.revision(penalty, self.standardize), *of_measures]))
        return found

    @property
    def group(self) -> tuple[Any, ...]:
        """Scenarios of one group share X."""
        return (*self.process.layout[:2], self.process.design.key)

    @property
    def batch(self) -> tuple[Any, ...]:
        """Scenarios of one group and batch differ only in y, so they are fitted together."""
        methods = [(method.estimator.key, method.penalty.key) for method in self.methods]
        others = [
            item and item.key for item in (*self.measures.values(), *self.diagnostics.values())
        ]
        # A user's noise may fail, which must not fail the scenarios that do not use it.
        noise = self.process.noise.key if isinstance(self.process.noise, Plugin) else None
        return (self.intercept, self.standardize, noise, *methods, *others)


def working_bytes(n: int, p: int) -> int:
    """Roughly the memory that one data set needs: copies of X, Gram rows, and vectors."""
    return 8 * (3 * n * p + 2 * min(n, p) * p + 100 * (n + p))


class ScenarioBuilder:
    def __init__(self, seed: int, lists: dict[str, list[Entry]]) -> None:
        self._seed, self._lists = seed, lists
        self._directions: dict[tuple[str, Layout], Floats] = {}
        self._rules: dict[tuple[str, Spec | None], Spec] = {}
        self._known, self._stored_bytes = Memo(), 0
        self._seen: set[str] = set()
        self.data_files: dict[str, dict[str, str]] = {}
        self.notes: dict[str, None] = {}

    def build(self, point: Point, case: str | None, penalty_given: bool) -> Scenario:
        scope, layout = point.scope, self._layout(point)
        parts = {family: spec.checked(scope, layout) for family, spec in point.specs.items()}
        process = self._process(point, parts)
        numbers = {name: point.value(name) for name in ("n", "p", "C", *point.own_names)}
        level = "snr" if "snr" in point.values else "sigma"
        numbers[level] = point.value(level)
        switches = {name: point.value(name) for name in ("intercept", "standardize")}
        identity = {name: float(value) + 0.0 for name, value in numbers.items()} | switches
        identity |= {"case": case} | {family: part.identity for family, part in parts.items()}
        digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()

        columns: dict[str, Any] = {
            "scenario": f"s{digest[:11]}",
            "case": case,
            "n": layout.n,
            "p": layout.p,
        }
        columns |= {family: part.name for family, part in parts.items()}
        columns |= numbers | {"sigma": process.sigma} | switches
        for family, part in parts.items():
            columns |= columns_for(family, part)
            if part.key not in self._seen and (digests := part.digests()):
                self.data_files[getattr(part, "path", part.name)] = digests
            self._seen.add(part.key)
        self.notes |= dict.fromkeys(process.design.notes())
        study_rule = point.specs["penalty"] if penalty_given else None
        methods = tuple(
            entry.method(self._rule(entry, study_rule), scope, layout)
            for entry in self._lists["estimator"]
        )
        if not penalty_given:
            columns = _with_default_rules(columns, methods)
        measures = _STANDARD | self._measures("measure", point, case, process)
        if any(measure and "means" in measure.needs for measure in measures.values()):
            process = process._replace(means=self._means(point, process))
        return Scenario(
            f"s{digest[:11]}",
            columns,
            process,
            switches["intercept"],
            switches["standardize"],
            methods,
            measures,
            self._measures("diagnostic", point, case, process),
        )

    def _layout(self, point: Point) -> Layout:
        n, p, _ = point.layout
        if (needed := working_bytes(n, p)) > limits.TASK_BYTES:
            point.values.get("p", point.origin).fail(
                f"n = {n:,} and p = {p:,} need about {needed / 2**30:,.0f} GB of memory per "
                f"worker; the limit is {limits.TASK_BYTES // 2**30} GB"
            )
        return point.layout

    def _means(self, point: Point, process: Process) -> Floats:
        design, layout, node = process.design, process.layout, point.specs["design"].kind
        return self._known.shared(
            (design.key, layout), lambda: _guarded(node, design.means, layout)
        )

    def _rule(self, entry: Entry, study_rule: Spec | None) -> Spec:
        if (entry.label, study_rule) not in self._rules:
            self._rules[entry.label, study_rule] = entry.rule(study_rule)
        return self._rules[entry.label, study_rule]

    def _process(self, point: Point, parts: dict[str, Any]) -> Process:
        layout, model, node = point.layout, parts["model"], point.specs["model"].kind
        if (model.key, layout) not in self._directions:
            self._stored_bytes += 8 * layout.p
            if self._stored_bytes > limits.TASK_BYTES // 8:
                node.fail("the true coefficients of all the scenarios need more than 1 GB")
            stream = streams_for(self._seed).stream("model", layout.p, model.key)
            self._directions[model.key, layout] = _guarded(node, model.coefficients, layout, stream)
        direction = self._directions[model.key, layout]
        process = Process(layout, parts["design"], direction, point.value("C"), parts["noise"], 1)
        if "snr" not in point.values:
            return process._replace(sigma=point.value("sigma"))
        node, theta = point.values["snr"], process.theta
        signal = _guarded(node, process.design.covariance_times, theta[None])[0] @ theta
        if not signal > 0:
            node.fail("the signal is zero here, so no noise level gives this ratio; use `sigma`")
        return process._replace(sigma=math.sqrt(signal / point.value("snr")) / process.noise_sd)

    def _measures(
        self, family: str, point: Point, case: str | None, process: Process
    ) -> dict[str, Any]:
        built: dict[str, Any] = {}
        for entry in self._lists[family]:
            label, spec = entry.label, entry.spec
            if entry.cases and case not in entry.case_labels():
                built[label] = None
                continue
            built[label] = spec.checked(point.scope, point.layout)
            if "covariance" in built[label].needs and point.specs["design"].builtin is None:
                _guarded(spec.kind, process.design.covariance_times, process.theta[None])
        return built


def _guarded(node: Node, function: Any, *arguments: Any) -> Any:
    """Call what may be the user's code, and report its failure at the config's line."""
    try:
        return function(*arguments)
    except Exception as error:
        node.fail(describe(error))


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
