"""Who may write to a folder: one run, or the shards of one split.

The locks are the operating system's, so a run that dies holds none.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from simstudy.core.errors import InputError, SimstudyError


class Writer:
    """One run's right to write. `shard` is "I/N"; a whole run is shard 1/1."""

    def __init__(self, folder: Path, shard: str = "1/1") -> None:
        self._folder, self._shard = folder / ".locks", shard
        self._own = FileLock(self._folder / f"{shard.replace('/', '-of-')}.lock")
        self._turn = FileLock(self._folder / "turn")

    def __enter__(self) -> "Writer":
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with self._turn:
                for other in self._live_shards():
                    if other == self._shard or other.split("/")[1] != self._shard.split("/")[1]:
                        who = "another run" if other == "1/1" else f"shard {other}"
                        raise InputError(
                            f"{self._folder.parent} is in use by {who}; wait for it, or give this "
                            "study another `name` or --results folder"
                        )
                self._own.acquire()
        except OSError as error:
            raise SimstudyError(
                f"cannot write to {self._folder.parent}: {error.strerror}"
            ) from None
        return self

    def __exit__(self, *_: object) -> None:
        self.leave()

    @contextmanager
    def turn(self) -> Iterator[bool]:
        """Sole use of the files that all shards share. Yields whether no other shard is running."""
        with self._turn:
            yield not self._live_shards()

    def leave(self) -> None:
        self._own.release(force=True)

    def _live_shards(self) -> list[str]:
        live = []
        for path in self._folder.glob("*-of-*.lock"):
            if not (self._own.is_locked and path.name == Path(self._own.lock_file).name):
                try:
                    with FileLock(path, timeout=0):
                        pass
                    with suppress(OSError):
                        path.unlink()
                except Timeout:
                    live.append(path.stem.replace("-of-", "/"))
        return live
