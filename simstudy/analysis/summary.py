"""Every measure's estimate and Monte Carlo standard error, for each scenario and estimator."""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from simstudy.analysis.moments import Moments
from simstudy.analysis.ratios import RatioMoments
from simstudy.analysis.windows import Window, pooled_values, table_windows
from simstudy.arrays import Bools, Floats, Ints
from simstudy.config.result_columns import STANDARD_MEASURES, companions_of, kind_of
from simstudy.core.result_names import (
    COUNT,
    INFINITE,
    UNDEFINED,
    UNPROVEN,
    ValueType,
    companion,
    infinite_share,
)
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

    @property
    def key(self) -> tuple[str, str, str]:
        return self.scenario, self.estimator, self.measure


class Incident(NamedTuple):
    """A fit that failed, or that gave a warning."""

    scenario: str
    replication: int
    estimator: str  # Empty for a diagnostic
    error: str


@dataclass
class Summary:
    estimates: list[Estimate] = field(default_factory=list)
    value_types: dict[str, ValueType] = field(default_factory=dict)  # Of each measure
    ratios: list[str] = field(default_factory=list)  # The measures whose mean is one of totals
    failures: list[Incident] = field(default_factory=list)  # The first few only
    failed_by: dict[str, int] = field(default_factory=dict)  # How many, by estimator
    warnings: list[Incident] = field(default_factory=list)  # The first of each estimator
    warned_by: dict[str, int] = field(default_factory=dict)
    stored: int = 0  # Rows that the folder holds
    wanted: int = 0  # Rows that the latest run asked for
    astray: list[str] = field(default_factory=list)  # Scenarios whose sigma_hat is often far off

    @property
    def failed(self) -> int:
        return sum(self.failed_by.values())

    def measures(self) -> list[str]:
        return list(dict.fromkeys(row.measure for row in self.estimates))

    def unproven_cells(self, *baselines: str | None) -> set[tuple[str, str]]:
        """The scenarios and estimators whose figures, or whose baselines', use unproven fits."""
        rows = [row for row in self.estimates if row.measure == UNPROVEN and row.estimate > 0]
        cells = {(row.scenario, row.estimator) for row in rows}
        if tainted := {row.scenario for row in rows if row.estimator in baselines}:
            cells |= {row.key[:2] for row in self.estimates if row.scenario in tainted}
        return cells

    def is_whole(self, measure: str) -> bool:
        """Whether it is a count or an event."""
        return self.value_types.get(measure) in ("count", "event")

    def is_share_of_totals(self, measure: str) -> bool:
        return measure in self.ratios and self.value_types.get(measure) == "share"

    def nominal_level(
        self, manifest: Manifest, measure: str, estimator: str, scenario: str
    ) -> float | None:
        """The manifest's, unless that is a guess at a `level` that a user's estimator returned."""
        definition = manifest.definitions["measures"].get(measure, {})
        is_guess = definition.get("kind") == "coverage" and "level" not in definition
        if is_guess and "level" in self.value_types:
            for row in self.estimates:
                if row.key == (scenario, estimator, "level") and 0 < row.estimate < 1:
                    return round(row.estimate, 12)
        return manifest.nominal_level(measure, estimator, scenario)


class _Column(NamedTuple):
    """One measure's figures, with an entry for each cell."""

    estimates: list[float]
    errors: list[float]
    counts: list[int]

    @staticmethod
    def of(estimates: Floats, errors: Floats, counts: Ints) -> "_Column":
        return _Column(estimates.tolist(), errors.tolist(), counts.tolist())


