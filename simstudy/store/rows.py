"""Tables in memory, as NumPy arrays. Numbers are floats, with NaN for null."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from simstudy.arrays import Bools, Ints, Sparse


class Labels(NamedTuple):
    """A column of text."""

    codes: Ints  # Into `names`; -1 for null
    names: list[str]

    @staticmethod
    def of(texts: Sequence[str | None]) -> "Labels":
        index: dict[str, int] = {}
        codes = [-1 if text is None else index.setdefault(text, len(index)) for text in texts]
        return Labels(np.array(codes, np.int32), list(index))

    @staticmethod
    def stack(parts: "list[Labels]") -> "Labels":
        names = list(dict.fromkeys(name for part in parts for name in part.names))
        index = {name: code for code, name in enumerate(names)}
        return Labels(np.concatenate([part.positions(index) for part in parts]), names)

    def take(self, rows: Ints | Bools | slice) -> "Labels":
        return Labels(self.codes[rows], self.names)

    def positions(self, index: Mapping[str, int]) -> Ints:
        """Each row's number in `index`, or -1."""
        return np.array([*(index.get(name, -1) for name in self.names), -1], np.int32)[self.codes]

    def where(self, test: Callable[[str], bool]) -> Bools:
        """Which rows have a text that passes the test."""
        return np.array([*map(test, self.names), False])[self.codes]

    def present(self) -> list[str]:
        """The texts that some row has."""
        counts = np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]
        return [name for name, count in zip(self.names, counts, strict=True) if count]

    def texts(self) -> list[str | None]:
        names = [*self.names, None]
        return [names[code] for code in self.codes.tolist()]


# Each column is an array, Labels or Sparse.
Rows = dict[str, Any]

TEXT = ("scenario", "estimator", "error", "warning")
# A Sparse column is stored as two of lists: its values, and under this name their places.
LISTS = {"coef": "support", "true_coef": "true_support"}


def null_column(name: str, rows: int) -> Any:
    if name in LISTS:
        return Sparse.allocate(rows, 0)
    return Labels(np.full(rows, -1, np.int32), []) if name in TEXT else np.full(rows, np.nan)


def length(rows: Rows) -> int:
    return len(rows["replication"])


def take(rows: Rows, which: Ints | slice) -> Rows:
    return {
        name: column[which] if isinstance(column, np.ndarray) else column.take(which)
        for name, column in rows.items()
    }


def select(rows: Rows, keeps: Bools) -> Rows:
    return rows if keeps.all() else take(rows, keeps.nonzero()[0])


def stack(parts: Sequence[Rows]) -> Rows:
    """A column that some parts lack is null there."""
    if len(parts) == 1:
        return parts[0]
    stacked = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        columns = [
            part[name] if name in part else null_column(name, length(part)) for part in parts
        ]
        join = np.concatenate if isinstance(columns[0], np.ndarray) else type(columns[0]).stack
        stacked[name] = join(columns)
    return stacked
