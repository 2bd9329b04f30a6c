"""Reading a folder while a run is still filling it."""

import heapq
import math
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from pathlib import Path

from simstudy.store.folder import TABLES, Folder


class GrowingFolder(Folder):
    """For one reader in another thread, who gets each part once no earlier one can still come."""

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder.path)
        self.damaged = folder.damaged
        # Heaps, by name: one folder's paths may be written in several ways.
        self._unread = {
            table: [(path.name, path) for path in folder.parts(table)] for table in TABLES
        }
        self._complete_below, self._abandoned = 0.0, False
        self._changed = threading.Condition()

    def add(self, parts: dict[str, Path], complete_below: float) -> None:
        """No part that starts before the replication `complete_below` will follow these."""
        with self._changed:
            for table, path in parts.items():
                heapq.heappush(self._unread[table], (path.name, path))
            self._complete_below = complete_below
            self._changed.notify()

    def finish(self) -> None:
        self.add({}, math.inf)

    def abandon(self) -> None:
        self._abandoned = True
        self.finish()

    def _in_order(self, table: str) -> Iterator[Path]:
        unread = self._unread[table]

        def is_due() -> bool:
            if not unread:
                return self._complete_below == math.inf
            return self.first_replication(unread[0][1]) <= self._complete_below

        while True:
            with self._changed:
                self._changed.wait_for(is_due)
                if self._abandoned:
                    raise CancelledError
                if not unread:
                    return
                _, path = heapq.heappop(unread)
            yield path
