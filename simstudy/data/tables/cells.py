"""A table as its file holds it, before anything is made of its text."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstudy.arrays import Bools, Floats, Ints


@dataclass(eq=False)
class FileColumn:
    """Either numbers, with NaN for an empty cell, or an Arrow array of text, with "" for one."""

    name: str
    numbers: Floats | None = None
    text: Any = None

    @classmethod
    def from_series(cls, name: str, series: Any) -> "FileColumn":
        if series.dtype.kind in "fiub":
            return cls(name, numbers=series.to_numpy(float))
        text = pa.array(series.astype("string[pyarrow]"))
        if isinstance(text, pa.ChunkedArray):
            text = text.combine_chunks()
        return cls(name, text=pc.utf8_trim_whitespace(text.fill_null("")))

    def is_empty(self) -> Bools:
        if self.numbers is not None:
            return np.isnan(self.numbers)
        return np.asarray(pc.equal(self.text, ""))

    def as_text(self) -> list[str]:
        if self.numbers is None:
            return self.text.to_pylist()
        return ["" if np.isnan(number) else f"{number:.15g}" for number in self.numbers.tolist()]

    def only(self, rows: Bools) -> "FileColumn":
        if self.numbers is not None:
            return FileColumn(self.name, numbers=self.numbers[rows])
        return FileColumn(self.name, text=self.text.filter(rows))


@dataclass
class FileCells:
    columns: list[FileColumn]
    places: Ints  # Each row's number in the file, from 1
    unit: str = "row"  # What `places` counts: the rows of a table or the lines of a text
    free_form: bool = False  # Text or a spreadsheet, which may hold more than the data
    decimal_mark: str = "."
    notes: list[str] = field(default_factory=list)

    def where(self, row: int, column: str) -> str:
        return f"{self.unit} {self.places[row]}, column '{column}'"

    def keep_rows(self, rows: Bools) -> None:
        if not rows.all():
            self.columns = [column.only(rows) for column in self.columns]
            self.places = self.places[rows]
