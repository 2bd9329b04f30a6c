"""The limits on the size of a table."""

from simstudy.core import limits
from simstudy.core.errors import InputError


def check_bytes(count: int) -> None:
    if count > limits.TABLE_BYTES:
        most = limits.TABLE_BYTES / 2**30
        raise InputError(f"a table may have {most:g} GB at most, both as stored and unpacked")


def check_shape(rows: int, columns: int) -> None:
    if rows * columns > limits.TABLE_CELLS:
        raise InputError(
            f"{rows:,} rows by {columns:,} columns are too many; "
            f"a table may have {limits.TABLE_CELLS:,} cells at most"
        )
