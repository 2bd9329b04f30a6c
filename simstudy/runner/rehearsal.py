"""Before `--fresh` or `--redo` deletes rows, making sure that new ones can replace them."""

import time
from collections.abc import Sequence
from dataclasses import replace

from simstudy.config.study import Study
from simstudy.core.errors import SimstudyError
from simstudy.runner.plan import Shard, plan
from simstudy.runner.schedule import Schedule
from simstudy.runner.task_queue import Queue
from simstudy.runner.workers.base import Workers
from simstudy.store.folder import TABLES, Folder
from simstudy.store.manifest import Manifest

_ATTEMPTS = (1, 32)  # Replications to try, at first and if those fail
_LEAST_SECONDS = 60.0  # Even `--max-time 0` deletes, so it has to allow for this.


def rehearse(
    study: Study,
    manifest: Manifest,
    folder: Folder,
    labels: Sequence[str],
    workers: Workers,
    deadline: float,
) -> bool:
    """Raise unless each label with good rows to lose gives a good row. False if time runs out.

    The labels are those of estimators and measures, and `diagnostics`. Nothing is stored.
    """
    if not any(map(folder.parts, TABLES)):
        return True
    needed = _with_good_rows(folder) & set(labels)
    succeeded, errors = set[str](), dict[str, str]()
    deadline = max(deadline, time.monotonic() + _LEAST_SECONDS)
    for attempts in _ATTEMPTS:
        few = replace(manifest, replications=min(attempts, manifest.replications))
        queues = plan(study, few, folder, Shard(), ignored=TABLES)
        schedule = Schedule(
            [_only(labels, queue, few) for queue in queues], workers, None, deadline
        )
        for result in filter(None, schedule.results()):
            succeeded |= result.succeeded
            errors = result.first_errors | errors
            if succeeded and needed <= succeeded:
                schedule.wind_down()
        schedule.abandon()
        if succeeded and needed <= succeeded:
            return True
        if schedule.unfinished:
            return False
    label = next(label for label in errors if label in needed - succeeded or not succeeded)
    raise SimstudyError(
        f"every fit of '{label}' failed in a trial, so nothing in {folder.path} was deleted. "
        f"The first error:\n{errors[label]}"
    )


def _with_good_rows(folder: Folder) -> set[str]:
    labels = {"diagnostics"} if folder.parts("diagnostics") else set()
    for _, rows, _ in folder.read("replications", ["estimator", "error"]):
        labels.update(rows["estimator"].take(rows["error"].codes < 0).present())
    return labels


def _only(labels: Sequence[str], queue: Queue, manifest: Manifest) -> Queue:
    missing = {table: flags for table, flags in queue.work.missing.items() if table in labels}
    has_measure = any(label in manifest.definitions["measures"] for label in labels)
    is_tried = [has_measure or label in labels for label in manifest.estimators]
    if any(is_tried):
        missing["replications"] = queue.work.missing["replications"] & is_tried
    return Queue(queue.work._replace(missing=missing), queue.waiting)
