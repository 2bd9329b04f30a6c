"""Turning a column into floats, or naming the cell that is not a number."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstudy.arrays import Floats
from simstudy.core.errors import InputError
from simstudy.data.tables import spelling
from simstudy.data.tables.cells import FileCells, FileColumn
from simstudy.data.tables.options import TableOptions


def column_numbers(
    column: FileColumn, cells: FileCells, options: TableOptions, advice: str
) -> Floats:
    """NaN stands for a missing cell. `advice` ends the message about a cell of other text."""
    numbers = column.numbers
    if numbers is None:
        numbers = _parse(column, cells, options, advice)
    if (infinite := np.isinf(numbers)).any():
        row = int(infinite.argmax())
        raise InputError(f"{cells.where(row, column.name)}: '{numbers[row]}' is not a number")
    return numbers


def _parse(column: FileColumn, cells: FileCells, options: TableOptions, advice: str) -> Floats:
    mark = cells.decimal_mark
    ordinary = pc.match_substring_regex(column.text, rf"^-?\d+([{mark}]\d+)?([eE][-+]?\d+)?$")
    with_points = pc.replace_substring(pc.if_else(ordinary, column.text, None), ",", ".")
    numbers = np.array(with_points.cast(pa.float64()))

    # What is left is read in Python, once for each distinct spelling.
    rest = column.text.filter(pc.invert(ordinary)).dictionary_encode()
    values = []
    for cell in rest.dictionary.to_pylist():
        try:
            values.append(_cell_value(cell, mark, options.decimal is not None, advice))
        except InputError as error:
            row = column.text.index(cell).as_py()
            raise InputError(f"{cells.where(row, column.name)}: {error}") from None
    numbers[~np.asarray(ordinary)] = np.array(values)[np.asarray(rest.indices)]
    return numbers


def _cell_value(cell: str, mark: str, mark_is_given: bool, advice: str) -> float:
    if spelling.is_missing(cell):
        return np.nan
    number = spelling.plain_number(cell)
    if number is None:
        what = "a date or time, not a number" if spelling.is_date(cell) else "not a number"
        raise InputError(f"'{cell[:40]}' is {what}{advice}")
    other_mark = "," if mark == "." else "."
    if other_mark not in number:
        return float(number.replace(",", "."))
    if mark_is_given and spelling.may_be_thousands(number):
        return float(number.replace(other_mark, ""))
    cause = f"'{cell[:40]}' is not a number where the decimal mark is '{mark}'"
    if spelling.may_be_thousands(number):
        word = "point" if mark == "." else "comma"
        cause += f"; if '{other_mark}' separates thousands, set `decimal` to {word}"
    raise InputError(cause)
