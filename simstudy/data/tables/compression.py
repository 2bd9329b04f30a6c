"""Unpacking a compressed table, up to the limit on its size."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from pathlib import PurePath
from typing import Any

from simstudy.core.errors import InputError
from simstudy.data.tables.sizes import check_bytes

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# zipfile raises RuntimeError for a password or a method that it does not know.
_FAILURES = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def unpack(name: str, content: bytes) -> tuple[str, bytes]:
    """The name and content of the file inside. A file that is not compressed is returned as is."""
    suffix = PurePath(name).suffix.lower()
    try:
        if suffix in _OPENERS:
            return PurePath(name).stem, _read_all(_OPENERS[suffix](io.BytesIO(content)))
        if suffix == ".zip":
            archive = zipfile.ZipFile(io.BytesIO(content))
            member = _only_file(archive)
            return member, _read_all(archive.open(member))
    except _FAILURES as error:
        raise InputError(f"cannot be unpacked as {suffix}: {error}") from None
    return name, content


def _only_file(archive: zipfile.ZipFile) -> str:
    files = [
        name
        for name in archive.namelist()
        if not name.endswith("/") and not PurePath(name).name.startswith(".")
    ]
    if len(files) != 1:
        raise InputError(f"the archive must hold one table, and holds {len(files)} files")
    return files[0]


def _read_all(stream: Any) -> bytes:
    unpacked = io.BytesIO()
    while block := stream.read(2**20):
        unpacked.write(block)
        check_bytes(unpacked.tell())
    return unpacked.getvalue()
