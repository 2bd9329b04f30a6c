"""The manifest of a study, and what it becomes in a folder that already has rows."""

import hashlib
import platform
import shlex
from collections.abc import Sequence
from functools import cache, partial
from importlib.metadata import version
from typing import Any

import numpy as np

from simstudy.arrays import Floats, Ints
from simstudy.config.result_columns import STANDARD_MEASURES
from simstudy.config.scenarios import Scenario, columns_for, nominal_levels
from simstudy.config.study import Study
from simstudy.core.errors import InputError
from simstudy.core.memo import Memo
from simstudy.kernels import NUMERICS_REVISION
from simstudy.runner.plan import Shard, revisions_of
from simstudy.runner.records import columns_of
from simstudy.store import compatibility
from simstudy.store.folder import KEYS, TABLES, Folder
from simstudy.store.manifest import Manifest
from simstudy.store.reading import Cells, own_parts
from simstudy.store.stamps import measures_lacking
from simstudy.version import __version__


def directions_of(study: Study) -> tuple[list[str], dict[str, Floats]]:
    """A name for each scenario's coefficients at C = 1, and the coefficients by name."""
    arrays = {id(one.process.direction): one.process.direction for one in study.scenarios}
    named = {
        key: "d" + hashlib.sha256(array.tobytes()).hexdigest()[:16] for key, array in arrays.items()
    }
    used = [named[id(one.process.direction)] for one in study.scenarios]
    return used, {named[key]: array for key, array in arrays.items()}


def manifest_of(study: Study, shard: Shard) -> Manifest:
    libraries = {name: version(name) for name in ("numpy", "numba", "scipy", "pyarrow")}
    manifest = Manifest(
        name=study.name,
        title=study.title,
        seed=study.seed,
        replications=study.replications,
        numerics=NUMERICS_REVISION,
        versions={"simstudy": __version__, "python": platform.python_version(), **libraries},
        config=study.config,
        config_folder=str(study.folder),
        scenarios=[scenario.settings for scenario in study.scenarios],
        truth=[
            {"direction": name, "C": scenario.process.C, "sigma": scenario.process.noise_sd}
            for name, scenario in zip(directions_of(study)[0], study.scenarios, strict=True)
        ],
        axes=list(study.axes),
        estimators=list(study.definitions["estimators"]),
        diagnostics=list(study.definitions["diagnostics"]),
        figures=[figure.model_dump(mode="json", exclude_unset=True) for figure in study.figures],
        claims=[claim.model_dump(mode="json", exclude_unset=True) for claim in study.claims],
        definitions=study.definitions,
        tables={},
        shards=[str(shard)] if shard.of > 1 else [],
        revisions=revisions_of(study.scenarios),
        rules=_rules_of(study),
        objects=study.objects,
        nominal=nominal_levels(study.scenarios),
        column_types={name: kind.value_type for name, kind in STANDARD_MEASURES.items()},
    )
    manifest.tables.update(
        {name: columns_of(study.scenarios[0], name) for name in manifest.current_tables}
    )
    return manifest


def _rules_of(study: Study) -> dict[str, dict[str, Any]]:
    """For each estimator, the `penalty` columns in which its rule departs from the scenarios'."""
    settings = {
        name for one in study.scenarios for name in one.settings if name.startswith("penalty")
    }
    known, rules = Memo(), {}
    for index, method in enumerate(study.scenarios[0].methods):
        if not method.estimator.uses_penalty:
            continue
        penalties = [scenario.methods[index].penalty for scenario in study.scenarios]
        ran = [known.shared(one.key, partial(columns_for, "penalty", one)) for one in penalties]
        own = {}
        for name in sorted(settings):
            values = [columns.get(name) for columns in ran]
            if values != [scenario.settings.get(name) for scenario in study.scenarios]:
                own[name] = values[0] if values.count(values[0]) == len(values) else None
        if own:
            rules[method.label] = own
    return rules


def redoable(manifest: Manifest) -> list[str]:
    """The labels of estimators and measures, and `diagnostics` for that whole table."""
    labels = [*manifest.estimators, *manifest.definitions["measures"]]
    return [*labels, "diagnostics"] if manifest.diagnostics else labels


def reconciled(
    folder: Folder, study: Study, new: Manifest, redo: Sequence[str], alone: bool
) -> Manifest:
    """The folder's manifest once this run has begun. Refuses a run that would mix definitions."""
    has_rows = any(folder.parts(table) for table in TABLES)
    if not folder.manifest_file.exists():
        if has_rows:
            raise InputError(
                f"{folder.path} has rows but no study.json to say how they were made; use --fresh"
            )
        return new
    old = folder.manifest()
    if alone and not has_rows:
        return new
    if alone and (redo or any(compatibility.conflicts(old, new))):
        used = compatibility.labels_in_use(folder) - {*redo, *(f"measure {one}" for one in redo)}
        if "diagnostics" in redo:
            used.discard("table diagnostics")
        old = compatibility.without_unused(old, used)
    found = list(compatibility.conflicts(old, new))
    combined = compatibility.combined(old, new)
    settled = {*redo, *(conflict.redo for conflict in found)}
    outdated = [
        label
        for label in _outdated(folder, study.scenarios, combined, redo)
        if label not in settled
    ]
    if found or outdated:
        raise InputError(_refusal(folder, found, outdated))
    return combined


def _outdated(
    folder: Folder, scenarios: Sequence[Scenario], manifest: Manifest, ignored: Sequence[str]
) -> list[str]:
    """The estimators with stored rows from before their numbers last changed."""
    if not manifest.revisions:
        return []
    cells, labels = Cells(manifest, "replications"), manifest.estimators

    @cache
    def needed(unmeasured: tuple[str, ...]) -> Ints:
        """For each cell."""
        return np.ravel([scenario.revisions(unmeasured) for scenario in scenarios])

    is_outdated = np.zeros(len(labels), bool)
    for part in own_parts(folder, "replications", KEYS, ignored=ignored):
        made = np.array(
            [part.stamp.revisions.get(label, 0) if part.stamp else 0 for label in labels]
        )
        cell = cells.of(part.rows)
        label = cell[cell >= 0] % len(labels)
        due = needed(tuple(measures_lacking(part.stamp, manifest)))[cell[cell >= 0]]
        is_outdated[label[due > made[label]]] = True
    return [label for label, outdated in zip(labels, is_outdated, strict=True) if outdated]


def _refusal(folder: Folder, found: list[compatibility.Conflict], outdated: list[str]) -> str:
    lines = [f"{folder.path} holds rows made under other definitions:"]
    lines += [f"  {conflict.difference}" for conflict in found]
    lines += [
        f"  estimator '{label}': this version of simstudy gives other numbers (see its changelog)"
        for label in outdated
    ]
    if not all(conflict.redo for conflict in found):
        ways = "--fresh to start again, or another `name` to keep both"
        return "\n".join([*lines, f"Use {ways} (--redo LABEL replaces one estimator only)."])
    labels = [*(str(conflict.redo) for conflict in found), *outdated]
    redo = " ".join(f"--redo {shlex.quote(label)}" for label in labels)
    return "\n".join(
        [*lines, f"Use {redo} to replace just those rows, or another `name` to keep both."]
    )
