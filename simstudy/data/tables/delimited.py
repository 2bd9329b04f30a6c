"""Delimited text, as spreadsheets, R and pandas save it. pandas parses the cells."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from simstudy.arrays import Ints
from simstudy.core.errors import InputError
from simstudy.core.names import counted
from simstudy.data.tables.cells import FileCells, FileColumn
from simstudy.data.tables.decimal_mark import find_decimal_mark
from simstudy.data.tables.header import Header, find_header
from simstudy.data.tables.options import SEPARATORS, TableOptions
from simstudy.data.tables.separator import find_separator
from simstudy.data.tables.sizes import check_shape
from simstudy.data.tables.text_rows import open_text, text_rows

_COMMENT = re.compile(rb'([\r\n])[ \t]*"?# [^\r\n]*')
# Before 3.1, pandas needs this option to read every float exactly. From 3.1, it is deprecated.
_PANDAS = tuple(int(part) for part in pd.__version__.split(".")[:2])
_EXACT_FLOATS = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


def read_delimited(content: bytes, options: TableOptions) -> FileCells:
    if b"\0" in content:  # pandas would cut a cell short there.
        raise InputError("not UTF-8 text; save it as 'CSV UTF-8'")
    if options.separator:
        separator = SEPARATORS[options.separator]
    else:
        titles = options.header - 1 if type(options.header) is int else 0
        separator = find_separator(content, titles)
    header = find_header(content, separator, options)
    notes = list(header.notes)
    if b"# " in content:
        content, comments = _COMMENT.subn(rb"\1", content)
        if comments:
            notes.append(f"Left out {counted(comments, 'line')} of comments, marked by '# '.")
    mark = find_decimal_mark(content, separator, header, options)
    columns = _parse(content, separator, header, mark, options)
    lines = _line_numbers(columns, header.lines_above_data)
    cells = FileCells(columns, lines, "line", free_form=True, decimal_mark=mark, notes=notes)
    _remove_blanks(cells)
    return cells


def _parse(
    content: bytes, separator: str, header: Header, mark: str, options: TableOptions
) -> list[FileColumn]:
    width = len(header.names)
    check_shape(content.count(b"\n") or content.count(b"\r"), width)

    def read(count: int, text_columns: list[int]) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            return pd.read_csv(
                open_text(content, header.lines_above_data),
                sep=r"\s+" if separator == " " else separator,
                decimal=mark,
                names=range(count),
                index_col=False,
                dtype=dict.fromkeys(text_columns, str) or None,
                skipinitialspace=True,
                skip_blank_lines=False,  # So that each row keeps its line's number
                keep_default_na=False,
                na_values=[""] if options.categories else ["", "NA", "NaN"],
                **_EXACT_FLOATS,
            )

    count = width + 1  # The spare column catches a row with a cell too many.
    try:
        frame = read(count, [])
        is_regular = frame[width].isna().all()
    except (pd.errors.ParserError, pd.errors.ParserWarning):
        is_regular = False
    if not is_regular:
        count = max(count, _widest_row(content, separator, header))
        check_shape(content.count(b"\n") or content.count(b"\r"), count)
        frame = read(count, [])
    # pandas types a long column piece by piece, so it may come back as part numbers, part text.
    mixed = [index for index, dtype in enumerate(frame.dtypes) if dtype == np.dtype(object)]
    if mixed:
        del frame
        frame = read(count, mixed)
    return [FileColumn.from_series(name, frame[index]) for index, name in enumerate(header.names)]


def _widest_row(content: bytes, separator: str, header: Header) -> int:
    """The most cells that a row has. Those beyond the header must be empty."""
    width = len(header.names)
    for row in text_rows(content, separator, header.lines_above_data):
        if len(row.cells) > width:
            hint = "; is a comma used in numbers too?" if separator == "," else ""
            raise InputError(
                f"line {row.line} has {len(row.cells)} cells but the table has {width} "
                f"columns{hint}"
            )
    return max(line.count(separator) + 1 for line in open_text(content, header.lines_above_data))


def _line_numbers(columns: list[FileColumn], lines_above: int) -> Ints:
    """The line on which each row ends. A quoted cell may span several."""
    spans = np.ones(len(columns[0].is_empty()), np.int64)
    for column in columns:
        if column.text is not None:
            spans += np.asarray(pc.count_substring(column.text, "\n"))
    return lines_above + spans.cumsum()


def _remove_blanks(cells: FileCells) -> None:
    """Remove the empty rows, and the empty columns that have no name."""
    blank = np.ones(len(cells.places), bool)
    for column in cells.columns:
        blank &= column.is_empty()
    cells.columns = [one for one in cells.columns if one.name or not one.is_empty().all()]
    cells.keep_rows(~blank)
