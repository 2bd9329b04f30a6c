"""From a file's cells to a matrix: which rows and columns are data, and their numbers."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from simstudy.arrays import Bools, Floats
from simstudy.core import names
from simstudy.core.errors import InputError
from simstudy.data.tables import categories, totals
from simstudy.data.tables.cells import FileCells, FileColumn
from simstudy.data.tables.number_columns import column_numbers
from simstudy.data.tables.number_table import NumberTable
from simstudy.data.tables.options import TableOptions
from simstudy.data.tables.row_names import find_row_names
from simstudy.data.tables.sizes import check_shape


def to_numbers(
    cells: FileCells, options: TableOptions, response: str | None, digest: str
) -> NumberTable:
    if options.totals:
        cells.keep_rows(np.arange(len(cells.places)) < len(cells.places) - 1)
    if not cells.columns or len(cells.places) == 0:
        raise InputError("the table has no rows")
    may_have_totals = cells.free_form and options.totals is None
    if may_have_totals:
        totals.check_last_label(cells)

    columns, response = _data_columns(cells, options, response)
    declared = {_column_name(name, cells.columns) for name in options.categories}
    if response in declared:
        raise InputError(f"the response '{response}' must hold numbers, not categories")
    numbers: dict[str, Floats] = {}  # For categories, their codes
    coded: dict[str, categories.Categories] = {}
    for column in columns:
        name = column.name
        if name in declared:
            coded[name] = categories.declared_categories(column)
        elif name != response and categories.holds_categories(column):
            coded[name] = categories.guessed_categories(column, cells)
        if name in coded:
            numbers[name] = coded[name].codes
        else:
            numbers[name] = column_numbers(column, cells, options, _advice(name, response))
    if may_have_totals:
        totals.check_last_sums(cells, [numbers[name] for name in numbers if name not in coded])

    rows = _complete_rows(numbers, cells, options)
    header, values = _matrix(numbers, coded, rows, cells.notes)
    return NumberTable(header, values, digest, tuple(cells.notes), tuple(coded))


def _column_name(name: str, columns: list[FileColumn]) -> str:
    return names.choose("column", name, [column.name for column in columns])


def _data_columns(
    cells: FileCells, options: TableOptions, response: str | None
) -> tuple[list[FileColumn], str | None]:
    """The columns that are neither dropped nor row names, and the response's own spelling."""
    dropped = {_column_name(name, cells.columns) for name in options.drop}
    columns = [column for column in cells.columns if column.name not in dropped]
    _refuse_repeats(column.name for column in columns if column.name)
    if response is not None:
        try:
            response = _column_name(response, columns)
        except InputError as error:  # The notes may show that a wrong sheet or header was read.
            raise InputError("\n".join([str(error), *cells.notes])) from None
    row_names = find_row_names(columns, cells, options, response)
    columns = [column for column in columns if column not in row_names]
    for column in columns:
        if not column.name and cells.free_form:
            place = cells.places[column.is_empty().argmin()]
            raise InputError(
                f"{cells.unit} {place} has a value in a column with no name; name the column, "
                "or if it is the first and names the rows, set `row_names` to true"
            )
    return columns, response


def _refuse_repeats(header: Iterable[str]) -> None:
    for name, count in Counter(header).items():
        if count > 1:
            raise InputError(f"two columns are named '{name}'")


def _advice(name: str, response: str | None) -> str:
    if name == response:
        return "; the response must hold numbers"
    return "; correct it, drop the column, or name the column in `categories` or `row_names`"


def _complete_rows(numbers: dict[str, Floats], cells: FileCells, options: TableOptions) -> Bools:
    incomplete = np.zeros(len(cells.places), bool)
    with_gaps = []
    for name, column in numbers.items():
        if (gaps := np.isnan(column)).any():
            incomplete |= gaps
            with_gaps.append(name)
    if not with_gaps:
        return ~incomplete
    if options.missing == "error":
        row = int(incomplete.argmax())
        name = next(name for name in with_gaps if np.isnan(numbers[name][row]))
        advice = "set `missing` to drop to leave out such rows"
        if np.isnan(numbers[name]).all():
            advice = "so is the rest of this column; drop it"
        raise InputError(f"{cells.where(row, name)}: the value is missing; {advice}")
    if incomplete.all():
        raise InputError(f"every row has a missing value, in {names.listing(with_gaps)}")
    cells.notes.append(
        f"Dropped {incomplete.sum():,} of {len(incomplete):,} rows for missing values in "
        f"{names.listing(with_gaps)}."
    )
    return ~incomplete


def _matrix(
    numbers: dict[str, Floats],
    coded: dict[str, categories.Categories],
    rows: Bools,
    notes: list[str],
) -> tuple[tuple[str, ...], Floats]:
    """The names and values of those rows, with indicators in the place of each category."""
    count = int(rows.sum())
    check_shape(count, len(numbers) + sum(len(one.levels) - 2 for one in coded.values()))
    header: list[str] = []
    columns: list[Any] = []
    for name, column in numbers.items():
        if name in coded:
            indicators, note = categories.indicators(name, coded[name], rows)
            header.extend(indicators)
            columns.extend(indicators.values())
            notes.append(note)
        else:
            header.append(name)
            columns.append(column if count == len(column) else column[rows])
    if not columns:
        raise InputError("the table has no numbers")
    _refuse_repeats(header)
    return tuple(header), np.array(columns, float).T
