"""Writing files so that a reader, or a crash, never meets half of one."""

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
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once it is whole and on disk."""
    # Parquet readers skip names that start with a dot.
    temporary = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        raise SimstudyError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            temporary.unlink()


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
        return "" if value is None or value != value else str(value)
    text = inert(value)
    return '"{}"'.format(text.replace('"', '""')) if re.search(r'[",\r\n]', text) else text


def csv_lines(columns: Iterable[Sequence[Any]]) -> Iterator[str]:
    """Each column starts with its name. Its values mostly repeat, so each is written out once."""
    written = [map(lru_cache(maxsize=None, typed=True)(_cell), column) for column in columns]
    return map(",".join, zip(*written, strict=True))


def csv_text(columns: Iterable[Sequence[Any]]) -> str:
    return "".join(f"{line}\n" for line in csv_lines(columns))
