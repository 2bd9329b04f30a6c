"""The record, kept in a results folder, of the figures' files that were written from it.

It is how figures that the study no longer has are removed, and nothing else is. A file counts as
the study's only while its bytes are those that were written.
"""

import hashlib
import json
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from simstudy.core.errors import SimstudyError
from simstudy.store.files import write_file

_RECORD = ".figures.json"


class _WrittenFile(NamedTuple):
    digest: str
    edition: str  # Changes with the numbers or the figure's options.


_Files = dict[str, _WrittenFile]  # Of one folder of figures, by their names


class WrittenFiles:
    def __init__(self, figures: Path, results: Path) -> None:
        self._figures, self._results = figures, results
        self._by_folder = _read(results)
        self._files = self._by_folder.setdefault(_way_to(figures, results), {})

    def write(self, name: str, content: bytes, edition: str) -> Path:
        write_file(self._figures / name, content)
        self._files[name] = _WrittenFile(digest(content), edition)
        return self._figures / name

    def remove_all_but(self, figures: Collection[str]) -> list[Path]:
        """Remove the files of the study's other figures, and return them."""
        current = {name.casefold() for name in figures}  # As some file systems compare them
        stale = [name for name in self._files if Path(name).stem.casefold() not in current]
        of_others = self._written_by_other_studies() if stale else set()
        removed = []
        for name in stale:
            with suppress(OSError):
                if self._is_own(name) and (name, self._files[name].digest) not in of_others:
                    (self._figures / name).unlink()
                    removed.append(self._figures / name)
                del self._files[name]
        return removed

    def outdated(self, figure: str, edition: str) -> list[Path]:
        """This figure's files that show an earlier edition of it."""
        return [
            self._figures / name
            for name, file in self._files.items()
            if Path(name).stem == figure and file.edition != edition and self._is_own(name)
        ]

    def save(self) -> None:
        with suppress(SimstudyError):  # Figures can be drawn from a folder that is read-only.
            write_file(self._results / _RECORD, json.dumps(self._by_folder, sort_keys=True))

    def _is_own(self, name: str) -> bool:
        path = self._figures / name
        try:
            is_plain = path.is_file() and not path.is_symlink()
            return is_plain and digest(path.read_bytes()) == self._files[name].digest
        except OSError:
            return False

    def _written_by_other_studies(self) -> set[tuple[str, str]]:
        """Names and digests. A study beside this one may have written the very same file."""
        own = self._results.resolve()
        others = [path.parent for path in own.parent.glob(f"*/{_RECORD}") if path.parent != own]
        return {
            (name, file.digest)
            for results in others
            for name, file in _read(results).get(_way_to(self._figures, results), {}).items()
        }


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _way_to(figures: Path, results: Path) -> str:
    """Relative, so that it stays right when a whole project is moved."""
    try:
        return os.path.relpath(figures.resolve(), results.resolve())
    except ValueError:  # On Windows, there is none from one drive to another.
        return str(figures.resolve())


def _read(results: Path) -> dict[str, _Files]:
    """A record that is missing or damaged claims nothing. Nor can a name leave its folder."""
    try:
        return {
            folder: {
                name: _WrittenFile(*map(str, entry))
                for name, entry in files.items()
                if name == Path(name).name
            }
            for folder, files in json.loads((results / _RECORD).read_bytes()).items()
        }
    except (OSError, ValueError, TypeError, AttributeError, RecursionError):
        return {}
