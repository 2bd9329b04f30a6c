"""Running one study into its folder. Resuming, extending and `--until` are all the same loop."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from simstudy.analysis.summary import Summary, summarise
from simstudy.analysis.summary_files import finalise
from simstudy.config.study import Study
from simstudy.core.errors import InputError
from simstudy.core.names import choose
from simstudy.runner.gaps import Gap, gap_notes
from simstudy.runner.late_measures import LateMeasures
from simstudy.runner.manifests import directions_of, manifest_of, reconciled, redoable
from simstudy.runner.plan import Shard, plan
from simstudy.runner.precision import Until, first_round
from simstudy.runner.rehearsal import rehearse
from simstudy.runner.rounds import Observer, Round
from simstudy.runner.workers.base import Workers
from simstudy.store.folder import Folder
from simstudy.store.locks import Writer
from simstudy.store.manifest import Manifest
from simstudy.store.ownership import check_ownership
from simstudy.store.pruning import delete_for_redo, delete_repeated_rows


class SessionOptions(NamedTuple):
    fresh: bool = False
    redo: Sequence[str] = ()
    shard: Shard = Shard()
    until: Until | None = None
    deadline: float = math.inf  # On the clock of time.monotonic


@dataclass
class RunOutcome:
    computed: int = 0  # Rows that this run added
    failed: int = 0  # In the whole study, or in a shard that left the summary to another
    stopped_early: bool = False
    summarised: bool = False


class Session:
    def __init__(
        self, study: Study, folder: Folder, options: SessionOptions, observer: Observer
    ) -> None:
        self.study, self.folder, self.options, self.observer = study, folder, options, observer
        self.manifest = manifest_of(study, options.shard)
        self.redo = [
            choose("label for --redo", name, redoable(self.manifest)) for name in options.redo
        ]
        if options.until and options.shard.of > 1:
            raise InputError("--until needs every replication, so it cannot be used with --shard")
        self.until = options.until.checked(self.manifest) if options.until else None
        self.outcome, self._gaps = RunOutcome(), set[Gap]()
        self.has_yet_to_delete = bool(options.fresh or self.redo)

    def expected_manifest(self, alone: bool = True) -> Manifest:
        """Raises if the folder cannot take this run. Changes nothing."""
        check_ownership(self.folder)
        if self.options.fresh:
            return self.manifest
        return reconciled(self.folder, self.study, self.manifest, self.redo, alone)

    def run(self, workers: Workers) -> None:
        check_ownership(self.folder)  # Before the lock leaves its mark there
        with Writer(self.folder.path, str(self.options.shard)) as writer:
            if self.has_yet_to_delete and not self._may_delete(writer, workers):
                self.outcome.stopped_early = True
                return
            with writer.turn() as alone:
                self._open(alone)
            for note in self.study.notes:
                self.observer.note(note)
            while True:
                self._compute_what_is_missing(workers)
                with writer.turn() as alone:
                    if not alone or self._conclude(
                        workers
                    ):  # The last shard to end writes the summary.
                        writer.leave()
                        break
        for note in gap_notes(self._gaps):
            self.observer.note(note)

    def _may_delete(self, writer: Writer, workers: Workers) -> bool:
        with writer.turn() as alone:
            self._refuse_to_delete_others_rows(alone)
            manifest = self.expected_manifest(alone)
        labels = redoable(manifest) if self.options.fresh else self.redo
        return rehearse(self.study, manifest, self.folder, labels, workers, self.options.deadline)

    def _refuse_to_delete_others_rows(self, alone: bool) -> None:
        folder, own = self.folder, set(self.manifest.shards)
        is_shard_of_stored = own and folder.manifest_file.exists()
        if is_shard_of_stored and (not alone or set(folder.manifest().shards) - own):
            raise InputError(
                f"--fresh and --redo would delete other shards' rows in {folder.path}; run "
                "them once with --max-time 0 and no --shard, then start the shards"
            )

    def _open(self, alone: bool) -> None:
        """Delete what the options ask to, and write the new definitions."""
        folder, most = self.folder, self.study.replications
        if self.has_yet_to_delete:
            self._refuse_to_delete_others_rows(alone)
        self.manifest = self.expected_manifest(alone)
        if self.options.fresh:
            folder.forget()
        if "diagnostics" in self.redo:
            folder.clear(["diagnostics"])
        if self.redo:
            delete_for_redo(folder, self.manifest, self.redo)
        self.has_yet_to_delete = False
        if alone:
            folder.remove_leftovers()
        self._ask_for(first_round(folder, self.manifest, most) if self.until else most)

    def _ask_for(self, replications: int) -> None:
        self.manifest = replace(self.manifest, replications=replications)
        self.folder.write_manifest(self.manifest, directions_of(self.study)[1])

    def _compute_what_is_missing(self, workers: Workers) -> None:
        queues = plan(self.study, self.manifest, self.folder, self.options.shard)
        self._set_aside_damaged()
        if not queues:
            return
        self.folder.summary_file.unlink(missing_ok=True)  # It is about to be out of date.
        work = Round(self.study.name, queues, self.folder, self.observer)
        try:
            self.outcome.stopped_early = not work.run(workers, self.options.deadline)
        finally:
            self.outcome.computed += work.computed
            self.outcome.failed += work.failed
            self._gaps |= work.gaps
            if self.options.shard.of == 1:
                self.folder.remove_leftovers()

    def _conclude(self, workers: Workers) -> bool:
        """Summarise, and say whether the run is over."""
        self.manifest = self.folder.manifest()  # Another shard may have added to it.
        self._add_late_measures(workers)
        summary = summarise(self.folder, self.manifest)
        if self._set_aside_damaged():
            return False
        if self.folder.has_repeats:
            delete_repeated_rows(self.folder, self.manifest)
        finalise(self.folder, self.manifest, summary)
        self.outcome.failed, self.outcome.summarised = summary.failed, True
        if self.until is None or self.outcome.stopped_early:
            return True
        return self._is_precise_enough(self.until, summary)

    def _add_late_measures(self, workers: Workers) -> None:
        late = LateMeasures(self.study, self.manifest, self.folder)
        if not late.run(workers, self.observer, self.options.deadline):
            self.outcome.stopped_early = True
        self.outcome.computed += late.computed

    def _is_precise_enough(self, until: Until, summary: Summary) -> bool:
        """If not, and if more replications are allowed, ask for them."""
        worst = until.largest_mcse(self.folder, self.manifest, summary)
        done = self.manifest.replications
        if worst > until.mcse and done < self.study.replications:
            self._ask_for(min(until.next_round(done, worst), self.study.replications))
            return False
        self.observer.note(until.conclusion(done, worst))
        return True

    def _set_aside_damaged(self) -> bool:
        damaged = self.folder.set_aside_damaged()
        for path in damaged:
            self.observer.note(f"{path} is damaged or truncated; its rows will be computed again.")
        return bool(damaged)