class _Tally:
    """The running totals of one table. A cell is a scenario and an estimator."""

    def __init__(self, manifest: Manifest, table: str, summary: Summary) -> None:
        self.manifest, self.summary, self.labels = manifest, summary, manifest.labels(table)
        count = Cells(manifest, table).count
        self.moments: dict[str, Moments] = defaultdict(lambda: Moments(count))
        asked = manifest.definitions["measures"] if table == "replications" else {}
        self.companions = {name for label in asked for name in companions_of(label, asked[label])}
        self.ratios = {label: RatioMoments(count) for label in self._having(COUNT)}
        summary.ratios += self.ratios
        self.infinite_shares = {label: RatioMoments(count) for label in self._having(INFINITE)}
        self.rows, self.errors, self.astray = np.zeros((3, count), np.int64)
        sigmas = np.array([truth.get("sigma") for truth in manifest.truth], float)  # NaN if unknown
        self.sigmas = sigmas.repeat(len(self.labels))

    def _having(self, which: str) -> list[str]:
        asked = self.manifest.definitions["measures"]
        return [label for label in asked if companion(label, which) in self.companions]

    def add(self, window: Window) -> None:
        rows = window.rows
        for measure in window.measures:
            if measure in self.companions:
                continue
            if measure in self.ratios:
                self.ratios[measure].add(*window.totals_and_counts(measure))
            else:
                self.moments[measure].add(window.matrix(measure))
            self._note_value_type(measure, rows[measure])
        for measure, shares in self.infinite_shares.items():
            infinite = np.nan_to_num(window.matrix(companion(measure, INFINITE)))
            shares.add(infinite, window.totals_and_counts(measure)[1])
        self.rows += self._by_cell(rows[CELL])
        self.errors += self._by_cell(rows[CELL][rows["error"].codes >= 0])
        if "sigma_hat" in rows:
            estimate, sigma = rows["sigma_hat"], self.sigmas[rows[CELL]]
            outside = (estimate < sigma / 2) | ((estimate > 2 * sigma) & (sigma > 0))
            self.astray += self._by_cell(rows[CELL][outside])
        self._note_failures(window)
        if "warning" in rows:
            self._note_warnings(window)

    def _note_value_type(self, measure: str, values: Floats) -> None:
        """A share, or a measure of the user's, is an event for as long as it is only 0 or 1."""
        types, kind = self.summary.value_types, kind_of(measure, self.manifest.definitions)
        declared: ValueType = kind.value_type if kind else "number"
        if kind and (declared != "share" or measure in self.ratios):
            types[measure] = declared
        elif types.get(measure) != declared:
            is_binary = ((values == 0) | (values == 1) | np.isnan(values)).all()
            types[measure] = "event" if is_binary else declared

    def _note_failures(self, window: Window) -> None:
        is_failure = window.rows["error"].where(lambda text: not text.startswith(UNDEFINED))
        failed = self._count(window, is_failure, self.summary.failed_by)
        room = _LISTED_FAILURES - len(self.summary.failures)
        self.summary.failures += [self._incident(window, "error", row) for row in failed[:room]]

    def _note_warnings(self, window: Window) -> None:
        warned = self._count(window, window.rows["warning"].codes >= 0, self.summary.warned_by)
        estimators = window.rows[CELL][warned] % len(self.labels)
        _, firsts = np.unique(estimators, return_index=True)
        known = {incident.estimator for incident in self.summary.warnings}
        incidents = [self._incident(window, "warning", row) for row in warned[firsts]]
        self.summary.warnings += [one for one in incidents if one.estimator not in known]

    def _count(self, window: Window, marked: Bools, by_estimator: dict[str, int]) -> Ints:
        """Add the marked rows to the counts, and return them in order of replication and cell."""
        rows = np.flatnonzero(marked)
        counts = np.bincount(window.rows[CELL][rows] % len(self.labels))
        for place in np.flatnonzero(counts):
            label = self.labels[place]
            by_estimator[label] = by_estimator.get(label, 0) + int(counts[place])
        return rows[np.argsort(window.places[rows])]

    def _incident(self, window: Window, column: str, row: int) -> Incident:
        scenario, label = self._names(window.rows[CELL][row])
        text = window.rows[column].names[window.rows[column].codes[row]]
        return Incident(scenario, int(window.rows["replication"][row]), label, text)

    def finish(self, pooled: dict[str, Floats], order: list[str]) -> None:
        """Put the figures in the summary, with the measures in `order` first."""
        columns = self._columns(pooled, order)
        for cell, stored in enumerate(self.rows.tolist()):
            all_failed = self.errors[cell] == stored and self.labels != [""]
            scenario_id, estimator = self._names(cell)
            if all_failed and not self.manifest.runs(estimator, scenario_id):
                continue
            for name, (estimates, errors, counts) in columns.items():
                count = counts[cell]
                # With no values there is still a row, if that is news: it counts what is missing.
                if count or (stored and (all_failed or self._is_void(name, counts, cell))):
                    figures = estimates[cell], errors[cell], count, stored - count
                    self.summary.estimates.append(Estimate(scenario_id, estimator, name, *figures))
        self.summary.stored += int(self.rows.sum())
        self.summary.wanted += len(self.rows) * self.manifest.replications
        for cell in np.flatnonzero(self.astray > 0.1 * self.rows).tolist():
            scenario, label = divmod(int(cell), len(self.labels))
            # Only a rule with the option `sigma` sets its penalty by the estimate.
            if self.manifest.settings_of(scenario, self.labels[label]).get("penalty_sigma"):
                self.summary.astray.append(self.manifest.ids[scenario])

    def _columns(self, pooled: dict[str, Floats], order: list[str]) -> dict[str, _Column]:
        columns, spreads = {}, {}
        for name in dict.fromkeys([*order, *sorted(self.moments)]):
            if moments := self.moments.get(name):
                is_whole = self.summary.is_whole(name)
                columns[name] = _Column.of(moments.mean, moments.mcse(is_whole), moments.count)
                kind = kind_of(name, self.manifest.definitions)
                if kind and kind.shows_sd:
                    spreads[f"{name}_sd"] = _Column.of(moments.sd, moments.sd_mcse, moments.count)
            elif ratio := self.ratios.get(name):
                is_share = self.summary.is_share_of_totals(name)
                columns[name] = _Column.of(ratio.mean, ratio.mcse(is_share), ratio.count)
            shares = self.infinite_shares.get(name)
            if shares and (shares.mean > 0).any():
                column = _Column.of(shares.mean, shares.mcse(is_share=True), shares.count)
                columns[infinite_share(name)] = column
        for name, values in pooled.items():
            jackknife = Moments(len(self.rows))
            jackknife.add(values)
            counts = self.moments["l2_error"].count  # A bias rests on the same fits.
            columns[name] = _Column.of(jackknife.mean.clip(0), jackknife.mcse(), counts)
        return columns | spreads

    def _is_void(self, measure: str, counts: list[int], cell: int) -> bool:
        """Whether the config asks for a measure that has no value at all in this scenario."""
        definitions = self.manifest.definitions
        scenario = cell // len(self.labels)
        asked = definitions["measures"].get(measure) or definitions["diagnostics"].get(measure)
        case = self.manifest.scenarios[scenario]["case"]
        if not asked or case not in asked.get("cases", [case]):
            return False
        first_cell = scenario * len(self.labels)
        return not any(counts[first_cell : first_cell + len(self.labels)])

    def _by_cell(self, cells: Ints) -> Ints:
        return np.bincount(cells, minlength=len(self.rows))

    def _names(self, cell: int) -> tuple[str, str]:
        scenario, label = divmod(int(cell), len(self.labels))
        return self.manifest.ids[scenario], self.labels[label]


def _summarise_rows(folder: Folder, manifest: Manifest) -> Summary:
    summary = Summary()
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
            for key in ("failures", "warnings"):
                cached[key] = [Incident(*row) for row in cached[key]]
            return Summary(**cached)
    return _summarise_rows(folder, manifest)
