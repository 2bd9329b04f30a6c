"""A table once it is read."""

from typing import NamedTuple

from simstudy.arrays import Floats


class NumberTable(NamedTuple):
    names: tuple[str, ...]
    values: Floats  # Rows by columns, all finite, and stored column by column
    digest: str  # Of the file's bytes
    notes: tuple[str, ...]  # What was guessed or left out, for the user to read
    categories: tuple[str, ...] = ()  # The file's columns that became indicators
