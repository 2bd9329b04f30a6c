"""Summarising a study while it runs, so that little is left to do when the last task ends."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from simstudy.analysis.summary import Summary, summarise_rows
from simstudy.runner.plan import Queue
from simstudy.store.folder import Folder
from simstudy.store.growing import GrowingFolder


class Follower:
    """Only for a folder that no other run is writing to."""

    def __init__(self, folder: Folder, queues: list[Queue]) -> None:
        manifest = folder.manifest()
        self._lacking = np.zeros(manifest.replications, np.int32)  # Queues, for each replication
        for queue in queues:
            self._lacking[queue.waiting] += 1
        self._complete, self._folder = 0, GrowingFolder(folder)
        self._thread = ThreadPoolExecutor(1)
        self._summary = self._thread.submit(summarise_rows, self._folder, manifest)

    def wrote(self, parts: dict[str, Path], replications: list[int]) -> None:
        self._lacking[replications] -= 1
        while self._complete < len(self._lacking) and not self._lacking[self._complete]:
            self._complete += 1
        self._folder.add(parts, self._complete)

    def summary(self) -> Summary:
        self._folder.finish()
        return self._summary.result()

    def close(self) -> None:
        self._folder.abandon()
        self._thread.shutdown()
