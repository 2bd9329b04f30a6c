"""Reading what the latest run asked for, in replication order and in bounded memory."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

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
        self._bits = np.zeros((self.cells.replications, math.ceil(self.cells.count / 8)), np.uint8)
        if table in ignored:
            return
        for _, rows, _ in own_parts(folder, table, KEYS, ignored=ignored):
            if ignored and "estimator" in rows:
                rows = select(rows, ~rows["estimator"].where(lambda label: label in ignored))
            self.add(rows)

    def add(self, rows: Rows) -> None:
        cell = self.cells.of(rows)
        is_wanted = cell >= 0
        byte, bit = _place(cell[is_wanted])
        np.bitwise_or.at(self._bits, (rows["replication"][is_wanted], byte), bit)

    def has(self, rows: Rows) -> Bools:
        """False for a row that is not wanted."""
        cell = self.cells.of(rows)
        is_wanted, found = cell >= 0, np.zeros(len(cell), bool)
        byte, bit = _place(cell[is_wanted])
        found[is_wanted] = (self._bits[rows["replication"][is_wanted], byte] & bit) != 0
        return found

    def incomplete(self) -> Ints:
        """The replications that lack any row."""
        full = np.packbits(np.ones(self.cells.count, bool))
        return np.flatnonzero((self._bits != full).any(axis=1))

    def lacks(self, scenarios: Ints, replications: Ints) -> Bools:
        """Which wanted rows are missing: replications by scenarios by labels."""
        labels, is_wanted = len(self.cells.labels), replications < self.cells.replications
        byte, bit = _place(scenarios[:, None] * labels + np.arange(labels))
        missing = np.zeros((len(replications), len(scenarios), labels), bool)
        missing[is_wanted] = (self._bits[replications[is_wanted]][:, byte] & bit) == 0
        return missing


def _place(cell: Ints) -> tuple[Ints, Ints]:
    """Each cell's byte, and its bit within that, in the order of numpy.packbits."""
    byte, position = np.divmod(cell, 8)
    return byte, (128 >> position).astype(np.uint8)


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

    parts = own_parts(folder, table, None, skip)
    for path, rows, _ in parts if "coef" in skip else _one_ahead(parts):
        # No later part starts before this one, so the spans before its start are complete.
        if (limit := folder.first_replication(path) // span * span) > drained:
            drained = limit
            yield from map(each_once, _drain(waiting, span, limit))
        rows[CELL] = cells.of(rows)
        rows = select(rows, rows[CELL] >= 0)
        if length(rows):
            waiting.append(_in_order(rows))
    yield from map(each_once, _drain(waiting, span, cells.replications))


def _one_ahead(parts: Iterator[Part]) -> Iterator[Part]:
    """Coefficients are slow to decode, so a thread reads the next part while this one is used."""
    with ThreadPoolExecutor(1) as reader:
        following = reader.submit(next, parts, None)
        while (part := following.result()) is not None:
            following = reader.submit(next, parts, None)
            yield part


def window_span(cells: Cells) -> int:
    return max(min(_ROWS_PER_WINDOW // max(cells.count, 1), cells.replications), 1)


def _drain(waiting: list[Rows], span: int, limit: int) -> Iterator[Rows]:
    """Take each span that starts before `limit` out of the waiting parts, which are in order."""
    while waiting:
        first = int(min(rows["replication"][0] for rows in waiting))
        if first >= limit:
            return
        end = (first // span + 1) * span
        inside, later = [], []
        for rows in waiting:
            cut = int(rows["replication"].searchsorted(end))
            if cut > 0:
                inside.append(take(rows, slice(cut)))
            if cut < length(rows):
                later.append(take(rows, slice(cut, None)))
        waiting[:] = later
        yield _in_order(stack(inside))


def _in_order(rows: Rows) -> Rows:
    replication = rows["replication"]
    if (replication[1:] >= replication[:-1]).all():
        return rows
    return take(rows, replication.argsort(kind="stable"))
