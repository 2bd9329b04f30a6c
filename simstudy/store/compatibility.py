"""Keeping rows that were made under different definitions apart."""

import copy
import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from simstudy.core.result_names import possible_companions
from simstudy.store.folder import TABLES, Folder
from simstudy.store.manifest import LEVEL_OF_FORMAT_1, Manifest


class Conflict(NamedTuple):
    difference: str
    redo: str | None = None  # What `--redo` would have to name to settle it


def labels_in_use(folder: Folder) -> set[str]:
    """The estimators that have rows, and likewise "table NAME" and "measure NAME"."""
    used = {f"table {table}" for table in TABLES if folder.parts(table)}
    used |= {f"measure {name}" for name in folder.columns("replications")}
    for part in folder.read("replications", ["estimator"]):
        used.update(part.rows["estimator"].present())
    return used


def conflicts(old: Manifest, new: Manifest) -> Iterator[Conflict]:
    if old.seed != new.seed:
        yield Conflict(f"the seed was {old.seed} and is now {new.seed}")
    if old.numerics != new.numerics:
        yield Conflict(f"the numerics' revision was {old.numerics} and is now {new.numerics}")
    before = old.definitions | {"measures": old.late_measures | old.definitions["measures"]}
    after = json.loads(json.dumps(new.definitions))
    if old.first_format == 1:
        before = _with_stated_levels(_with_wider_hashes(before, after), after)
    for name in before["data"].keys() & after["data"].keys():
        if before["data"][name] != after["data"][name]:
            yield Conflict(f"the file or code of {name} has changed")
    for kind in ("estimators", "measures"):
        for label, definition in after[kind].items():
            if before[kind].get(label, definition) != definition:
                difference = _difference(before[kind][label], definition)
                yield Conflict(f"{kind[:-1]} '{label}': {difference}", label)
    both_have_diagnostics = "diagnostics" in old.tables and "diagnostics" in new.tables
    if both_have_diagnostics and before["diagnostics"] != after["diagnostics"]:
        difference = _diagnostics_difference(before["diagnostics"], after["diagnostics"])
        yield Conflict(difference, "diagnostics")


def _with_wider_hashes(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    """Format 1 hashed fewer of a user's files. Its hashes must match; the others are adopted."""
    widened = copy.deepcopy(before)
    for name, digests in widened["data"].items():
        widened["data"][name] = after["data"].get(name, {}) | digests
    for kind in ("estimators", "measures", "diagnostics"):
        for label, definition in widened[kind].items():
            if "code" in definition:
                definition["code"] = after[kind].get(label, {}).get("code", {}) | definition["code"]
    return widened


def _with_stated_levels(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    """Format 1 left a measure's `level` out of its definition when that was the usual one."""
    measures = {}
    for label, definition in before["measures"].items():
        is_usual = after["measures"].get(label, {}).get("level") == LEVEL_OF_FORMAT_1
        is_of_intervals = definition["kind"] in ("coverage", "interval_length")
        stated = {"level": LEVEL_OF_FORMAT_1} if is_usual and is_of_intervals else {}
        measures[label] = stated | definition
    return before | {"measures": measures}


def _diagnostics_difference(before: dict[str, Any], after: dict[str, Any]) -> str:
    if before.keys() != after.keys():
        return f"the diagnostics were [{', '.join(before)}] and are now [{', '.join(after)}]"
    label = next(label for label in before if before[label] != after[label])
    return f"diagnostic '{label}': {_difference(before[label], after[label])}"


def _difference(before: dict[str, Any], after: dict[str, Any]) -> str:
    changed = [key for key in before | after if before.get(key) != after.get(key)]
    if changed == ["code"]:
        old, new = before.get("code", {}), after.get("code", {})
        files = [name for name in old | new if old.get(name) != new.get(name)]
        return f"its code has changed, or a value that it uses ({', '.join(files)})"

    def value(side: dict[str, Any], key: str) -> str:
        unset = "the study's" if key == "penalty" else "the default"
        return json.dumps(side[key]) if key in side else unset

    keys = [key for key in changed if key != "code"]
    return ", ".join(
        f"{key} was {value(before, key)} and is now {value(after, key)}" for key in keys
    )


def without_unused(manifest: Manifest, used: set[str]) -> Manifest:
    """Drop the definitions that no stored row was made under."""
    known = manifest.definitions["estimators"]
    estimators = {label: known[label] for label in known if label in used}
    tables = {name: columns for name, columns in manifest.tables.items() if f"table {name}" in used}
    measures, late = (
        {label: definition for label, definition in some.items() if f"measure {label}" in used}
        for some in (manifest.definitions["measures"], manifest.late_measures)
    )
    definitions = manifest.definitions | {"estimators": estimators, "measures": measures}
    return replace(manifest, definitions=definitions, tables=tables, late_measures=late)


def _combined_tables(old: Manifest, new: Manifest) -> dict[str, list[str]]:
    """The stored columns, but with the companions that the new run's measures have."""
    tables = new.tables | old.tables
    if "replications" in new.tables:
        companions = set(possible_companions(new.definitions["measures"]))
        asked, stored = new.tables["replications"], tables["replications"]
        kept = [name for name in stored if name in asked or name not in companions]
        added = [name for name in asked if name in companions and name not in stored]
        tables["replications"] = kept + added
    return tables


def combined(old: Manifest, new: Manifest) -> Manifest:
    """The new run's manifest, still answering for what earlier runs stored."""
    definitions = dict(new.definitions)
    for kind in ("estimators", "data"):
        definitions[kind] = old.definitions[kind] | new.definitions[kind]
    for kind, table in (("measures", "replications"), ("diagnostics", "diagnostics")):
        if table not in new.tables:
            definitions[kind] = old.definitions[kind]
    before, after = old.definitions["measures"], definitions["measures"]
    late = {*old.late_measures, *new.late_measures, *(before.keys() ^ after.keys())}
    measures = old.late_measures | new.late_measures | before | after
    current = set(new.ids)
    earlier = {row["scenario"]: row for row in old.earlier + new.earlier + old.scenarios}
    return replace(
        new,
        definitions=definitions,
        tables=_combined_tables(old, new),
        earlier=[row for name, row in earlier.items() if name not in current],
        shards=sorted({*old.shards, *new.shards}),
        late_measures={label: measures[label] for label in sorted(late)},
        first_format=min(old.first_format, new.first_format),
    )
