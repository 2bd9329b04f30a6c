"""Writing files so that a reader, or a crash, never meets half of one."""

import math
import os
import re
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from simstudy.core.errors import SimstudyError

_FORMULA = re.compile(r"[=+\-@\t\r]")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SimstudyError(f"cannot write {path}: {error.strerror or error}") from None


class Draft:
    """A hidden file that is to take the place of `path`. Another process may finish it."""

    def __init__(self, path: Path, folder: Path | None = None) -> None:
        """The draft is written in `folder`, or by default beside `path`."""
        self.path = path
        self._hidden = (folder or path.parent) / f".{path.name[:100]}.{secrets.token_hex(4)}.tmp"

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with _writing(self.path):
                self._hidden.parent.mkdir(parents=True, exist_ok=True)
                with self._hidden.open("wb") as file:
                    yield file
        except BaseException:
            self.discard()
            raise

    def finish(self) -> None:
        """Put it in place, once it is on disk."""
        try:
            with _writing(self.path):
                with self._hidden.open("r+b") as file:
                    os.fsync(file.fileno())
                self.path.parent.mkdir(exist_ok=True)
                self._hidden.replace(self.path)
        finally:
            self.discard()

    def discard(self) -> None:
        with suppress(OSError):
            self._hidden.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is whole and on disk."""
    draft = Draft(path)
    with draft.open() as file:
        yield file
    draft.finish()


def write_file(path: Path, content: bytes | str) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    if _FORMULA.match(text) and not re.fullmatch(r"[-+]?\d+\.?\d*(e[-+]?\d+)?", text):
        return f"'{text}"
    return text


def _cell(value: Any) -> str:
    if not isinstance(value, str):
        is_missing = value is None or (isinstance(value, float) and math.isnan(value))
        return "" if is_missing else str(value)
    text = inert(value)
    if not re.search(r'[",\r\n]', text):
        return text
    return '"' + text.replace('"', '""') + '"'


def csv_lines(columns: Iterable[Sequence[Any]]) -> Iterator[str]:
    """Each column starts with its name. Its values mostly repeat, so each is written out once."""
    written = [map(lru_cache(maxsize=None, typed=True)(_cell), column) for column in columns]
    return map(",".join, zip(*written, strict=True))


def csv_text(columns: Iterable[Sequence[Any]]) -> str:
    return "".join(f"{line}\n" for line in csv_lines(columns))
