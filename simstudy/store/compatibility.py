"""Keeping rows that were made under different definitions apart."""

import copy
import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from simstudy.store.folder import TABLES, Folder
from simstudy.store.manifest import Manifest


class Conflict(NamedTuple):
    difference: str
    redo: str | None = None  # What `--redo` would have to name to settle it


def labels_in_use(folder: Folder) -> set[str]:
    """The estimators that have rows, and the name of each table that has any."""
    used = {f"table {table}" for table in TABLES if folder.parts(table)}
    for part in folder.read("replications", ["estimator"]):
        used.update(part.rows["estimator"].present())
    return used


def conflicts(old: Manifest, new: Manifest) -> Iterator[Conflict]:
    if old.seed != new.seed:
        yield Conflict(f"the seed was {old.seed} and is now {new.seed}")
    if old.numerics != new.numerics:
        yield Conflict(f"the numerics' revision was {old.numerics} and is now {new.numerics}")
    before, after = old.definitions, json.loads(json.dumps(new.definitions))
    if old.first_format == 1:
        before = _with_wider_hashes(before, after)
    for name in before["data"].keys() & after["data"].keys():
        if before["data"][name] != after["data"][name]:
            yield Conflict(f"the file or code of {name} has changed")
    for label, definition in after["estimators"].items():
        if before["estimators"].get(label, definition) != definition:
            difference = _difference(before["estimators"][label], definition)
            yield Conflict(f"estimator '{label}': {difference}", label)
    for kind, table in (("measures", "replications"), ("diagnostics", "diagnostics")):
        if table in old.tables and table in new.tables and before[kind] != after[kind]:
            redo = "diagnostics" if kind == "diagnostics" else None
            yield Conflict(_list_difference(kind, before[kind], after[kind]), redo)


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


def _list_difference(kind: str, before: dict[str, Any], after: dict[str, Any]) -> str:
    if before.keys() != after.keys():
        return f"the {kind} were [{', '.join(before)}] and are now [{', '.join(after)}]"
    label = next(label for label in before if before[label] != after[label])
    return f"{kind[:-1]} '{label}': {_difference(before[label], after[label])}"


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
    definitions = manifest.definitions | {"estimators": estimators}
    return replace(manifest, definitions=definitions, tables=tables)


def combined(old: Manifest, new: Manifest) -> Manifest:
    """The new run's manifest, still answering for what earlier runs stored."""
    definitions = dict(new.definitions)
    for kind in ("estimators", "data"):
        definitions[kind] = old.definitions[kind] | new.definitions[kind]
    for kind, table in (("measures", "replications"), ("diagnostics", "diagnostics")):
        if table not in new.tables:
            definitions[kind] = old.definitions[kind]
    current = set(new.ids)
    earlier = {row["scenario"]: row for row in old.earlier + new.earlier + old.scenarios}
    return replace(
        new,
        definitions=definitions,
        tables=new.tables | old.tables,
        earlier=[row for name, row in earlier.items() if name not in current],
        shards=sorted({*old.shards, *new.shards}),
        first_format=min(old.first_format, new.first_format),
    )
