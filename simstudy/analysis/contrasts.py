"""Sums and differences of means, taken replication by replication.

Scenarios and estimators share their data, so only these give the right standard error.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, repeat
from typing import NamedTuple

import numpy as np

from simstudy.analysis.moments import Moments
from simstudy.analysis.summary import Summary
from simstudy.analysis.windows import Window, pooled_values, table_windows
from simstudy.arrays import Bools, Floats, Ints
from simstudy.config.statistics import Statistic
from simstudy.core.result_names import POOLED
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest
from simstudy.store.reading import Cells, window_span


class Term(NamedTuple):
    """One statistic of one scenario and estimator, with its weight in a sum."""

    weight: float
    scenario: str
    estimator: str  # Empty for a diagnostic
    statistic: Statistic
    over: str | None = None  # The estimator whose values divide this one's

    @property
    def is_plain_mean(self) -> bool:
        return self.statistic.kind == "mean" and self.over is None


class Contrasts(NamedTuple):
    """An entry per contrast."""

    mean: Floats
    mcse: Floats
    size: Ints  # Replications with every term; for a bias, jackknife blocks
    events: Bools  # Every term is an event, or a count that never passed 1.
    terms: Ints


class _TermGroup(NamedTuple):
    """Terms that read one measure, each for another contrast."""

    table: str
    measure: str
    contrasts: Ints
    cells: Ints
    weights: Floats


class _Accumulator:
    """The running moments of each contrast's value in a replication."""

    def __init__(self, manifest: Manifest, contrasts: Sequence[Sequence[Term]]) -> None:
        self.moments = Moments(len(contrasts))
        self.largest = np.zeros(len(contrasts))  # For each contrast, of any of its terms' values
        self.groups = _term_groups(manifest, contrasts)

    def add(self, matrices: dict[tuple[str, str], Floats], height: int) -> None:
        """`matrices` are by table and measure, and have a row per replication."""
        values = np.zeros((height, len(self.largest)))
        for group in self.groups:
            matrix = matrices.get((group.table, group.measure))
            own = np.full((1, 1), np.nan) if matrix is None else matrix[:, group.cells]
            values[:, group.contrasts] += own * group.weights
            largest = np.fmax.reduce(own, axis=0)
            self.largest[group.contrasts] = np.fmax(self.largest[group.contrasts], largest)
        self.moments.add(values)


def _term_groups(manifest: Manifest, contrasts: Sequence[Sequence[Term]]) -> list[_TermGroup]:
    cells = Cells(manifest, "replications")
    entries = defaultdict(list)
    for index, terms in enumerate(contrasts):
        for position, term in enumerate(terms):
            scenario = cells.scenarios[term.scenario]
            if term.estimator:
                table = "replications"
                cell = scenario * len(cells.labels) + cells.labels[term.estimator]
            else:
                table, cell = "diagnostics", scenario
            # NumPy's += counts a repeated index once, so a contrast's terms go to separate groups.
            entries[table, term.statistic.measure, position].append((index, cell, term.weight))
    groups = []
    for (table, measure, _), found in entries.items():
        indexes, own_cells, weights = map(np.array, zip(*found, strict=True))
        groups.append(_TermGroup(table, measure, indexes, own_cells, weights))
    return groups


def estimate_contrasts(
    folder: Folder, manifest: Manifest, summary: Summary, contrasts: Sequence[Sequence[Term]]
) -> Contrasts:
    """Every term must be a plain mean. This takes one pass over the rows, however many they are."""
    accumulator = _Accumulator(manifest, contrasts)
    needed = {(group.table, group.measure) for group in accumulator.groups}
    stored = {(table, measure) for table, measure in needed if measure not in POOLED}
    if stored != needed:
        pooled = pooled_values(folder, manifest)
        matrices = {("replications", measure): values for measure, values in pooled.items()}
        accumulator.add(matrices, len(pooled["bias"]))
    span = window_span(Cells(manifest, "replications" if manifest.estimators else "diagnostics"))
    tables = sorted({table for table, _ in stored})
    for windows in _windows_side_by_side(folder, manifest, tables, span):
        matrices = {
            (table, measure): windows[table].matrix(measure)
            for table, measure in stored
            if table in windows
        }
        accumulator.add(matrices, span)
    is_whole = np.array(
        [all(summary.is_whole(term.statistic.measure) for term in terms) for terms in contrasts],
        bool,
    )
    moments = accumulator.moments
    return Contrasts(
        mean=moments.mean,
        mcse=moments.mcse(is_whole),
        size=moments.count,
        events=is_whole & (accumulator.largest <= 1),
        terms=np.array([len(terms) for terms in contrasts]),
    )


def _windows_side_by_side(
    folder: Folder, manifest: Manifest, tables: list[str], span: int
) -> Iterator[dict[str, Window]]:
    """For each span of replications, the window of each table that has rows in it."""

    def window_number(item: tuple[Window, str]) -> int:
        return item[0].number

    streams = [
        zip(table_windows(folder, manifest, table, coefficients=False, span=span), repeat(table))
        for table in tables
    ]
    for _, together in groupby(heapq.merge(*streams, key=window_number), key=window_number):
        yield {table: window for window, table in together}
