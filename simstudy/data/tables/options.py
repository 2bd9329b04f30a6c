"""What a user can say about a table, in place of the reader's guesses."""

from typing import Any, Literal

from pydantic import field_validator

from simstudy.core.component import Options
from simstudy.core.errors import InputError

SEPARATORS = {"semicolon": ";", "tab": "\t", "bar": "|", "comma": ",", "space": " "}
DECIMAL_MARKS = {"point": ".", "comma": ","}


class TableFormat(Options):
    """Where the numbers stand in a file. None leaves the choice to the reader."""

    drop: tuple[str, ...] = ()
    separator: Literal["comma", "semicolon", "tab", "bar", "space"] | None = None
    decimal: Literal["point", "comma"] | None = None
    header: bool | int | None = None  # Whether there is one, or its line
    row_names: str | None = None  # A column's name, true for the first column, or false
    sheet: str | None = None

    @field_validator("separator", "decimal", mode="before")
    @classmethod
    def _word_for_symbol(cls, value: Any) -> Any:
        for word, symbol in (SEPARATORS | DECIMAL_MARKS).items():
            if value == symbol:
                return word
        return value

    @field_validator("header")
    @classmethod
    def _check_line(cls, value: bool | int | None) -> bool | int | None:
        if type(value) is int and value < 1:
            raise InputError("lines count from 1; for a table with no header, write false")
        return value


class TableOptions(TableFormat):
    """The format, and what to make of a table whose rows are observations."""

    categories: tuple[str, ...] = ()
    missing: Literal["error", "drop"] = "error"
    totals: bool | None = None  # Whether the last row holds totals
    keep_ids: bool = False
