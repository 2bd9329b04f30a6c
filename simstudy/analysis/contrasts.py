"""Sums and differences of measures, taken replication by replication.

Scenarios and estimators share their data, so only these give the right standard error.
"""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, repeat
from typing import NamedTuple

import numpy as np

from simstudy.analysis.moments import Moments
from simstudy.analysis.summary import Summary
from simstudy.analysis.windows import pooled_values, table_windows
from simstudy.arrays import Bools, Floats, Ints
from simstudy.core.result_names import POOLED
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest
from simstudy.store.reading import Cells, window_span


class Term(NamedTuple):
    weight: float
    scenario: str
    estimator: str  # Empty for a diagnostic
    measure: str


class Contrasts(NamedTuple):
    """An entry per contrast."""

    mean: Floats
    mcse: Floats
    size: Ints  # Replications with every term; for a bias, jackknife blocks
    events: Bools  # Every term is an event, or a count that never passed 1.
    terms: Ints


class _Accumulator:
    def __init__(self, manifest: Manifest, contrasts: Sequence[Sequence[Term]]) -> None:
        self.moments = Moments(len(contrasts))
        self.largest = np.zeros(len(contrasts))  # Of any term's values
        cells = Cells(manifest, "replications")
        entries = defaultdict(list)  # By position too, so that no contrast comes twice in a list
        for index, terms in enumerate(contrasts):
            for position, term in enumerate(terms):
                cell, table = cells.scenarios[term.scenario], "diagnostics"
                if term.estimator:
                    cell, table = (
                        cell * len(cells.labels) + cells.labels[term.estimator],
                        "replications",
                    )
                entries[table, term.measure, position].append((index, cell, term.weight))
        self.terms = {
            key: list(map(np.array, zip(*found, strict=True))) for key, found in entries.items()
        }

    def add(self, matrices: dict[tuple[str, str], Floats], height: int) -> None:
        values = np.zeros((height, len(self.largest)))
        for (table, measure, _), (indexes, cells, weights) in self.terms.items():
            matrix = matrices.get((table, measure))
            own = np.full((1, 1), np.nan) if matrix is None else matrix[:, cells]
            values[:, indexes] += own * weights
            self.largest[indexes] = np.fmax(self.largest[indexes], np.fmax.reduce(own, axis=0))
        self.moments.add(values)


def estimate_contrasts(
    folder: Folder, manifest: Manifest, summary: Summary, contrasts: Sequence[Sequence[Term]]
) -> Contrasts:
    accumulator = _Accumulator(manifest, contrasts)
    needed = {key[:2] for key in accumulator.terms}
    plain = {key for key in needed if key[1] not in POOLED}
    if plain != needed:
        pooled = pooled_values(folder, manifest)
        matrices = {("replications", measure): values for measure, values in pooled.items()}
        accumulator.add(matrices, len(pooled["bias"]))
    span = window_span(Cells(manifest, "replications" if manifest.estimators else "diagnostics"))
    streams = [
        zip(table_windows(folder, manifest, table, False, span), repeat(table))
        for table in sorted({table for table, _ in plain})
    ]
    merged = heapq.merge(*streams, key=lambda item: item[0].number)
    for _, together in groupby(merged, key=lambda item: item[0].number):
        windows = {table: window for window, table in together}
        matrices = {key: windows[key[0]].matrix(key[1]) for key in plain if key[0] in windows}
        accumulator.add(matrices, span)
    whole = {name for name, value_type in summary.value_types.items() if value_type != "number"}
    is_whole = np.array([all(term.measure in whole for term in terms) for terms in contrasts], bool)
    moments = accumulator.moments
    return Contrasts(
        moments.mean,
        moments.mcse(is_whole),
        moments.count,
        is_whole & (accumulator.largest <= 1),
        np.array(list(map(len, contrasts))),
    )
