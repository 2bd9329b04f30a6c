"""study.json: what a results folder holds, and under which definitions."""

import json
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from simstudy.core.errors import InputError
from simstudy.core.result_names import ValueType, possible_companions

FORMAT = 2
LEVEL_OF_FORMAT_1 = 0.95  # Of a measure whose definition states none


@dataclass(frozen=True)
class Manifest:
    """The lists describe the latest run. `definitions` and `earlier` cover everything stored."""

    name: str
    title: str
    seed: int
    replications: int
    numerics: int
    versions: dict[str, str]
    config: dict[str, Any]
    config_folder: str
    scenarios: list[dict[str, Any]]  # The rows of scenarios.csv
    truth: list[dict[str, Any]]  # For each scenario: its `direction` in truth.npz, `C` and `sigma`
    axes: list[str]
    estimators: list[str]
    diagnostics: list[str]
    figures: list[dict[str, Any]]
    claims: list[dict[str, Any]]
    definitions: dict[str, dict[str, Any]]  # Of estimators, measures, diagnostics and data
    tables: dict[str, list[str]]  # Each table's columns
    earlier: list[dict[str, Any]] = field(default_factory=list)  # Scenarios of earlier runs
    shards: list[str] = field(default_factory=list)
    revisions: dict[str, int] = field(default_factory=dict)  # Of the estimators that have any
    rules: dict[str, dict[str, Any]] = field(default_factory=dict)  # See `settings_of`.
    column_types: dict[str, ValueType] = field(default_factory=dict)  # The others are floats.
    # The definitions of the measures that were added or left out after some rows were made
    late_measures: dict[str, dict[str, Any]] = field(default_factory=dict)
    # What was passed from Python, and whether its module and name find it again. None in format 1.
    objects: dict[str, bool] | None = None
    nominal: dict[str, dict[str, Any]] = field(default_factory=dict)  # See `nominal_level`.
    first_format: int = FORMAT  # Of the oldest part that the folder may hold
    format: int = FORMAT  # Of the study.json that this was read from

    @cached_property
    def ids(self) -> list[str]:
        return [row["scenario"] for row in self.scenarios]

    @cached_property
    def settings(self) -> list[str]:
        """The columns of scenarios.csv."""
        return list(dict.fromkeys(name for row in self.scenarios + self.earlier for name in row))

    def settings_columns(self, rows: list[dict[str, Any]]) -> list[list[Any]]:
        """Each setting's name, and then its value in each of these scenarios."""
        return [[name, *(row.get(name) for row in rows)] for name in self.settings]

    def runs(self, estimator: str, scenario: str) -> bool:
        """False where the estimator's `cases` leave the scenario out."""
        cases = self.definitions["estimators"].get(estimator, {}).get("cases")
        case = self._cases[scenario]
        # In format 1, `cases` could be an option of the user's function.
        return not isinstance(cases, list) or case is None or case in cases

    @cached_property
    def _cases(self) -> dict[str, str | None]:
        return {row["scenario"]: row["case"] for row in self.scenarios}

    def settings_of(self, scenario: int, estimator: str) -> dict[str, Any]:
        """A scenario's settings, with the penalty rule that this estimator ran under.

        A column that tells the scenarios apart stays as it is.
        """
        rule = self.rules.get(estimator, {})
        own = {name: value for name, value in rule.items() if name in self._constant_settings}
        return self.scenarios[scenario] | own if own else self.scenarios[scenario]

    @cached_property
    def _constant_settings(self) -> set[str]:
        first, rows = self.scenarios[0], self.scenarios
        return {name for name in first if all(row.get(name) == first[name] for row in rows)}

    @property
    def hidden_columns(self) -> list[str]:
        """The measures that are stored, but that the latest run did not ask for."""
        hidden = [
            label for label in self.late_measures if label not in self.definitions["measures"]
        ]
        return hidden + possible_companions(hidden)

    def with_companions(self, measures: list[str]) -> list[str]:
        """These measures, and the further columns that they store."""
        stored = self.tables.get("replications", ())
        return measures + [name for name in possible_companions(measures) if name in stored]

    def nominal_level(self, measure: str, estimator: str, scenario: str) -> float | None:
        """What the measure's mean should be, or at most be, if the estimator promises anything."""
        level = self.nominal.get(measure, {}).get(estimator)
        return level[self.ids.index(scenario)] if isinstance(level, list) else level

    @property
    def current_tables(self) -> list[str]:
        paths = any(figure.get("kind") == "paths" for figure in self.figures)
        asked = {"replications": self.estimators, "diagnostics": self.diagnostics, "paths": paths}
        return [table for table, wanted in asked.items() if wanted]

    def labels(self, table: str) -> list[str]:
        """The estimators that a table has a row for; the other tables have one nameless row."""
        return self.estimators if table == "replications" else [""]

    def wanted(self, table: str) -> int:
        """How many replications a table should have. Figures show the first data set's path."""
        return 1 if table == "paths" else self.replications

    def to_json(self) -> str:
        entries = {"format": FORMAT} | asdict(replace(self, format=FORMAT))
        lines = [f" {json.dumps(key)}: {_compact(value)}" for key, value in entries.items()]
        return "{\n" + ",\n".join(lines) + "\n}\n"

    @staticmethod
    def from_json(content: bytes, source: str) -> "Manifest":
        try:
            entries = json.loads(content)
            if entries["format"] > FORMAT:
                raise InputError(
                    f"{source} has format {entries['format']}, written by a newer simstudy; this "
                    f"one reads up to format {FORMAT}. Upgrade simstudy to open it."
                )
            if entries["format"] == 1:
                entries = _from_format_1(entries)
            entries = {"objects": None, "nominal": {}} | entries
            return Manifest(**{item.name: entries[item.name] for item in fields(Manifest)})
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(
                f"{source} is damaged ({type(error).__name__}: {error}); restore it, or run the "
                "study with --fresh"
            ) from None


def _from_format_1(entries: dict[str, Any]) -> dict[str, Any]:
    """It recorded no revisions, and an estimator's own rule only in its definition."""
    rules = {}
    for label, definition in entries["definitions"]["estimators"].items():
        if own := definition.get("penalty"):
            rules[label] = {f"penalty_{name}": own[name] for name in own if name != "kind"}
            if "kind" in own:
                options = [name for name in entries["scenarios"][0] if name.startswith("penalty_")]
                rules[label] = dict.fromkeys(options) | rules[label] | {"penalty": own["kind"]}
    types = dict.fromkeys(["selected", "true_positives", "false_positives"], "count")
    types["exact_support"] = "event"
    nominal = {
        label: dict.fromkeys(entries["estimators"], definition.get("level", LEVEL_OF_FORMAT_1))
        for label, definition in entries["definitions"]["measures"].items()
        if definition["kind"] == "coverage" and not isinstance(definition.get("level"), str)
    }
    return entries | {
        "nominal": nominal,
        "revisions": {},
        "rules": rules,
        "column_types": types,
        "late_measures": {},
        "objects": None,
        "first_format": 1,
    }


def _compact(value: Any) -> str:
    """A line for each record of a list, which keeps long studies readable and quick to write."""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return (
            "[\n  " + ",\n  ".join(json.dumps(item, ensure_ascii=False) for item in value) + "\n ]"
        )
    return json.dumps(value, ensure_ascii=False)
