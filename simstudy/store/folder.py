"""The layout of a results folder, and the parts of its tables."""

import hashlib
import io
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from simstudy.arrays import Bools, Floats
from simstudy.core import names
from simstudy.core.errors import InputError
from simstudy.store import parquet
from simstudy.store.files import Draft, csv_text, write_file
from simstudy.store.manifest import Manifest
from simstudy.store.rows import Rows, length, select

TABLES = ("replications", "diagnostics", "paths")
KEYS = ("scenario", "replication", "estimator")


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest_file, self._truth_file = path / "study.json", path / "truth.npz"
        self.summary_file, self.summary_cache = path / "summary.csv", path / ".summary.json"
        self.claims_file, self.report_file = path / "claims.csv", path / "report.html"
        self.damaged: dict[Path, None] = {}  # Parts that could not be read

    @staticmethod
    def find(study: str | Path, parent: Path) -> "Folder":
        """A results folder by its path, or by its name under `parent`."""
        for path in (Path(study), parent / study):
            if (path / "study.json").is_file():
                return Folder(path)
        if Path(study).is_dir() or (parent / study).is_dir():
            raise InputError(f"{study} holds no results (no study.json); `simstudy run` makes them")
        stored = [folder.path.name for folder in Folder.all_under(parent)]
        if found := names.match(study, stored):
            return Folder(parent / found)
        raise InputError(f"{names.unknown('study', study, stored)} (looked in {parent})")

    @staticmethod
    def all_under(parent: Path) -> list["Folder"]:
        return [Folder(path.parent) for path in sorted(parent.glob("*/study.json"))]

    def manifest(self) -> Manifest:
        return Manifest.from_json(self.manifest_file.read_bytes(), str(self.manifest_file))

    def write_manifest(self, manifest: Manifest, directions: Mapping[str, Floats]) -> None:
        """`directions` are the true coefficients at C = 1, by the names that the manifest uses."""
        known = self.directions() if self._truth_file.exists() else {}
        if not self._truth_file.exists() or not set(directions) <= set(known):
            content = io.BytesIO()
            np.savez_compressed(content, allow_pickle=False, **{**known, **directions})
            write_file(self._truth_file, content.getvalue())
        write_file(self.manifest_file, manifest.to_json())
        text = csv_text(manifest.settings_columns(manifest.scenarios + manifest.earlier))
        write_file(self.path / "scenarios.csv", text)

    def directions(self) -> dict[str, Floats]:
        try:
            with np.load(self._truth_file, allow_pickle=False) as stored:
                return dict(stored)
        except Exception:  # NumPy and zipfile raise many kinds.
            cause = "is missing or damaged; delete it and run the study again to rebuild it"
            raise InputError(f"{self._truth_file} {cause}") from None

    def parts(self, table: str) -> list[Path]:
        """In order of their first replication."""
        return sorted((self.path / table).glob("part-????????-*.parquet"))

    @staticmethod
    def first_replication(part: Path) -> int:
        """No row of the part comes before this one."""
        return int(part.name.split("-")[1])

    def read(
        self, table: str, columns: Sequence[str] | None = None, skip: Sequence[str] = ()
    ) -> Iterator[tuple[Path, Rows]]:
        for path in self._in_order(table):
            try:
                yield path, parquet.decode(path, columns, skip)
            except parquet.DamagedPart:
                self.damaged[path] = None

    def _in_order(self, table: str) -> Iterable[Path]:
        return self.parts(table)

    def draft_part(self, table: str, first_replication: int, content: parquet.Content) -> Draft:
        name = f"part-{first_replication:08d}-{secrets.token_hex(8)}.parquet"
        with (draft := Draft(self.path / table / name)).open() as file:
            file.write(content)
        return draft

    def set_aside_damaged(self) -> list[Path]:
        """Hide unreadable parts from every reader, without deleting them."""
        damaged = list(self.damaged)
        self.damaged.clear()
        for path in damaged:
            path.replace(path.with_name(f".{path.name}.damaged"))
        return damaged

    def keep_only(self, table: str, keeps: Callable[[Rows], Bools]) -> None:
        for path, rows in self.read(table):
            remaining = select(rows, keeps(rows))
            if length(remaining) == 0:
                path.unlink()
            elif remaining is not rows:
                write_file(path, parquet.encode(remaining))

    def clear(self, tables: Sequence[str] = TABLES) -> None:
        for table in tables:
            for path in self.parts(table):
                path.unlink()

    def forget(self) -> None:
        """Delete everything that simstudy wrote here, and nothing else."""
        self.clear()
        derived = (self.summary_file, self.summary_cache, self.claims_file, self.report_file)
        for path in (*derived, self.manifest_file, self._truth_file):
            path.unlink(missing_ok=True)

    def remove_leftovers(self) -> None:
        """Drafts that no one will finish. Call it only when no other run is writing."""
        for table in TABLES:
            for path in (self.path / table).glob(".part-*.tmp"):
                path.unlink(missing_ok=True)

    def owns(self, path: Path) -> bool:
        """Whether writing to `path` would damage this folder."""
        path, root = path.resolve(), self.path.resolve()
        own = ("summary.csv", "scenarios.csv", "claims.csv")
        return path in [root / name for name in own] or path.parent in [
            root / name for name in TABLES
        ]

    def columns(self, table: str) -> list[str]:
        """Of all the parts together. A user's estimator may record numbers that others do not."""
        return list(dict.fromkeys(chain(*map(parquet.column_names, self.parts(table)))))

    def align_columns(self, table: str) -> list[str]:
        """Give every part the same columns, since other readers go by the first part's."""
        everything = self.columns(table)
        for path in self.parts(table):
            if 0 < len(parquet.column_names(path)) < len(everything):
                rows = parquet.decode(path)
                null = np.full(length(rows), np.nan)
                whole = {name: rows.get(name, null) for name in everything if name != "support"}
                write_file(path, parquet.encode(whole))
        return everything

    def fingerprint(self) -> str:
        """Changes whenever anything that a summary is made from does."""
        parts = [path for table in TABLES for path in self.parts(table)]
        states = [
            (path.name, (status := path.stat()).st_size, status.st_mtime_ns) for path in parts
        ]
        return hashlib.sha256(self.manifest_file.read_bytes() + repr(states).encode()).hexdigest()
