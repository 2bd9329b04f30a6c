"""Running one study into its folder. Resuming, extending and `--until` are all the same loop."""

import math
import re
import time
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple, Protocol

from simstudy.analysis.finishing import finalise
from simstudy.analysis.summary import largest_mcse, summarise
from simstudy.config.study import Study
from simstudy.core import names
from simstudy.core.columns import POOLED, STANDARD_MEASURES
from simstudy.core.errors import InputError, SimstudyError
from simstudy.runner.following import Follower
from simstudy.runner.opening import (
    delete_for_redo,
    directions_of,
    manifest_of,
    reconciled,
    redo_targets,
)
from simstudy.runner.plan import Queue, Shard, plan
from simstudy.runner.schedule import Schedule
from simstudy.runner.task import TaskResult
from simstudy.runner.workers import Workers
from simstudy.store.files import Draft
from simstudy.store.folder import Folder
from simstudy.store.locks import Writer
from simstudy.store.manifest import Manifest
from simstudy.store.reading import Stored

_FIRST_ROUND = 100  # Replications before `--until` trusts a standard error
_HOPELESS_REPLICATIONS = 16


class Until(NamedTuple):
    measure: str
    mcse: float

    @staticmethod
    def read(text: str) -> "Until":
        found = re.fullmatch(r"(.+)=\s*(\d*\.?\d+(?:[eE]-?\d+)?)\s*", text)
        if not found or float(found[2]) <= 0:
            raise InputError(f"--until {text}: write MEASURE=MCSE, as in --until risk=0.005")
        return Until(found[1].strip(), float(found[2]))


class Options(NamedTuple):
    fresh: bool = False
    redo: Sequence[str] = ()
    shard: Shard = Shard()
    until: Until | None = None
    deadline: float = math.inf  # On the clock of time.monotonic


class Observer(Protocol):
    def note(self, message: str) -> None: ...
    def begin(self, name: str, rows: int) -> None: ...
    def advance(self, rows: int, seconds_left: float | None) -> None: ...
    def end(self) -> None: ...


class Outcome(NamedTuple):
    computed: int = 0  # Rows that this run added
    failed: int = 0  # In the whole study, or in a shard that left the summary to another
    stopped_early: bool = False
    summarised: bool = False


def run_in_turn(sessions: "Sequence[Session]", workers: Workers) -> "Generator[Session]":
    """Yield each session as it ends. The workers begin the next while one is being summarised."""
    with ExitStack() as stack:
        stack.enter_context(closing(sessions[0])).begin(workers)
        for session, following in zip_longest(sessions, sessions[1:]):
            session.work()
            fault = None
            try:
                if following:
                    stack.enter_context(closing(following)).begin(workers)
            except Exception as error:
                fault = error  # It can wait until this study is safely finished.
            session.finish()
            yield session
            if fault:
                raise fault


