"""Reading a user's table of numbers from CSV, Parquet or .npy."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simstudy.arrays import Floats
from simstudy.core import limits, names
from simstudy.core.delimited import read_delimited
from simstudy.core.errors import InputError


class Table(NamedTuple):
    names: tuple[str, ...]
    values: Floats  # Rows by columns, all finite
    digest: str
    notes: tuple[str, ...]  # What was left out, for the user to read


def read_table(path: Path, drop: Sequence[str] = ()) -> Table:
    try:
        status = path.stat()
        if status.st_size > limits.TABLE_BYTES:
            raise InputError(f"a table may have {limits.TABLE_BYTES / 2**30:g} GB at most")
        return _read(path, tuple(drop), (status.st_mtime_ns, status.st_size))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as 'CSV UTF-8'") from None
    except (ValueError, EOFError) as error:
        raise InputError(f"{path}: {error}") from None


@lru_cache(maxsize=4)
def _read(path: Path, drop: tuple[str, ...], version: tuple[int, int]) -> Table:
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods", ".dta", ".rds", ".rdata", ".mat"):
        raise InputError(f"{suffix} files are not read; save the table as CSV, Parquet or .npy")
    if suffix in (".npy", ".parquet", ".pq"):
        header, values, notes = (_read_npy if suffix == ".npy" else _read_parquet)(path, drop)
    elif version[1] > limits.TEXT_TABLE_BYTES:
        most = limits.TEXT_TABLE_BYTES // 10**6
        raise InputError(f"a text table may have {most} MB at most; save it as Parquet or .npy")
    else:
        header, values, notes = read_delimited(path.read_text(encoding="utf-8-sig"), drop)
    if values.size == 0:
        raise InputError("the table has no numbers")
    if repeated := [name for name, count in Counter(header).items() if count > 1]:
        raise InputError(f"two columns are named '{repeated[0]}'")
    if len(holes := np.argwhere(~np.isfinite(values))):
        row, column = holes[0]
        raise InputError(f"row {row + 1}, column '{header[column]}': the value is missing")
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Table(tuple(header), values, digest, tuple(notes))


def _remaining(header: list[str], drop: Sequence[str]) -> list[str]:
    dropped = {names.choose("column", name, header) for name in drop}
    return [name for name in header if name not in dropped]


def _read_npy(path: Path, drop: Sequence[str]) -> tuple[list[str], Floats, list[str]]:
    array = np.load(path, allow_pickle=False)
    if not isinstance(array, np.ndarray) or array.ndim != 2 or array.dtype.kind not in "fiub":
        raise InputError("needs one two-dimensional array of real numbers")
    position = {f"X{index + 1}": index for index in range(array.shape[1])}
    header = _remaining(list(position), drop)
    return header, array[:, [position[name] for name in header]].astype(float), []


def _read_parquet(path: Path, drop: Sequence[str]) -> tuple[list[str], Floats, list[str]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = pq.ParquetFile(path).read()
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    header = _remaining([name for name in table.column_names if name not in index], drop)
    columns, notes = {}, []
    for name in header:
        try:
            columns[name] = table[name].cast(pa.float64(), safe=False).to_numpy()
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            if name != header[0] or len(table[name].unique()) < len(table):
                row = next(i for i, cell in enumerate(table[name].to_pylist()) if _is_text(cell))
                cause = f"'{table[name][row]}' is not a number"
                raise InputError(f"row {row + 1}, column '{name}': {cause}") from None
            notes.append(f"Column '{name}' is taken as row names.")
    return list(columns), np.array(list(columns.values())).T, notes


def _is_text(cell: object) -> bool:
    try:
        float(cell)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return True
    return False
