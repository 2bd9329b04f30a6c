"""Sums and differences of means, taken replication by replication.

Scenarios and estimators share their data, so only these give the right standard error.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby, repeat
from typing import NamedTuple

import numpy as np

from simstudy.analysis.moments import Moments
from simstudy.analysis.ratios import linearised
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
    shares: Bools  # Every term is a share of a set of columns.
    terms: Ints


class _TermGroup(NamedTuple):
    """Terms that read one measure, each for another contrast."""

    table: str
    measure: str
    contrasts: Ints
    cells: Ints
    weights: Floats


class _Block(NamedTuple):
    """Some replications of every group of terms, with a column for each of the group's terms."""

    totals: list[Floats]
    counts: list[Floats]  # 1, but for a measure over a set of columns
    is_complete: Bools  # Replications by contrasts: every term has a value.


def _blocks(
    folder: Folder, manifest: Manifest, groups: list[_TermGroup], contrasts: int
) -> Iterator[_Block]:
    def block(matrices: dict[tuple[str, str], tuple[Floats, Floats]], height: int) -> _Block:
        found = _Block([], [], np.ones((height, contrasts), bool))
        for group in groups:
            if pair := matrices.get((group.table, group.measure)):
                totals, counts = pair[0][:, group.cells], pair[1][:, group.cells]
            else:
                totals = counts = np.full((height, len(group.cells)), np.nan)
            found.totals.append(totals)
            found.counts.append(counts)
            found.is_complete[:, group.contrasts] &= ~np.isnan(totals)
        return found

    needed = {(group.table, group.measure) for group in groups}
    stored = {(table, measure) for table, measure in needed if measure not in POOLED}
    if stored != needed:
        pooled = pooled_values(folder, manifest)
        ones = np.ones_like(pooled["bias"])
        yield block({("replications", name): (pooled[name], ones) for name in pooled}, len(ones))
    span = window_span(Cells(manifest, "replications" if manifest.estimators else "diagnostics"))
    tables = sorted({table for table, _ in stored})
    for windows in _windows_side_by_side(folder, manifest, tables, span):
        matrices = {
            (table, measure): windows[table].totals_and_counts(measure)
            for table, measure in stored
            if table in windows
        }
        yield block(matrices, span)


def _ratios(
    blocks: Iterator[_Block], groups: list[_TermGroup], wanted: list[int]
) -> dict[int, tuple[Floats, Floats]]:
    """For the groups in these places: each term's ratio and mean count, where it is paired."""
    sums = {place: np.zeros((3, len(groups[place].cells))) for place in wanted}
    for block in blocks:
        for place in wanted:
            is_complete = block.is_complete[:, groups[place].contrasts]
            parts = block.totals[place], block.counts[place], is_complete
            sums[place] += np.where(is_complete, parts, 0.0).sum(axis=1)
    with np.errstate(invalid="ignore"):
        return {
            place: (total / count, count / replications)
            for place, (total, count, replications) in sums.items()
        }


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
    """Every term must be a plain mean.

    However many they are, this takes one pass over the rows, or two if any is a ratio of totals.
    """
    groups = _term_groups(manifest, contrasts)
    blocks = partial(_blocks, folder, manifest, groups, len(contrasts))
    of_ratios = [place for place, group in enumerate(groups) if group.measure in summary.ratios]
    ratios = _ratios(blocks(), groups, of_ratios) if of_ratios else {}
    moments = Moments(len(contrasts))
    largest = np.zeros(len(contrasts))  # For each contrast, of any of its terms' values
    for block in blocks():
        values = np.zeros(block.is_complete.shape)
        for place, group in enumerate(groups):
            own = block.totals[place]
            if place in ratios:
                own = linearised(own, block.counts[place], *ratios[place])
                block.is_complete[:, group.contrasts] &= ~np.isnan(own)
            with np.errstate(invalid="ignore"):  # Two infinite values have no difference.
                values[:, group.contrasts] += own * group.weights
            own_largest = np.fmax.reduce(own, axis=0)
            largest[group.contrasts] = np.fmax(largest[group.contrasts], own_largest)
        moments.add(values, block.is_complete)

    def for_every_term(holds: Callable[[str], bool]) -> Bools:
        found = [all(holds(term.statistic.measure) for term in terms) for terms in contrasts]
        return np.array(found, bool)

    is_whole = for_every_term(summary.is_whole)
    shares = for_every_term(summary.is_share_of_totals)
    return Contrasts(
        mean=moments.mean,
        mcse=moments.mcse(is_whole | (shares & np.isin(moments.mean, (-1, 0, 1)))),
        size=moments.count,
        events=is_whole & (largest <= 1),
        shares=shares,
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
