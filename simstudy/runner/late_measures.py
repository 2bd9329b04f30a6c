"""Giving stored rows a measure that was added after they were made.

Their fits are made again, since a measure may need more than is stored. Only the new columns are
taken from those, so every stored number stays as it is.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from simstudy.arrays import Bools, Ints
from simstudy.config.study import Study
from simstudy.runner.plan import revisions_of
from simstudy.runner.records import columns_of
from simstudy.runner.rounds import Observer
from simstudy.runner.schedule import Schedule
from simstudy.runner.task import Work
from simstudy.runner.task_queue import Queue
from simstudy.runner.workers.base import Workers
from simstudy.store import parquet
from simstudy.store.folder import KEYS, Folder, Part
from simstudy.store.manifest import Manifest
from simstudy.store.reading import Cells, own_parts
from simstudy.store.rows import Labels, Rows, length, null_column, select, stack, take
from simstudy.store.stamps import measures_lacking, stamp_or_implied, with_measures

_TABLE = "replications"
_PARTS_AT_ONCE = 16
_NOT_MEASURED = "not measured: "  # Starts the warning of a row that could not be given its value
_COMPARED = ("selected", "risk", "l2_error", "offset")  # To see that a fit is the stored one


class LateMeasures:
    """No one else may be writing to the folder."""

    def __init__(self, study: Study, manifest: Manifest, folder: Folder) -> None:
        self._study, self._manifest, self._folder = study, manifest, folder
        self._cells = Cells(manifest, _TABLE)
        self.computed = 0  # Rows that have been given their values

    def run(self, workers: Workers, observer: Observer, deadline: float) -> bool:
        """Returns whether it finished before the deadline."""
        if not (self._manifest.late_measures and self._manifest.estimators):
            return True
        waiting = dict(self._queues())
        if not waiting:
            return True
        observer.begin(self._study.name, sum(len(one) * one.rows_each for one in waiting.values()))
        try:
            paths = list(waiting)
            for start in range(0, len(paths), _PARTS_AT_ONCE):
                some = paths[start : start + _PARTS_AT_ONCE]
                schedule = Schedule([waiting[path] for path in some], workers, None, deadline)
                refits = []
                for result in filter(None, schedule.results()):
                    refits.append(parquet.decode(result.parts[_TABLE], skip=["support", "coef"])[0])
                    observer.advance(result.rows, None)
                if schedule.unfinished:
                    schedule.abandon()
                    return False
                for path in some:
                    self._amend(self._folder.read_part(path), stack(refits))
        finally:
            observer.end()
        return True

    def _queues(self) -> Iterator[tuple[Path, Queue]]:
        """For each part that lacks a measure, the work that makes its wanted rows again."""
        labels = len(self._manifest.estimators)
        for path, rows, stamp in own_parts(self._folder, _TABLE, KEYS):
            cell = self._cells.of(rows)
            if not (measures_lacking(stamp, self._manifest) and (cell >= 0).any()):
                continue
            flags = np.zeros((len(self._study.scenarios), labels), bool)
            flags.flat[cell[cell >= 0]] = True
            used = np.flatnonzero(flags.any(axis=1))
            scenarios = tuple(self._study.scenarios[index] for index in used)
            work = Work(
                self._study.seed, scenarios, {_TABLE: flags[used]}, timeout=self._study.timeout
            )
            yield path, Queue(work, np.unique(rows["replication"][cell >= 0]))

    def _amend(self, part: Part, refits: Rows) -> None:
        """The rows that this run does not ask for go to a part of their own, as they are."""
        manifest, is_wanted = self._manifest, self._cells.of(part.rows) >= 0
        rows = dict(select(part.rows, is_wanted))
        order = np.argsort(self._keys(refits))
        refits = take(
            refits, order[np.searchsorted(self._keys(refits), self._keys(rows), sorter=order)]
        )
        has_fit = rows["error"].codes < 0
        is_repeated = has_fit & _are_alike(rows, refits)
        for label in measures_lacking(part.stamp, manifest):
            rows[label] = np.where(is_repeated, refits[label], np.nan)
        _explain(rows, refits, np.flatnonzero(has_fit & ~is_repeated))
        usual = [name for name in columns_of(self._study.scenarios[0], _TABLE) if name in rows]
        rows = {name: rows[name] for name in usual} | rows
        stamp = with_measures(stamp_or_implied(part.stamp, manifest), manifest)
        stamp = stamp._replace(revisions=stamp.revisions | revisions_of(self._study.scenarios))
        self._folder.write_beside(part._replace(rows=rows, stamp=stamp), manifest.column_types)
        self._folder.rewrite(
            part._replace(rows=select(part.rows, ~is_wanted)), manifest.column_types
        )
        self.computed += length(rows)

    def _keys(self, rows: Rows) -> Ints:
        return rows["replication"].astype(np.int64) * self._cells.count + self._cells.of(rows)


def _are_alike(stored: Rows, refits: Rows) -> Bools:
    close = [
        np.isclose(stored[name], refits[name], rtol=1e-6, equal_nan=True) for name in _COMPARED
    ]
    return np.all(close, axis=0) & (refits["error"].codes < 0)


def _explain(rows: Rows, refits: Rows, unmeasured: Ints) -> None:
    """Say in the column `warning` why these rows have no value, in place of any earlier reason."""
    if "warning" not in rows and not len(unmeasured):
        return
    texts = rows.get("warning", null_column("warning", length(rows))).texts()
    warnings = [(text or "").partition(_NOT_MEASURED)[0].removesuffix("; ") for text in texts]
    errors = refits["error"].texts()
    for row in unmeasured:
        reason = _NOT_MEASURED + (errors[row] or "fitting again gave other numbers")
        warnings[row] = f"{warnings[row]}; {reason}" if warnings[row] else reason
    rows["warning"] = Labels.of([text or None for text in warnings])
