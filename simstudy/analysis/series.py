"""A measure's value in every replication, read for a few cells at a time to bound the memory."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from simstudy.analysis.windows import table_windows
from simstudy.arrays import Bools, Floats
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest
from simstudy.store.reading import Cells

_MOST_VALUES = 2**23  # Held at once, unless a single group needs more
_ROUNDING = 1e-10  # Two estimators' values count as equal within this relative distance.


class StoredColumn(NamedTuple):
    scenario: str
    estimator: str  # Empty for a diagnostic
    measure: str


class ValueSeries(NamedTuple):
    """One estimator's values of a measure, less those of `against`, divided by those of `over`."""

    scenario: str
    estimator: str  # Empty for a diagnostic
    measure: str
    against: str | None = None
    over: str | None = None

    def column_of(self, estimator: str) -> StoredColumn:
        return StoredColumn(self.scenario, estimator, self.measure)

    def columns(self) -> list[StoredColumn]:
        labels = [self.estimator, self.against, self.over]
        return [self.column_of(label) for label in labels if label is not None]


def read_series(
    folder: Folder, manifest: Manifest, series: Sequence[ValueSeries]
) -> Iterator[Floats]:
    """The values that each series has, in the order of the replications."""
    for (values,) in read_paired_series(folder, manifest, [[one] for one in series]):
        yield values


def read_paired_series(
    folder: Folder, manifest: Manifest, groups: Sequence[Sequence[ValueSeries]]
) -> Iterator[list[Floats]]:
    """For each group, its series' values in the replications where all of them have one."""
    for batch, columns in _batches(groups, _MOST_VALUES // manifest.replications):
        yield from _complete_values(batch, _read_columns(folder, manifest, columns))


def _complete_values(
    groups: list[Sequence[ValueSeries]], stored: dict[StoredColumn, Floats]
) -> Iterator[list[Floats]]:
    """These are copies, so `stored` is freed before the next batch is read."""
    for group in groups:
        values = [_values_of(series, stored) for series in group]
        is_complete = ~np.isnan(values).any(axis=0)
        yield [one[is_complete] for one in values]


def _batches(
    groups: Sequence[Sequence[ValueSeries]], most_columns: int
) -> Iterator[tuple[list[Sequence[ValueSeries]], set[StoredColumn]]]:
    batch: list[Sequence[ValueSeries]] = []
    columns: set[StoredColumn] = set()
    for group in groups:
        needed = {column for series in group for column in series.columns()}
        if batch and len(columns) + len(needed - columns) > most_columns:
            yield batch, columns
            batch, columns = [], set()
        batch.append(group)
        columns |= needed
    if batch:
        yield batch, columns


def _read_columns(
    folder: Folder, manifest: Manifest, columns: set[StoredColumn]
) -> dict[StoredColumn, Floats]:
    of_fits = [column for column in columns if column.estimator]
    of_data = [column for column in columns if not column.estimator]
    stored: dict[StoredColumn, Floats] = {}
    for table, wanted in (("replications", of_fits), ("diagnostics", of_data)):
        if wanted:
            stored |= _read_table(folder, manifest, table, wanted)
    return stored


def _read_table(
    folder: Folder, manifest: Manifest, table: str, columns: list[StoredColumn]
) -> dict[StoredColumn, Floats]:
    """Each value lands at its replication's number, whichever part held it."""
    cells = Cells(manifest, table)
    cell_numbers = np.array(
        [
            cells.scenarios[one.scenario] * len(cells.labels) + cells.labels[one.estimator]
            for one in columns
        ]
    )
    places_by_measure = defaultdict(list)
    for place, column in enumerate(columns):
        places_by_measure[column.measure].append(place)
    values = np.full((len(columns), manifest.replications), np.nan)
    for window in table_windows(folder, manifest, table, coefficients=False):
        span = window.shape[0]
        start = window.number * span
        count = min(span, manifest.replications - start)
        for measure, places in places_by_measure.items():
            matrix = window.matrix(measure)
            values[places, start : start + count] = matrix[:count, cell_numbers[places]].T
    return dict(zip(columns, values, strict=True))


@np.errstate(all="ignore")
def _values_of(series: ValueSeries, stored: dict[StoredColumn, Floats]) -> Floats:
    """NaN where a value is missing, or would be divided by zero."""
    values = stored[series.column_of(series.estimator)]
    if series.against is not None:
        others = stored[series.column_of(series.against)]
        values = np.where(_are_tied(values, others), 0.0, values - others)
    if series.over is not None:
        divisors = stored[series.column_of(series.over)]
        ratios = np.where(_are_tied(values, divisors), 1.0, values / divisors)
        values = np.where(divisors == 0, np.nan, ratios)
    return values


def _are_tied(values: Floats, others: Floats) -> Bools:
    """Estimators often reach the same fit by different sums. Two infinite lengths tie too."""
    return np.isclose(values, others, rtol=_ROUNDING, atol=0)
