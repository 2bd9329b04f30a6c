"""A table of numbers in delimited text, as spreadsheets, R and pandas save it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from simstudy.arrays import Floats
from simstudy.core import names
from simstudy.core.errors import InputError

_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
# Digits in groups of three, where the separator cannot be a decimal mark
_GROUPED = re.compile(
    r"[-+]?\d{1,3}(?:([,.])\d{3}(?:\1\d{3})*(?!\1)[,.]\d+|([,.])\d{3}(?:\2\d{3})+"
    r"|([ '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}])\d{3}(?:\3\d{3})*(?:[,.]\d+)?)"
)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_MISSING = {"", "na", "n/a", "nan", "#n/a", "null", "none", ".", "-", "?"}
_TRUTH = {"true": "1", "false": "0"}
_ROW_NAMES = {"", "unnamed: 0", "rownames", "row.names", "row_names"}
_SUMMARY_ROWS = {"total", "totals", "grand total", "sum", "mean", "average"}
_SAMPLED_ROWS = 50


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_delimited(text: str, drop: Sequence[str]) -> tuple[list[str], Floats, list[str]]:
    """The column names, the numbers, and notes on what was not data."""
    delimiter = _find_delimiter(text)
    header, rows, notes = _split_header(list(_rows(text, delimiter)))
    for row in rows:
        if len(row.cells) > len(header):
            raise InputError(
                f"line {row.line} has {len(row.cells)} cells but the table has {len(header)} "
                "columns" + ("; is a comma used in numbers too?" if delimiter == "," else "")
            )
        row.cells.extend([""] * (len(header) - len(row.cells)))
    columns = list(zip(header, zip(*(row.cells for row in rows), strict=True), strict=True))
    columns = [(name, cells) for name, cells in columns if name or any(cells)]
    dropped = {names.choose("column", name, header) for name in drop}
    if len(columns) > 1 and _holds_row_names(*columns[0]):
        notes.append("The first column is taken as row names.")
        columns = columns[1:]
    columns = [(name, cells) for name, cells in columns if name not in dropped]
    if not all(name for name, _ in columns):
        raise InputError(f"line {rows[0].line - 1}: a column with values has no name")
    lines = [row.line for row in rows]
    mark = _decimal_mark(columns, lines, delimiter)
    values = np.array([_numbers(name, cells, lines, mark) for name, cells in columns]).T
    if _ends_in_totals(rows[-1], values):
        raise InputError(f"line {lines[-1]} holds totals or averages, not data; delete it")
    return [name for name, _ in columns], values, notes


def _ends_in_totals(last: Row, values: Floats) -> bool:
    if last.cells[0].lower().rstrip(":") in _SUMMARY_ROWS:
        return True
    if values.size == 0 or len(values) < 5 or np.count_nonzero(values[-1]) < 2:
        return False
    return bool(np.allclose(values[:-1].sum(axis=0), values[-1], rtol=1e-6, atol=0))


def _rows(text: str, delimiter: str, most: int | None = None) -> list[Row]:
    """The rows that hold anything, without their empty cells at the end."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = []
    try:
        for cells in islice(reader, most):
            cells = [_ungrouped(cell.strip()) for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not cells[0].lower().startswith(("# ", "sep=")):
                rows.append(Row(reader.line_num, cells))
    except csv.Error as error:
        if most is None:
            raise InputError(f"line {reader.line_num}: {error}") from None
    return rows


def _ungrouped(cell: str) -> str:
    found = _GROUPED.fullmatch(cell)
    return cell.replace(found[1] or found[2] or found[3], "") if found else cell


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or cell.lower() in _TRUTH


def _find_delimiter(text: str) -> str:
    """The delimiter under which the largest share of cells are numbers."""

    def merit(delimiter: str) -> tuple[float, bool]:
        rows = _rows(text, delimiter, _SAMPLED_ROWS)
        width = _usual_width(rows)
        titled = [row for row in rows if not _is_number(row.cells[-1])]
        header = (
            any(len(row.cells) >= max(width - 1, 2) for row in [rows[0], *titled])
            if rows
            else False
        )
        # One name over pairs of numbers is one column with decimal commas.
        if width == 1 or (delimiter == "," and width == 2 and not header):
            return 0.0, delimiter == ";"
        cells = [cell for row in rows if len(row.cells) == width for cell in row.cells[:50]]
        return round(sum(map(_is_number, cells[-500:])) / len(cells[-500:]), 1), header

    return max(";\t|, ", key=merit)


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in reversed(rows[:_SAMPLED_ROWS]))
    return widths.most_common(1)[0][0] if widths else 1


