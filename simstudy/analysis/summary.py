"""Every measure's estimate and Monte Carlo standard error, for each scenario and estimator."""

import json
import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simstudy.analysis.moments import Moments
from simstudy.analysis.scanning import Window, pooled_values, table_windows
from simstudy.arrays import Floats, Ints
from simstudy.core.columns import STANDARD_MEASURES, UNDEFINED
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest
from simstudy.store.reading import CELL, Cells

_LISTED_FAILURES = 50


class Estimate(NamedTuple):
    scenario: str
    estimator: str  # Empty for a diagnostic
    measure: str
    estimate: float
    mcse: float
    replications: int
    failed: int  # Stored replications that gave no value


class Failure(NamedTuple):
    scenario: str
    replication: int
    estimator: str
    error: str


@dataclass
class Summary:
    estimates: list[Estimate]
    failures: list[Failure]  # The first few
    failed: int
    stored: int
    wanted: int
    astray: list[str]  # Scenarios whose sigma_hat / sigma is often outside [1/2, 2]


class _Tally:
    """The running totals of one table."""

    def __init__(self, manifest: Manifest, table: str, summary: Summary) -> None:
        self.manifest, self.summary, self.labels = manifest, summary, manifest.labels(table)
        count = Cells(manifest, table).count
        self.moments: dict[str, Moments] = defaultdict(lambda: Moments(count))
        self.rows, self.errors, self.astray = np.zeros((3, count), np.int64)
        self.sigmas = np.repeat([truth["sigma"] for truth in manifest.truth], len(self.labels))

    def add(self, window: Window) -> None:
        rows, error = window.rows, window.rows["error"]
        for measure in window.measures:
            self.moments[measure].add(window.matrix(measure))
        self.rows += self._by_cell(rows[CELL])
        self.errors += self._by_cell(rows[CELL][error.codes >= 0])
        if "sigma_hat" in rows:
            estimate, sigma = rows["sigma_hat"], self.sigmas[rows[CELL]]
            outside = (estimate < sigma / 2) | ((estimate > 2 * sigma) & (sigma > 0))
            self.astray += self._by_cell(rows[CELL][outside])
        is_failure = np.array([not text.startswith(UNDEFINED) for text in error.names] + [False])
        failed = is_failure[error.codes].nonzero()[0]
        self.summary.failed += len(failed)
        failed = failed[np.argsort(window.places[failed])]
        for row in failed[: _LISTED_FAILURES - len(self.summary.failures)]:
            scenario, label = self._names(rows[CELL][row])
            replication, text = int(rows["replication"][row]), error.names[error.codes[row]]
            self.summary.failures.append(Failure(scenario, replication, label, text))

    def finish(self, pooled: dict[str, Floats], order: list[str]) -> None:
        columns = {name: _figures(self.moments[name]) for name in order if name in self.moments}
        columns |= {name: _figures(self.moments[name]) for name in sorted(self.moments)}
        for name, values in pooled.items():
            jackknife = Moments(len(self.rows))
            jackknife.add(values)
            columns[name] = jackknife.mean.clip(0), jackknife.mcse, self.rows - self.errors
        for label, definition in self.manifest.definitions["measures"].items():
            if definition["kind"] == "target_error" and label in self.moments:
                moments = self.moments[label]
                columns[f"{label}_sd"] = moments.sd, moments.sd_mcse, moments.count
        lists = {name: [part.tolist() for part in parts] for name, parts in columns.items()}
        for cell, stored in enumerate(self.rows.tolist()):
            explained = self.errors[cell] == stored and self.labels != [""]
            for name, (means, errors, counts) in lists.items():
                if counts[cell] or (stored and (explained or self._is_void(name, counts, cell))):
                    figures = means[cell], errors[cell], counts[cell], stored - counts[cell]
                    self.summary.estimates.append(Estimate(*self._names(cell), name, *figures))
        self.summary.stored += int(self.rows.sum())
        self.summary.wanted += len(self.rows) * self.manifest.replications
        often = (self.astray > 0.1 * self.rows).reshape(-1, len(self.labels)).any(axis=1)
        scenarios = [self.manifest.scenarios[index] for index in np.flatnonzero(often)]
        # Only a rule with the option `sigma` sets its penalty by the estimate.
        self.summary.astray += [row["scenario"] for row in scenarios if "penalty_sigma" in row]

    def _is_void(self, measure: str, counts: list[int], cell: int) -> bool:
        """Whether the config asks for a measure that has no value at all in this scenario."""
        definitions, (scenario, label) = self.manifest.definitions, divmod(cell, len(self.labels))
        asked = definitions["measures"].get(measure) or definitions["diagnostics"].get(measure)
        case = self.manifest.scenarios[scenario]["case"]
        if not asked or case not in asked.get("cases", [case]):
            return False
        return not any(counts[cell - label : cell - label + len(self.labels)])

    def _by_cell(self, cells: Ints) -> Ints:
        return np.bincount(cells, minlength=len(self.rows))

    def _names(self, cell: int) -> tuple[str, str]:
        scenario, label = divmod(int(cell), len(self.labels))
        return self.manifest.ids[scenario], self.labels[label]


def _figures(moments: Moments) -> tuple[Floats, Floats, Ints]:
    return moments.mean, moments.mcse, moments.count


def summarise_rows(folder: Folder, manifest: Manifest) -> Summary:
    summary = Summary([], [], 0, 0, 0, [])
    if manifest.estimators:
        tally = _Tally(manifest, "replications", summary)
        order = [*STANDARD_MEASURES, *manifest.definitions["measures"]]
        tally.finish(pooled_values(folder, manifest, tally.add), order)
    if manifest.diagnostics:
        tally = _Tally(manifest, "diagnostics", summary)
        for window in table_windows(folder, manifest, "diagnostics", coefficients=False):
            tally.add(window)
        tally.finish({}, manifest.diagnostics)
    return summary


def summarise(folder: Folder, manifest: Manifest) -> Summary:
    """From the folder's cache if no part has changed since it was made, or else from the rows."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        cached = json.loads(folder.summary_cache.read_bytes())
        if cached.pop("fingerprint") == folder.fingerprint():
            cached["estimates"] = [Estimate(*row) for row in cached["estimates"]]
            cached["failures"] = [Failure(*row) for row in cached["failures"]]
            return Summary(**cached)
    return summarise_rows(folder, manifest)


def largest_mcse(summary: Summary, measure: str) -> float:
    """Infinite if an estimate rests on too few replications to have one."""
    errors = [row.mcse for row in summary.estimates if row.measure == measure and row.replications]
    return max((math.inf if math.isnan(error) else error for error in errors), default=math.nan)
