"""Loading a study: every check happens here, before any work."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from simstudy.config import axes
from simstudy.config.claims import Claim
from simstudy.config.figures import FigureSpec
from simstudy.config.grid import Grid
from simstudy.config.inheritance import ConfigSource, read_config
from simstudy.config.labelled_lists import Entry, read_entries, read_label
from simstudy.config.nodes import Node, from_python
from simstudy.config.points import Point
from simstudy.config.presentation import known_names, read_claims, read_figures
from simstudy.config.result_columns import STANDARD_MEASURES, is_reserved
from simstudy.config.scenarios import Scenario, ScenarioBuilder
from simstudy.config.settings import (
    SETTINGS,
    Settings,
    overridden,
)
from simstudy.core import limits, names
from simstudy.core.component import Options, Scope
from simstudy.core.durations import read_timeout
from simstudy.core.memo import Memo
from simstudy.core.result_names import POOLED
from simstudy.usercode.plugin import Plugin

DEFAULT_ESTIMATORS = ["lasso", "post_lasso", "post_fit_lasso", "post_t_lasso"]


class _Heading(Options):
    name: str
    title: str = ""
    replications: int = Field(1000, ge=1, le=limits.REPLICATIONS)
    seed: int = Field(0, ge=0)
    timeout: Any = None

    @field_validator("name")
    @classmethod
    def _is_file_name(cls, name: str) -> str:
        return names.check_file_name(name)

    @field_validator("timeout")
    @classmethod
    def _in_seconds(cls, timeout: Any) -> float | None:
        return read_timeout(timeout)


@dataclass(frozen=True)
class Study:
    name: str
    title: str
    replications: int
    seed: int
    timeout: float | None  # Seconds for one call of a user's code
    scenarios: tuple[Scenario, ...]
    axes: tuple[str, ...]
    figures: tuple[FigureSpec, ...]
    claims: tuple[Claim, ...]
    definitions: dict[str, dict[str, Any]]  # What stored rows depend on, beyond their scenario
    config: dict[str, Any]  # As written, with the overrides applied
    objects: dict[str, bool]  # See `Node.objects`.
    folder: Path  # Where its paths start
    notes: tuple[str, ...]

    @cached_property
    def plugins(self) -> list[Plugin]:
        """The user's code that workers will call."""
        parts: list[Any] = []
        for one in self.scenarios:
            parts += one.data_code
            parts += [method.estimator for method in one.methods]
            parts += [*one.measures.values(), *one.diagnostics.values()]
        return [part for part in parts if isinstance(part, Plugin)]

    @property
    def has_timeout(self) -> bool:
        return any(self.timeout or plugin.timeout for plugin in self.plugins)


def load_study(
    source: ConfigSource, overrides: Sequence[tuple[str, Node]] = (), folder: Path = Path()
) -> Study:
    """`folder` is where the paths in a dict start."""
    root, config, folder = read_config(source, folder)
    for key, value in overrides:
        config = overridden(config, key, value)
    strict = all(key in ("replications", "seed", "timeout") for key, _ in overrides)
    return _StudyReader(root, config, folder.absolute()).read(strict)


