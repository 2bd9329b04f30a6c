"""Reading what the latest run asked for, in replication order and in bounded memory."""

from collections.abc import Iterator, Sequence

import numpy as np

from simstudy.arrays import Bools, Ints
from simstudy.core.errors import InputError
from simstudy.store.folder import KEYS, Folder, Part
from simstudy.store.manifest import Manifest
from simstudy.store.rows import LISTS, Rows, length, select, stack, take
from simstudy.store.stamps import digests_of

CELL = "\0cell"  # A column that readers add, under a name that no label can have
_ROWS_PER_WINDOW = 2**13


def own_parts(
    folder: Folder,
    table: str,
    columns: Sequence[str] | None = None,
    skip: Sequence[str] = (),
    ignored: Sequence[str] = (),
) -> Iterator[Part]:
    """The table's parts. One that another study made is refused, but for `ignored` estimators."""
    if not folder.parts(table):
        return
    manifest = folder.manifest()
    expected = digests_of(manifest, table)
    for part in folder.read(table, columns, skip):
        if part.stamp:
            difference = part.stamp.difference_from(expected, ignored)
        else:
            difference = None if manifest.first_format == 1 else "it has no record of its making"
        if difference:
            raise InputError(
                f"{part.path} belongs to another study than {folder.manifest_file} ({difference}); "
                "move it out of the folder, or run with --fresh"
            )
        yield part


class Cells:
    """Numbers each pair of a scenario and an estimator that a table should have."""

    def __init__(self, manifest: Manifest, table: str) -> None:
        self.scenarios = {name: index for index, name in enumerate(manifest.ids)}
        self.labels = {name: index for index, name in enumerate(manifest.labels(table))}
        self.count = len(self.scenarios) * len(self.labels)
        self.replications = manifest.wanted(table)

    def of(self, rows: Rows) -> Ints:
        """Each row's cell, or -1 for a row that the latest run did not ask for."""
        scenario = rows["scenario"].positions(self.scenarios)
        label = rows["estimator"].positions(self.labels) if "estimator" in rows else 0
        wanted = (scenario >= 0) & (label >= 0) & (rows["replication"] < self.replications)
        return np.where(wanted, scenario.astype(np.int64) * len(self.labels) + label, -1)


class Stored:
    """Which rows a table has, read from its parts' key columns: a bit for each."""

    def __init__(
        self, folder: Folder, manifest: Manifest, table: str, ignored: Sequence[str] = ()
    ) -> None:
        self.cells = Cells(manifest, table)
        self.bits = np.zeros((self.cells.replications, -(-self.cells.count // 8)), np.uint8)
        for _, rows, _ in [] if table in ignored else own_parts(folder, table, KEYS, (), ignored):
            if ignored and "estimator" in rows:
                rows = select(rows, rows["estimator"].positions(dict.fromkeys(ignored, 0)) < 0)
            self.add(rows)

    def add(self, rows: Rows) -> None:
        cell = self.cells.of(rows)
        replication, cell = rows["replication"][cell >= 0], cell[cell >= 0]
        bit = (128 >> cell % 8).astype(np.uint8)
        np.bitwise_or.at(self.bits, (replication, cell // 8), bit)

    def has(self, rows: Rows) -> Bools:
        cell = self.cells.of(rows)
        byte = self.bits[np.where(cell >= 0, rows["replication"], 0), cell.clip(0) // 8]
        return (cell >= 0) & (byte & (128 >> cell % 8) > 0)

    def incomplete(self) -> Ints:
        """The replications that lack any row."""
        return (self.bits != np.packbits(np.ones(self.cells.count, bool))).any(axis=1).nonzero()[0]

    def lacks(self, scenarios: Ints, replications: Ints) -> Bools:
        """Which wanted rows are missing: replications by scenarios by labels."""
        labels, wanted = len(self.cells.labels), replications < len(self.bits)
        cell = scenarios[:, None] * labels + np.arange(labels)
        stored = self.bits[np.where(wanted, replications, 0)][:, cell // 8]
        return (stored & (128 >> cell % 8).astype(np.uint8) == 0) & wanted[:, None, None]


def windows(
    folder: Folder, manifest: Manifest, table: str, span: int, skip: Sequence[str] = ()
) -> Iterator[Rows]:
    """The wanted rows, with their CELL, a fixed span of replications at a time.

    The spans depend on the study alone, so sums over them do not depend on how the rows were split
    into parts.
    """
    skip = [*skip, *manifest.hidden_columns] if table == "replications" else skip
    if "coef" in skip:
        skip = [*skip, *LISTS, *LISTS.values()]
    cells = Cells(manifest, table)
    waiting: list[Rows] = []
    drained = 0

    def each_once(rows: Rows) -> Rows:
        """Copying one results folder over another leaves two parts with the same row."""
        keys = rows["replication"] % span * cells.count + rows[CELL]
        if table == "paths":  # A row for each knot
            keys = np.unique([keys, rows["lam"]], axis=1, return_inverse=True)[1].ravel()
        if np.bincount(keys).max() == 1:
            return rows
        folder.has_repeats = True
        return take(rows, np.sort(np.unique(keys, return_index=True)[1]))

    for path, rows, _ in own_parts(folder, table, None, skip):
        # No later part starts before this one, so the spans before its start are complete.
        if (limit := folder.first_replication(path) // span * span) > drained:
            drained = limit
            yield from map(each_once, _drain(waiting, span, limit))
        rows[CELL] = cells.of(rows)
        rows = select(rows, rows[CELL] >= 0)
        if length(rows):
            waiting.append(_in_order(rows))
    yield from map(each_once, _drain(waiting, span, cells.replications))


def window_span(cells: Cells) -> int:
    return max(min(_ROWS_PER_WINDOW // max(cells.count, 1), cells.replications), 1)


def _drain(waiting: list[Rows], span: int, limit: int) -> Iterator[Rows]:
    while waiting and (start := min(rows["replication"][0] for rows in waiting)) < limit:
        end = (int(start) // span + 1) * span
        cuts = [(rows, int(rows["replication"].searchsorted(end))) for rows in waiting]
        waiting[:] = [take(rows, slice(cut, None)) for rows, cut in cuts if cut < length(rows)]
        yield _in_order(stack([take(rows, slice(cut)) for rows, cut in cuts if cut]))


def _in_order(rows: Rows) -> Rows:
    replication = rows["replication"]
    if (replication[1:] >= replication[:-1]).all():
        return rows
    return take(rows, replication.argsort(kind="stable"))
