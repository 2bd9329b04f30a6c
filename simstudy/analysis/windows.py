"""One pass over a study's rows, as a matrix of values per measure."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from simstudy.analysis.bias import BiasSums, theta_of
from simstudy.arrays import Floats, Ints
from simstudy.core.result_names import COUNT, POOLED, TOTAL, companion
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest
from simstudy.store.reading import CELL, Cells, window_span, windows
from simstudy.store.rows import Rows

_NOT_MEASURES = ("replication", CELL, "offset")


class Window(NamedTuple):
    """A span of replications of one table."""

    number: int  # It starts at replication number * shape[0].
    rows: Rows
    shape: tuple[int, int]  # Replications by cells
    places: Ints  # Of each row, in a matrix of that shape

    @property
    def measures(self) -> list[str]:
        numeric = [name for name, column in self.rows.items() if isinstance(column, np.ndarray)]
        return [name for name in numeric if name not in _NOT_MEASURES]

    def matrix(self, measure: str) -> Floats:
        values = np.full(self.shape[0] * self.shape[1], np.nan)
        if measure in self.rows:
            values[self.places] = self.rows[measure]
        return values.reshape(self.shape)

    def totals_and_counts(self, measure: str) -> tuple[Floats, Floats]:
        """Of a measure over a set of columns. Any other is its own total, with a count of 1."""
        if companion(measure, COUNT) in self.rows:
            return self.matrix(companion(measure, TOTAL)), self.matrix(companion(measure, COUNT))
        values = self.matrix(measure)
        return values, np.where(np.isnan(values), np.nan, 1.0)


def table_windows(
    folder: Folder, manifest: Manifest, table: str, coefficients: bool, span: int | None = None
) -> Iterator[Window]:
    cells = Cells(manifest, table)
    span = span or window_span(cells)
    skipped = () if coefficients else ("support", "coef")
    for rows in windows(folder, manifest, table, span, skipped):
        places = rows["replication"] % span * cells.count + rows[CELL]
        yield Window(int(rows["replication"][0]) // span, rows, (span, cells.count), places)


def pooled_values(
    folder: Folder, manifest: Manifest, also: Callable[[Window], None] | None = None
) -> dict[str, Floats]:
    """Pseudo-values of the bias measures, blocks by cells. `also` gets to see each window."""
    directions = folder.directions()
    sums = BiasSums(manifest)
    for window in table_windows(folder, manifest, "replications", coefficients=True):
        sums.add(window.rows)
        if also:
            also(window)
    thetas = (theta_of(manifest, directions, scenario) for scenario in range(len(manifest.ids)))
    values = sums.pseudo_values(theta for theta in thetas for _ in manifest.estimators)
    return dict(zip(POOLED, values, strict=True))
