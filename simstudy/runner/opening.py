"""Readying a results folder for a study, without mixing definitions."""

import hashlib
import platform
import shlex
from collections.abc import Sequence
from importlib.metadata import version

from simstudy.arrays import Floats
from simstudy.config.study import Study
from simstudy.core import names
from simstudy.core.errors import InputError
from simstudy.kernels import NUMERICS_REVISION
from simstudy.runner.plan import Shard
from simstudy.runner.records import columns_of
from simstudy.store import compatibility
from simstudy.store.folder import TABLES, Folder
from simstudy.store.manifest import Manifest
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
        scenarios=[scenario.columns for scenario in study.scenarios],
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
    )
    manifest.tables.update(
        {name: columns_of(study.scenarios[0], name) for name in manifest.current_tables}
    )
    return manifest


def redo_targets(manifest: Manifest, redo: Sequence[str]) -> list[str]:
    """Estimators' labels, and `diagnostics` for that whole table."""
    known = [*manifest.estimators, *["diagnostics"] * bool(manifest.diagnostics)]
    return [names.choose("label for --redo", label, known) for label in redo]


def reconciled(folder: Folder, new: Manifest, redo: Sequence[str], alone: bool) -> Manifest:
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
    if alone and any(compatibility.conflicts(old, new)):
        used = compatibility.labels_in_use(folder) - {*redo}
        if "diagnostics" in redo:
            used.discard("table diagnostics")
        old = compatibility.without_unused(old, used)
    if found := list(compatibility.conflicts(old, new)):
        raise InputError(_refusal(folder, found))
    return compatibility.combined(old, new)


def _refusal(folder: Folder, found: list[compatibility.Conflict]) -> str:
    lines = [f"{folder.path} holds rows made under other definitions:"]
    lines += [f"  {conflict.difference}" for conflict in found]
    ways = "--fresh to start again, or another `name` to keep both"
    if all(conflict.redo for conflict in found):
        redo = " ".join(f"--redo {shlex.quote(str(conflict.redo))}" for conflict in found)
        return "\n".join([*lines, f"Use {redo} to replace just those rows, {ways}."])
    return "\n".join([*lines, f"Use {ways} (--redo LABEL replaces one estimator only)."])


def delete_for_redo(folder: Folder, redo: Sequence[str]) -> None:
    if "diagnostics" in redo:
        folder.clear(["diagnostics"])
    if redo:
        gone = dict.fromkeys(redo, 0)
        folder.keep_only("replications", lambda rows: rows["estimator"].positions(gone) < 0)
