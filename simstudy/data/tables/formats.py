"""The file formats, each read by its library."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from simstudy.core import names
from simstudy.core.errors import InputError
from simstudy.data.tables.cells import FileCells, FileColumn
from simstudy.data.tables.delimited import read_delimited
from simstudy.data.tables.options import TableOptions
from simstudy.data.tables.sizes import check_bytes, check_shape

_SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_NOT_READ = (".rds", ".rda", ".rdata", ".mat", ".sav", ".sas7bdat", ".npz", ".pkl", ".zst", ".tar")


def read_cells(file_name: str, content: bytes, options: TableOptions) -> FileCells:
    """The suffix of the name gives the format. An unknown one means delimited text."""
    suffix = PurePath(file_name).suffix.lower()
    typed = {".npy": _read_npy, ".parquet": _read_parquet, ".pq": _read_parquet, ".dta": _read_dta}
    if suffix in _NOT_READ:
        raise InputError(f"{suffix} files are not read; save the table as CSV or Parquet")
    if suffix in _SPREADSHEETS:
        _refuse_options(options, suffix, "separator")
        return _read_spreadsheet(content, options)
    if suffix in typed:
        _refuse_options(options, suffix, "separator", "header", "sheet")
        with _reading(suffix):
            columns = typed[suffix](content)
        rows = len(columns[0].is_empty()) if columns else 0
        mark = "," if options.decimal == "comma" else "."
        return FileCells(columns, np.arange(1, rows + 1), decimal_mark=mark)
    _refuse_options(options, "text", "sheet")
    return read_delimited(content, options)


def _refuse_options(options: TableOptions, format_name: str, *unused: str) -> None:
    for option in unused:
        if getattr(options, option) is not None:
            raise InputError(f"`{option}` does not apply to a {format_name} file")


@contextmanager
def _reading(format_name: str) -> Iterator[None]:
    """The libraries raise errors of many types on a damaged file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"cannot be read as {format_name}: {error}") from None


def _read_npy(content: bytes) -> list[FileColumn]:
    array = np.load(io.BytesIO(content), allow_pickle=False)
    if not isinstance(array, np.ndarray) or array.ndim != 2 or array.dtype.kind not in "fiub":
        raise InputError("needs one two-dimensional array of real numbers")
    check_shape(*array.shape)
    columns = array.T.astype(float, copy=False)
    return [FileColumn(f"X{number}", column) for number, column in enumerate(columns, 1)]


def _read_parquet(content: bytes) -> list[FileColumn]:
    file = pq.ParquetFile(pa.BufferReader(content))
    check_shape(file.metadata.num_rows, file.metadata.num_columns)
    groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
    check_bytes(sum(group.total_byte_size for group in groups))
    table = file.read()
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    numeric = (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal, pa.types.is_boolean)
    columns = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name in index:
            continue
        if any(is_type(column.type) for is_type in numeric):
            columns.append(FileColumn(name, column.cast(pa.float64(), safe=False).to_numpy()))
        else:
            columns.append(FileColumn.from_series(name, column.to_pandas()))
    return columns


def _read_dta(content: bytes) -> list[FileColumn]:
    frame = pd.read_stata(io.BytesIO(content))
    check_shape(*frame.shape)
    return [FileColumn.from_series(name, series) for name, series in frame.items()]


def _read_spreadsheet(content: bytes, options: TableOptions) -> FileCells:
    """A sheet has titles and totals as a text has, so it is read as the CSV that it would make."""
    with _reading("a spreadsheet"):
        if zipfile.is_zipfile(io.BytesIO(content)):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            check_bytes(sum(part.file_size for part in parts))
        with pd.ExcelFile(io.BytesIO(content), engine="calamine") as book:
            sheets = book.sheet_names
            sheet, frame = _find_sheet(book, options.sheet)
    check_shape(*frame.shape)
    # With no line break inside a cell, a line's number is its row's.
    frame = frame.map(lambda cell: " ".join(str(cell).split()))
    text = frame.to_csv(header=False, index=False)
    try:
        cells = read_delimited(text.encode(), options.model_copy(update={"separator": "comma"}))
    except InputError as error:
        raise InputError(f"sheet '{sheet}': {error}") from None
    cells.unit = "row"
    if options.sheet is None and len(sheets) > 1:
        others = names.listing([other for other in sheets if other != sheet])
        cells.notes.append(f"Read the sheet '{sheet}'. Set `sheet` for another: {others}.")
    return cells


def _find_sheet(book: Any, wanted: str | None) -> tuple[str, Any]:
    """The wanted sheet and its cells, or else the first that is more than a cover page."""

    def read(sheet: str) -> Any:
        with warnings.catch_warnings():  # pandas makes the deprecated call, and has no option.
            warnings.filterwarnings("ignore", "The default load_merged_cells", DeprecationWarning)
            return pd.read_excel(book, sheet, header=None, dtype=object, na_filter=False)

    if wanted is not None:
        sheet = _sheet_name(wanted, book.sheet_names)
        return sheet, read(sheet)
    for sheet in book.sheet_names:
        frame = read(sheet)
        cells_in_row = (frame != "").sum(axis=1)
        if (cells_in_row > 1).sum() > 1:
            return sheet, frame
    return book.sheet_names[0], read(book.sheet_names[0])


def _sheet_name(wanted: str, sheets: list[str]) -> str:
    if wanted not in sheets and wanted.isdecimal() and 1 <= int(wanted) <= len(sheets):
        return sheets[int(wanted) - 1]
    return names.choose("sheet", wanted, sheets)