def _split_header(rows: list[Row]) -> tuple[list[str], list[Row], list[str]]:
    """The header is the last row of text, or of whole numbers, before the data."""
    width = _usual_width(rows)
    full = [index for index, row in enumerate(rows) if _is_full(row, width)]
    if not full:
        raise InputError("the table has no rows")
    first = full[0]
    if width == 1:
        first = max(next((i for i in full if _is_number(rows[i].cells[0])), 0) - 1, 0)
    elif len(full) > 2 and _is_all_text(rows[full[1]]) and len(rows[first].cells) < width:
        first = full[1]
    titles = [f"Line {row.line} is taken as a title." for row in rows[:first]]
    if not _is_header(rows[first], rows[first + 1 : first + _SAMPLED_ROWS]):
        if stray := [row for row in rows[:first] if len(row.cells) > 1]:
            raise InputError(
                f"line {stray[-1].line} has {len(stray[-1].cells)} cells but the rows below "
                f"have {width}; is the separator also used inside numbers?"
            )
        return [f"X{index + 1}" for index in range(width)], rows[first:], titles
    header, body = rows[first].cells, rows[first + 1 :]
    if not body:
        raise InputError("the table has a header but no rows")
    if len(header) == width - 1:  # R leaves out the cell above row names.
        firsts = [row.cells[0] for row in body]
        if not (_holds_row_names("?", firsts) or _counts_rows(firsts)):
            line = rows[first].line
            raise InputError(f"line {line} names {len(header)} columns but the rows have {width}")
        header = ["", *header]
    return header, body, titles


def _is_full(row: Row, width: int) -> bool:
    filled = sum(map(bool, row.cells))
    return len(row.cells) >= width - 1 and (filled > 1 or width == 1 or len(row.cells) == width)


def _is_all_text(row: Row) -> bool:
    return not any(_is_number(cell) or cell.lower() in _MISSING for cell in row.cells)


def _is_header(row: Row, below: list[Row]) -> bool:
    text = [
        index
        for index, cell in enumerate(row.cells)
        if not _is_number(cell) and cell.lower() not in _MISSING
    ]
    named_rows = bool(below) and not any(_is_number(other.cells[0]) for other in below)
    labels = [cell for cell in row.cells if _is_number(cell)]
    numbered = all(map(str.isdigit, labels)) and len(set(labels)) == len(labels)
    fractional = not all(cell.lstrip("-").isdigit() for other in below for cell in other.cells[1:])
    if text and not (named_rows and text == [0] and len(row.cells) > 1):
        return numbered or 2 * len(text) >= len(row.cells)
    if not (numbered and fractional and len(labels) > 1):
        return False
    if text or not row.cells[0] or (_counts_rows(labels) and len(labels) > 2):
        return True
    raise InputError(f"line {row.line} could be data or numbered columns; add a row of names")


def _counts_rows(cells: Sequence[str]) -> bool:
    return any(list(cells) == [str(i + start) for i in range(len(cells))] for start in (0, 1))


def _holds_row_names(name: str, cells: Sequence[str]) -> bool:
    if len(set(cells)) < len(cells) or not any(cells):
        return False
    if name.lower() in _ROW_NAMES and all(map(str.isdigit, cells)):
        return True
    return not any(re.fullmatch(r"[-+]?[\d\s.,']+([eE][-+]?\d+)?%?", cell) for cell in cells)


def _decimal_mark(
    columns: list[tuple[str, tuple[str, ...]]], lines: list[int], delimiter: str
) -> str:
    """A point or a comma. Where 1,234 could mean either of two numbers, ask."""
    if not any("," in "".join(cells) for _, cells in columns):
        marks = "." if delimiter == ";" else ""
    else:
        marks = ",."
    doubtful = None
    for mark in marks:
        for name, cells in columns:
            for line, cell in zip(lines, cells, strict=True):
                if mark in cell and _NUMBER.fullmatch(cell):
                    if not _MAYBE_THOUSANDS.fullmatch(cell):
                        return mark
                    doubtful = doubtful or f"line {line}, column '{name}': '{cell}'"
    if doubtful:
        raise InputError(
            f"{doubtful} could hold a decimal mark or a thousands separator; save the table "
            "with commas between cells, decimal points and no thousands separators"
        )
    return "."


def _numbers(name: str, cells: Sequence[str], lines: list[int], mark: str) -> list[float]:
    if len(cells) > 1 and not any(map(_is_number, cells)):
        raise InputError(f"line {lines[0]}, column '{name}': this column has no numbers; drop it")
    numbers = []
    for line, cell in zip(lines, cells, strict=True):
        spelt = _TRUTH.get(cell.lower(), cell)
        if not _NUMBER.fullmatch(spelt) or ("," if mark == "." else ".") in spelt:
            cause = f"'{cell[:40]}' is not a number"
            if cell.lower() in _MISSING:
                cause = "the value is missing"
            elif _NUMBER.fullmatch(spelt):
                cause += f" where other cells have '{mark}' as their decimal mark"
            raise InputError(f"line {line}, column '{name}': {cause}")
        numbers.append(float(spelt.replace(",", ".").replace("\N{MINUS SIGN}", "-")))
    return numbers