class Session:
    """Call `begin`, `work` and `finish` in turn, and `close` in any case."""

    def __init__(self, study: Study, folder: Folder, options: Options, observer: Observer) -> None:
        self.study, self.folder, self.options, self.observer = study, folder, options, observer
        self.manifest = manifest_of(study, options.shard)
        self.redo = redo_targets(self.manifest, options.redo)
        self.until = options.until and _checked(options.until, self.manifest, options.shard)
        self.outcome = Outcome()
        self._held, self._over = ExitStack(), False
        self._follower: Follower | None = None

    def expected_manifest(self, alone: bool = True) -> Manifest:
        """Raises if the folder cannot take this run. Changes nothing."""
        if self.options.fresh:
            return self.manifest
        return reconciled(self.folder, self.manifest, self.redo, alone)

    def begin(self, workers: Workers) -> None:
        """Take the folder, and set the first tasks going."""
        self._workers = workers
        self._writer = self._held.enter_context(Writer(self.folder.path, str(self.options.shard)))
        with self._writer.turn() as alone:
            self._open(alone)
        self._begin_round()

    def work(self) -> None:
        """Go on until the workers are no longer needed."""
        for note in self.study.notes:
            self.observer.note(note)
        self._work_round()
        if self.until:  # Only the summary can say whether they are.
            self.finish()

    def finish(self) -> None:
        while not self._over:
            with self._writer.turn() as alone:
                # The last shard to finish writes the summary.
                self._over = not alone or self._conclude()
                if self._over:
                    self._writer.leave()
            if not self._over:
                self._begin_round()
                self._work_round()
        self.close()

    def close(self) -> None:
        self._held.close()

    def _open(self, alone: bool) -> None:
        folder, own = self.folder, set(self.manifest.shards)
        deletes = (self.options.fresh or self.redo) and folder.manifest_file.exists()
        if deletes and own and (not alone or set(folder.manifest().shards) - own):
            raise InputError(
                f"--fresh and --redo would delete other shards' rows in {folder.path}; run "
                "them once with --max-time 0 and no --shard, then start the shards"
            )
        self.manifest = self.expected_manifest(alone)
        if self.options.fresh:
            folder.forget()
        delete_for_redo(folder, self.redo)  # Before the new definitions are written
        if alone:
            folder.remove_leftovers()
        self._ask_for(self._first_round() if self.until else self.study.replications)

    def _first_round(self) -> int:
        tables = [table for table in self.manifest.current_tables if table != "paths"]
        gaps = [
            gap for t in tables for gap in Stored(self.folder, self.manifest, t).incomplete()[:1]
        ]
        complete = int(min(gaps, default=self.study.replications))
        return min(max(complete, _FIRST_ROUND), self.study.replications)

    def _ask_for(self, replications: int) -> None:
        self.manifest = replace(self.manifest, replications=replications)
        self.folder.write_manifest(self.manifest, directions_of(self.study)[1])

    def _begin_round(self) -> None:
        """A round is one pass over what the folder lacks."""
        self._queues = queues = plan(self.study, self.manifest, self.folder, self.options.shard)
        self._rows = sum(len(queue) * queue.rows_each for queue in queues)
        self._set_aside_damaged()
        self._follower = None
        if queues:
            self.folder.summary_file.unlink(missing_ok=True)  # It is about to be out of date.
            if self._workers.parallel and self.options.shard.of == 1:
                self._follower = self._held.enter_context(closing(Follower(self.folder, queues)))
        self._schedule = Schedule(queues, self._workers, self.folder.path, self.options.deadline)
        self._schedule.start()

    def _work_round(self) -> None:
        if not self._queues:
            return
        self.observer.begin(self.study.name, self._rows)
        try:
            self._store(self._schedule, self._queues)
        finally:
            self.observer.end()
            if self.options.shard.of == 1:
                self.folder.remove_leftovers()
        self.outcome = self.outcome._replace(stopped_early=self._schedule.unfinished)

    def _store(self, schedule: Schedule, queues: list[Queue]) -> None:
        # Failures wait for the first success. If none comes, the fault is in the set-up, and a
        # folder full of errors would only have to be deleted.
        proven = any(self.folder.parts(table) for table in self.manifest.current_tables)
        held, started = [], time.monotonic()
        for result in schedule.results():
            held.append(result)
            proven = proven or not result.all_failed
            self.observer.advance(result.rows, schedule.seconds_left())
            if proven:
                self._write(held)
            elif _is_hopeless(held, queues, time.monotonic() - started):
                break
        if held:
            lead = f"every fit failed, so {self.folder.path} holds no rows"
            raise SimstudyError(f"{lead}. The first error:\n{held[0].first_error}")

    def _write(self, results: list[TaskResult]) -> None:
        while results:
            result = results.pop()
            paths = {}
            for table, part in result.parts.items():
                if not isinstance(part, Draft):
                    part = self.folder.draft_part(table, min(result.done), part)
                part.finish()
                paths[table] = part.path
            if self._follower:
                self._follower.wrote(paths, result.done)
            self.outcome = Outcome(
                self.outcome.computed + result.rows, self.outcome.failed + result.failed
            )

    def _conclude(self) -> bool:
        """Summarise, and say whether the run is over."""
        self.manifest = self.folder.manifest()  # Another shard may have added to it.
        follower = self._follower
        summary = follower.summary() if follower else summarise(self.folder, self.manifest)
        if self._set_aside_damaged():
            return False
        finalise(self.folder, self.manifest, summary)
        self.outcome = self.outcome._replace(failed=summary.failed, summarised=True)
        if self.until is None or self.outcome.stopped_early:
            return True
        worst, done = largest_mcse(summary, self.until.measure), self.manifest.replications
        if worst <= self.until.mcse or math.isnan(worst) or done >= self.study.replications:
            verb = "met" if worst <= self.until.mcse else "not met"
            self.observer.note(
                f"Target {verb}: after {done:,} replications the largest standard error of "
                f"{self.until.measure} is {worst:.3g}."
            )
            return True
        growth = min(max(1.05 * (worst / self.until.mcse) ** 2, 1.1), 10)
        self._ask_for(min(math.ceil(done * growth), self.study.replications))
        return False

    def _set_aside_damaged(self) -> bool:
        damaged = self.folder.set_aside_damaged()
        for path in damaged:
            self.observer.note(f"{path} is damaged or truncated; its rows will be computed again.")
        return bool(damaged)


def _is_hopeless(failures: list[TaskResult], queues: list[Queue], seconds: float) -> bool:
    all_tried = all(queue.seconds_each or not queue for queue in queues)
    enough = sum(len(result.done) for result in failures) >= _HOPELESS_REPLICATIONS
    return (all_tried and enough) or (seconds > 10 and len(failures) >= max(len(queues), 2))


def _checked(until: Until, manifest: Manifest, shard: Shard) -> Until:
    if shard.of > 1:
        raise InputError("--until needs every replication, so it cannot be used with --shard")
    of_fits = [*STANDARD_MEASURES, *POOLED, *manifest.definitions["measures"]]
    known = [*(of_fits if manifest.estimators else []), *manifest.diagnostics]
    return until._replace(measure=names.choose("measure for --until", until.measure, known))
