"""To do = wanted - stored."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from simstudy.arrays import Bools, Ints
from simstudy.config.scenarios import Scenario
from simstudy.config.study import Study
from simstudy.core.errors import InputError
from simstudy.runner.task import Work
from simstudy.runner.task_queue import Queue
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest
from simstudy.store.reading import Stored
from simstudy.store.stamps import Stamp, digests_of

_FLAGS_AT_ONCE = 2**22
_SHARD_FORM = "write I/N with I from 1 to N, as in --shard 2/8"


class Shard(NamedTuple):
    number: int = 1
    of: int = 1

    @staticmethod
    def read(text: str) -> "Shard":
        number, _, of = (part.strip() for part in text.partition("/"))
        if not (number.isdecimal() and of.isdecimal()):
            raise InputError(f"--shard {text}: {_SHARD_FORM}")
        return Shard(int(number), int(of)).checked()

    def checked(self) -> "Shard":
        if not 1 <= self.number <= self.of <= 10**6:
            raise InputError(f"--shard {self}: {_SHARD_FORM}")
        return self

    def __str__(self) -> str:
        return f"{self.number}/{self.of}"


def plan(
    study: Study, manifest: Manifest, folder: Folder, shard: Shard, ignored: Sequence[str] = ()
) -> list[Queue]:
    """Rows of the `ignored` estimators or tables count as missing."""
    stored = {table: Stored(folder, manifest, table, ignored) for table in manifest.current_tables}
    is_incomplete = np.zeros(manifest.replications, bool)
    for table in stored.values():
        is_incomplete[table.incomplete()] = True
    lacking = np.flatnonzero(is_incomplete)
    lacking = lacking[lacking % shard.of == shard.number - 1]
    groups: dict[object, list[int]] = {}
    for index, scenario in enumerate(study.scenarios):
        groups.setdefault(scenario.process.group, []).append(index)
    queues = []
    for indexes in map(np.array, groups.values()):
        for missing, replications in _patterns(stored, indexes, lacking):
            needed = np.any([flags.any(axis=1) for flags in missing.values()], axis=0)
            scenarios = tuple(study.scenarios[index] for index in indexes[needed])
            wanted = {table: flags[needed] for table, flags in missing.items()}
            stamps = _stamps(manifest, scenarios, wanted)
            work = Work(study.seed, scenarios, wanted, stamps, manifest.column_types, study.timeout)
            queues.append(Queue(work, replications))
    return queues


def revisions_of(scenarios: Sequence[Scenario]) -> dict[str, int]:
    """For each estimator whose numbers have ever changed in these scenarios, when they last did."""
    latest = np.max([scenario.revisions() for scenario in scenarios], axis=0).tolist()
    labels = [method.label for method in scenarios[0].methods]
    return {label: revision for label, revision in zip(labels, latest, strict=True) if revision}


def _stamps(
    manifest: Manifest, scenarios: Sequence[Scenario], missing: Mapping[str, Bools]
) -> dict[str, Stamp]:
    stamps = {}
    for table, flags in missing.items():
        labels = [manifest.labels(table)[place] for place in np.flatnonzero(flags.any(axis=0))]
        revisions = revisions_of(scenarios) if table == "replications" else {}
        stamps[table] = Stamp(digests_of(manifest, table, labels), revisions)
    return stamps


def _patterns(
    stored: dict[str, Stored], scenarios: Ints, replications: Ints
) -> Iterator[tuple[dict[str, Bools], Ints]]:
    """Each distinct set of missing rows, with the replications that lack it."""
    widths = [len(table.cells.labels) for table in stored.values()]
    step = max(_FLAGS_AT_ONCE // (len(scenarios) * sum(widths)), 1)
    runs_by_pattern: dict[bytes, list[Ints]] = {}
    for start in range(0, len(replications), step):
        some = replications[start : start + step]
        flags = np.concatenate([table.lacks(scenarios, some) for table in stored.values()], axis=2)
        # Neighbouring replications mostly lack the same rows, so they are taken in runs.
        changes = (flags[1:] != flags[:-1]).any(axis=(1, 2)).nonzero()[0] + 1
        for first, run in zip([0, *changes], np.split(some, changes), strict=True):
            runs_by_pattern.setdefault(flags[first].tobytes(), []).append(run)
    for pattern, runs in runs_by_pattern.items():
        flags = np.frombuffer(pattern, bool).reshape(len(scenarios), sum(widths))
        tables = zip(stored, np.split(flags, np.cumsum(widths)[:-1], axis=1), strict=True)
        if missing := {table: part for table, part in tables if part.any()}:
            yield missing, np.concatenate(runs)
