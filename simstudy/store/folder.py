"""The layout of a results folder, and the parts of its tables."""

import hashlib
import io
import re
import secrets
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simstudy.arrays import Floats
from simstudy.core import names
from simstudy.core.errors import InputError
from simstudy.store import parquet
from simstudy.store.files import Draft, csv_text, write_file
from simstudy.store.manifest import Manifest
from simstudy.store.rows import LISTS, Rows, length, null_column
from simstudy.store.stamps import Stamp
from simstudy.version import __version__

TABLES = ("replications", "diagnostics", "paths")
KEYS = ("scenario", "replication", "estimator")


class Part(NamedTuple):
    """One Parquet file of a table."""

    path: Path
    rows: Rows
    stamp: Stamp | None  # Parts of format 1 have none.


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest_file, self.truth_file = path / "study.json", path / "truth.npz"
        self.scenarios_file = path / "scenarios.csv"
        self.summary_file, self.summary_cache = path / "summary.csv", path / ".summary.json"
        self.claims_file, self.report_file = path / "claims.csv", path / "report.html"
        self.damaged: dict[Path, None] = {}  # Parts that could not be read
        self.has_repeats = False  # Whether a reader has met some row twice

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
        known = self.directions() if self.truth_file.exists() else {}
        if not self.truth_file.exists() or not set(directions) <= set(known):
            content = io.BytesIO()
            np.savez_compressed(content, allow_pickle=False, **{**known, **directions})
            write_file(self.truth_file, content.getvalue())
        write_file(self.manifest_file, manifest.to_json())
        text = csv_text(manifest.settings_columns(manifest.scenarios + manifest.earlier))
        write_file(self.scenarios_file, text)

    def directions(self) -> dict[str, Floats]:
        try:
            with np.load(self.truth_file, allow_pickle=False) as stored:
                return dict(stored)
        except Exception:  # NumPy and zipfile raise many kinds.
            cause = "is missing or damaged; delete it and run the study again to rebuild it"
            raise InputError(f"{self.truth_file} {cause}") from None

    def parts(self, table: str) -> list[Path]:
        """In order of their first replication."""
        return sorted((self.path / table).glob("part-????????-*.parquet"))

    @staticmethod
    def first_replication(part: Path) -> int:
        """No row of the part comes before this one."""
        return int(part.name.split("-")[1])

    def read(
        self, table: str, columns: Sequence[str] | None = None, skip: Sequence[str] = ()
    ) -> Iterator[Part]:
        """Every part that is whole. The others are listed in `damaged`."""
        for path in self.parts(table):
            try:
                yield self.read_part(path, columns, skip)
            except parquet.DamagedPart:
                self.damaged[path] = None

    @staticmethod
    def read_part(
        path: Path, columns: Sequence[str] | None = None, skip: Sequence[str] = ()
    ) -> Part:
        content = path.read_bytes()
        expected = re.match(r"part-\d+-[0-9a-f]+-([0-9a-f]{8})", path.name)  # Format 1 has none.
        if expected and expected[1] != _checksum(content):
            raise parquet.DamagedPart
        return Part(path, *parquet.decode(content, columns, skip))

    def draft_part(self, table: str, first_replication: int, content: parquet.Content) -> Draft:
        """Some readers open every file in a table's folder, so drafts are written outside it."""
        name = f"part-{first_replication:08d}-{secrets.token_hex(8)}-{_checksum(content)}.parquet"
        draft = Draft(self.path / table / name, self.path)
        with draft.open() as file:
            file.write(content)
        return draft

    def rewrite(self, part: Part, types: parquet.ColumnTypes) -> None:
        """Replace a part's file by these rows. A crash in between leaves rows twice, not lost."""
        if length(part.rows):
            self.write_beside(part, types)
        part.path.unlink()

    def write_beside(self, part: Part, types: parquet.ColumnTypes) -> None:
        """Write these rows as a new part, in the same place in the table's order."""
        table, first = part.path.parent.name, self.first_replication(part.path)
        self.draft_part(table, first, parquet.encode(part.rows, types, part.stamp)).finish()

    def set_aside_damaged(self) -> list[Path]:
        """Move unreadable parts out of every reader's way, without deleting them."""
        damaged = list(self.damaged)
        self.damaged.clear()
        for path in damaged:
            self._set_aside(path)
        return damaged

    def _set_aside(self, path: Path) -> None:
        (self.path / "damaged").mkdir(exist_ok=True)
        name = path.name.removeprefix(".").removesuffix(".damaged")
        path.replace(self.path / "damaged" / f"{path.parent.name}-{name}.damaged")

    def clear(self, tables: Sequence[str] = TABLES) -> None:
        for table in tables:
            for path in self.parts(table):
                path.unlink()

    def forget(self) -> None:
        """Delete everything that simstudy wrote here, and nothing else."""
        self.clear()
        derived = (self.summary_file, self.summary_cache, self.claims_file, self.report_file)
        for path in (*derived, self.manifest_file, self.truth_file):
            path.unlink(missing_ok=True)

    def remove_leftovers(self) -> None:
        """Drafts that no one will finish. Call it only when no other run is writing."""
        for path in self.path.glob(".part-*.tmp"):
            path.unlink(missing_ok=True)
        for table in TABLES:  # Format 1 kept drafts and damaged parts among the others.
            for path in (self.path / table).glob(".part-*.tmp"):
                path.unlink(missing_ok=True)
            for path in (self.path / table).glob(".part-*.damaged"):
                self._set_aside(path)

    def refuse_to_overwrite(self, path: Path) -> None:
        """Raise if writing to `path` would damage this folder."""
        files = (
            self.manifest_file,
            self.truth_file,
            self.scenarios_file,
            self.summary_file,
            self.claims_file,
        )
        is_own_file = path.resolve() in [file.resolve() for file in files]
        if is_own_file or path.resolve().parent in [self.path.resolve() / name for name in TABLES]:
            raise InputError(f"{path} belongs to the results folder itself; choose another name")

    def columns(self, table: str) -> list[str]:
        """Of all the parts together. A user's estimator may record numbers that others do not."""
        return list(dict.fromkeys(chain(*map(parquet.column_names, self.parts(table)))))

    def align_columns(self, table: str, types: parquet.ColumnTypes) -> list[str]:
        """Give every part the same columns, since other readers go by the first part's."""
        everything = self.columns(table)
        for path in self.parts(table):
            if parquet.column_names(path) not in ([], everything):
                with suppress(parquet.DamagedPart):  # It is not to be given a new checksum.
                    part = self.read_part(path)
                    count = length(part.rows)
                    rows = {
                        name: part.rows.get(name, null_column(name, count))
                        for name in everything
                        if name not in LISTS.values()
                    }
                    self.rewrite(part._replace(rows=rows), types)
        return everything

    def fingerprint(self) -> str:
        """Changes whenever anything that a summary is made from does."""
        statuses = {path.name: path.stat() for table in TABLES for path in self.parts(table)}
        states = [(name, status.st_size, status.st_mtime_ns) for name, status in statuses.items()]
        sources = self.manifest_file.read_bytes() + repr([__version__, states]).encode()
        return hashlib.sha256(sources).hexdigest()


def _checksum(content: parquet.Content) -> str:
    """Parquet's own checksums leave out the pages' headers and the file's footer."""
    return f"{zlib.crc32(content):08x}"
