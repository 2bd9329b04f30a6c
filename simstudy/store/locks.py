"""Who may write to a folder: one run, or the shards of one split.

The locks are the operating system's, so a run that dies holds none. Where the file system has no
such locks, they are leases: files that a run keeps fresh, and that lapse soon after it dies.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLease, Timeout

from simstudy.core.errors import InputError, SimstudyError

LEASE_SECONDS = 15.0
_RENEWAL_SECONDS = 1.0


class Writer:
    """One run's right to write. `shard` is "I/N"; a whole run is shard 1/1."""

    def __init__(self, folder: Path, shard: str = "1/1") -> None:
        self._folder, self._shard = folder / ".locks", shard

    def __enter__(self) -> "Writer":
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._own = self._lock(
                self._folder / f"{self._shard.replace('/', '-of-')}{self._ending}"
            )
            self._turn = self._lock(self._folder / ("turn" if self._has_locks else "turn.lease"))
            with self._turn:
                for other in self._live_shards():
                    self._check_cooperates(other)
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

    def _check_cooperates(self, other: str) -> None:
        if other == self._shard or other.split("/")[1] != self._shard.split("/")[1]:
            who = "another run" if other == "1/1" else f"shard {other}"
            raise InputError(
                f"{self._folder.parent} is in use by {who}; wait for it, or give this "
                "study another `name` or --results folder"
            )

    @cached_property
    def _has_locks(self) -> bool:
        try:
            with FileLock(self._folder / "probe", timeout=0, fallback_to_soft=False):
                return True
        except Timeout:
            return True
        except (OSError, NotImplementedError):
            return False

    @property
    def _ending(self) -> str:
        return ".lock" if self._has_locks else ".lease"

    def _lock(self, path: Path) -> BaseFileLock:
        if self._has_locks:
            return FileLock(path)
        return SoftFileLease(
            path, lease_duration=LEASE_SECONDS, heartbeat_interval=_RENEWAL_SECONDS
        )

    def _live_shards(self) -> list[str]:
        paths = list(self._folder.glob(f"*-of-*{self._ending}"))
        if self._own.is_locked:
            paths = [path for path in paths if path.name != Path(self._own.lock_file).name]
        with ThreadPoolExecutor(min(max(len(paths), 1), 256)) as probes:  # Leases take a while.
            are_held = list(probes.map(self._is_held, paths))
        held = [path for path, is_held in zip(paths, are_held, strict=True) if is_held]
        return [path.stem.replace("-of-", "/") for path in held]

    def _is_held(self, path: Path) -> bool:
        """A lease is held if it is renewed while it is being watched, and lapses if it is not."""
        renewed, lock = _modified(path), self._lock(path)
        try:
            lock.acquire(
                timeout=0 if self._has_locks else 2 * LEASE_SECONDS,
                cancel_check=lambda: _modified(path) not in (renewed, None),
            )
        except Timeout:
            return True
        lock.release()
        with suppress(OSError):
            path.unlink()
        return False


def _modified(path: Path) -> int | None:
    with suppress(OSError):
        return path.stat().st_mtime_ns
    return None