class _StudyReader:
    def __init__(self, root: Node, config: dict[str, Node], folder: Path) -> None:
        self.root, self.config, self.scope = root, config, Scope(folder, memo=Memo())
        self.penalty_given = "penalty" in config  # Anywhere, so that all cases follow one rule

    def read(self, strict: bool) -> Study:
        """Overrides may remove what figures and claims mention, so then they are not `strict`."""
        given = {key: node for key, node in self.config.items() if key in _Heading.model_fields}
        if "title" in given and given["title"].value is None:
            del given["title"]
        with self.root.blamed(given):
            heading = _Heading.build({key: node.unwrapped() for key, node in given.items()})
        grids = self._grids()
        first = next(iter(grids.values()))
        lists = self._lists(first, grids)
        self._check_size(sum(map(len, grids.values())), len(lists["estimator"]), heading)
        builder = ScenarioBuilder(heading.seed, lists)
        scenarios = self._scenarios(grids, builder)
        columns = list(dict.fromkeys(name for one in scenarios for name in one.settings))
        cases = [label for label in grids if label]
        known = known_names(lists, columns, cases) if strict else {}
        varied = ["case", *(axis for grid in grids.values() for axis in grid.axes())]
        return Study(
            **heading.model_dump(),
            scenarios=scenarios,
            axes=tuple(dict.fromkeys(varied)),
            figures=read_figures(self._node("figures"), heading.name, known),
            claims=read_claims(self._node("claims"), known),
            definitions=_definitions(lists, first, self.penalty_given)
            | {"data": builder.data_files},
            config=self.root.holding(self.config).as_json() | heading.model_dump(exclude_none=True),
            objects=self.root.holding(self.config).objects(),
            folder=self.scope.folder,
            notes=(*builder.notes, *_default_rule_notes(lists["estimator"], self.penalty_given)),
        )

    def _node(self, key: str) -> Node:
        return self.config.get(key, Node(None, self.root.where, key))

    def _grids(self) -> dict[str | None, Grid]:
        top = Settings.read(self.config, self.root.where)
        grids: dict[str | None, Grid] = {}
        for case in self._node("cases").items():
            entries = case.mapping(["label", *SETTINGS], "setting")
            if "label" not in entries:
                case.fail("each case needs a `label`")
            label = read_label(entries["label"])
            self.penalty_given |= "penalty" in entries
            if label in grids:
                entries["label"].fail(f"two cases have the label '{label}'")
            grids[label] = Grid(top.updated(entries), case, self.scope)
            axes.check_count(case, sum(map(len, grids.values())))
        return grids or {None: Grid(top, self.root, self.scope)}

    def _lists(self, grid: Grid, grids: dict[str | None, Grid]) -> dict[str, list[Entry]]:
        is_built_in = all(
            spec.builtin for one in grids.values() for spec in one.settings.components["data"]
        )
        # A user's generator need not give what the oracle has to know.
        defaults = [*DEFAULT_ESTIMATORS, "oracle"] if is_built_in else DEFAULT_ESTIMATORS
        self.config.setdefault("estimators", from_python(defaults, self.root.where, "estimators"))
        nodes = {name: self._node(f"{name}s") for name in ("estimator", "measure", "diagnostic")}
        extra = [node for node in nodes["measure"].items() if not _is_always_measured(node)]
        nodes["measure"] = nodes["measure"].holding(extra)
        lists = {name: read_entries(name, node, grid.lookup) for name, node in nodes.items()}
        if not lists["estimator"] and not lists["diagnostic"]:
            self._node("estimators").fail("with no estimators, the study needs `diagnostics`")
        taken = {name for one in grids.values() for name in (*one.settings.values, *SETTINGS)}
        cases = list(filter(None, grids))
        for entry in lists["measure"] + lists["diagnostic"]:
            if entry.label in taken or is_reserved(entry.label):
                entry.spec.kind.fail(f"the label '{entry.label}' names another column already")
            taken.add(entry.label)
        for entry in lists["estimator"] + lists["measure"] + lists["diagnostic"]:
            for case in entry.cases.items() if entry.cases else []:
                if read_label(case) not in cases:
                    case.fail(names.unknown("case", case.value, cases))
        return lists

    def _check_size(self, scenarios: int, estimators: int, heading: _Heading) -> None:
        axes.check_count(self.root, scenarios)
        cells = scenarios * max(estimators, 1)
        if cells > limits.CELLS:
            self.root.fail(
                f"scenarios times estimators is {cells:,}; the limit is {limits.CELLS:,}"
            )
        if (rows := cells * heading.replications) > limits.ROWS:
            self._node("replications").fail(f"that is {rows:,} fits; the limit is {limits.ROWS:,}")

    def _scenarios(
        self, grids: dict[str | None, Grid], builder: ScenarioBuilder
    ) -> tuple[Scenario, ...]:
        scenarios: dict[str, Scenario] = {}
        points: dict[str, Point] = {}
        for case, grid in grids.items():
            for point in grid.points():
                scenario = builder.build(point, case, self.penalty_given)
                if scenario.id in scenarios:
                    _repeated(points[scenario.id], point).fail("this value is in its list twice")
                scenarios[scenario.id], points[scenario.id] = scenario, point
        return tuple(scenarios.values())


def _is_always_measured(node: Node) -> bool:
    """Listing such a measure changes nothing."""
    entry = node.unwrapped()
    name = entry["kind"] if isinstance(entry, dict) and set(entry) == {"kind"} else entry
    return names.match(name, (*STANDARD_MEASURES, *POOLED)) is not None


def _default_rule_notes(entries: list[Entry], penalty_given: bool) -> list[str]:
    rules = {entry.label: entry.rule(None).kind.value for entry in entries if not entry.penalty}
    own = [f"{label} uses {rule}" for label, rule in rules.items() if rule != "simulated"]
    lead = "The config names no penalty, so each estimator has its default rule"
    return [f"{lead}: {names.listing(own)}."] if own and not penalty_given else []


def _repeated(first: Point, second: Point) -> Node:
    """The value in which two equal points of the grid were written apart."""
    for name, node in second.values.items():
        if node is not first.values[name]:
            return node
    return next(spec.kind for key, spec in second.specs.items() if spec is not first.specs[key])


def _definitions(
    lists: dict[str, list[Entry]], grid: Grid, penalty_given: bool
) -> dict[str, dict[str, Any]]:
    point = next(grid.points())
    rule = point.specs["penalty"] if penalty_given else None
    definitions = {
        f"{family}s": {
            entry.label: entry.spec.definition(point.scope) | _cases_of(entry)
            for entry in lists[family]
        }
        for family in ("measure", "diagnostic")
    }
    estimators = {
        entry.label: entry.definition(rule, point.scope) | _cases_of(entry)
        for entry in lists["estimator"]
    }
    return definitions | {"estimators": estimators}


def _cases_of(entry: Entry) -> dict[str, list[str]]:
    return {"cases": entry.case_labels()} if entry.cases else {}
