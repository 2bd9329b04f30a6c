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
from simstudy.analysis.scanning import pooled_values, table_windows
from simstudy.arrays import Bools, Floats, Ints
from simstudy.core.columns import POOLED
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
    events: Bools  # Every value of every term was 0 or 1.
    terms: Ints


class _Accumulator:
    def __init__(self, manifest: Manifest, contrasts: Sequence[Sequence[Term]]) -> None:
        self.moments, self.events = Moments(len(contrasts)), np.ones(len(contrasts), bool)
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
        values = np.zeros((height, len(self.events)))
        for (table, measure, _), (indexes, cells, weights) in self.terms.items():
            matrix = matrices.get((table, measure))
            own = np.full((1, 1), np.nan) if matrix is None else matrix[:, cells]
            values[:, indexes] += own * weights
            binary = ((own == 0) | (own == 1) | np.isnan(own)).all(axis=0)
            self.events[indexes] &= binary & (measure not in POOLED)
        self.moments.add(values)


def estimate_contrasts(
    folder: Folder, manifest: Manifest, contrasts: Sequence[Sequence[Term]]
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
    moments = accumulator.moments
    return Contrasts(
        moments.mean,
        moments.mcse,
        moments.count,
        accumulator.events,
        np.array(list(map(len, contrasts))),
    )
