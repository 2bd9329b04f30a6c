"""Drawing and fitting one stored data set again."""

import traceback
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from simstudy.analysis.stored_config import (
    config_as_run,
    config_folder,
    files_named,
    unnamed_objects,
)
from simstudy.arrays import Floats
from simstudy.config.scenarios import Scenario
from simstudy.config.study import Study, load_study
from simstudy.core import names
from simstudy.core.errors import InputError, SimstudyError, describe
from simstudy.core.streams import streams_for
from simstudy.core.threads import one_thread
from simstudy.kernels import NUMERICS_REVISION
from simstudy.runner.task import Task, Work, compute
from simstudy.store.files import replacing
from simstudy.store.manifest import Manifest
from simstudy.store.rows import Rows
from simstudy.usercode.supervision import Beacon

# Something that any data allow stands in for the estimators, whose code is then not loaded.
_NO_FITS = {"estimators": [], "measures": [], "diagnostics": ["score_bound"]}


class DataSet(NamedTuple):
    X: Floats  # As drawn, unscaled
    y: Floats
    f: Floats | None  # None if a user's generator does not give it
    theta: Floats | None

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {
            name: one for name, one in self._asdict().items() if one is not None
        }
        with replacing(path) as file:
            np.savez(file, **arrays)


def stored_study(manifest: Manifest, results: Path, fits: bool) -> Study:
    """Rebuilt from the stored config. Without `fits`, no estimator's code is loaded."""
    if manifest.numerics != NUMERICS_REVISION:
        raise InputError(
            f"these results are from another revision of the numerics ({manifest.numerics})"
        )
    config = config_as_run(manifest)
    config.update(figures=[], claims=[], **({} if fits else _NO_FITS))
    try:
        study = load_study(config, folder=config_folder(manifest, results))
    except InputError as error:
        raise InputError(f"{error}{_advice(manifest)}") from None
    for name, digests in study.definitions["data"].items():
        if not _hashes_match(manifest.definitions["data"].get(name), digests):
            raise InputError(
                f"{name} has changed since the study ran, so its data cannot be redrawn"
            )
    return study


def _advice(manifest: Manifest) -> str:
    """For a stored config that does not load."""
    if objects := unnamed_objects(manifest):
        return (
            f"\nA results folder cannot hold {names.listing(objects)}. Call `replay` or `data` "
            "from Python, on what `simstudy.run` returns for this study."
        )
    if files := files_named(manifest):
        return f"\nIf the study has moved, run this in the folder that has {names.listing(files)}."
    return ""


def changes_since(manifest: Manifest, study: Study, scenario: Scenario) -> list[str]:
    """Why a replay may not give the stored rows."""
    changes = []
    for kind in ("estimators", "measures", "diagnostics"):
        for label, definition in study.definitions[kind].items():
            stored = manifest.definitions[kind].get(label, {}).get("code")
            if "code" in definition and not _hashes_match(stored, definition["code"]):
                changes.append(f"The code of '{label}' has changed since the study ran")
    for method, revision in zip(scenario.methods, scenario.revisions(), strict=True):
        if revision > manifest.revisions.get(method.label, 0):
            changes.append(f"This version of simstudy gives other numbers for '{method.label}'")
    return [f"{change}, so this is not the fit that is stored." for change in changes]


def _hashes_match(stored: dict[str, str] | None, present: dict[str, str]) -> bool:
    """Format 1 hashed fewer files, so the present ones may be more."""
    return stored is not None and stored.items() <= present.items()


def find_scenario(scenarios: tuple[Scenario, ...], name: str, replication: int) -> Scenario:
    if replication < 0:
        raise InputError(f"replications count from 0, so there is no replication {replication}")
    known = {scenario.id: scenario for scenario in scenarios}
    return known[names.choose("scenario", name, known)]


def redraw(scenario: Scenario, seed: int, replication: int) -> DataSet:
    streams, process = streams_for(seed, replication), scenario.process
    with one_thread():
        sample = process.population([process]).sample(process.draw_shared(streams), streams)
    f = sample.F[0] if "f" in sample.offers else None
    theta = sample.thetas[0] if "theta" in sample.offers else None
    return DataSet(sample.Xt.T.copy(), sample.Y[0], f, theta)


def refit(scenario: Scenario, seed: int, replication: int) -> dict[str, Rows]:
    """The rows of one data set, with whole tracebacks as their errors."""
    counts = {"replications": len(scenario.methods), "diagnostics": int(bool(scenario.diagnostics))}
    missing = {table: np.ones((1, count), bool) for table, count in counts.items() if count}
    with one_thread():
        records, _ = compute(
            Task(Work(seed, (scenario,), missing), [replication], 0), Beacon(), _in_full
        )
    return records.tables()


def _in_full(error: Exception) -> str:
    if isinstance(error, SimstudyError):
        return describe(error)
    return "".join(traceback.format_exception(error)).rstrip()
