"""Rows to and from Parquet.

Arrow arrays are made straight from NumPy's buffers: pyarrow's own converters import pandas, which
would take longer than a small study.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from simstudy.arrays import Bools, Sparse
from simstudy.core.result_names import INFINITE, LOWER, TOTAL, UPPER, ValueType, companion
from simstudy.store.rows import LISTS, TEXT, Labels, Rows, length
from simstudy.store.stamps import Stamp

_ARROW_TYPES: dict[ValueType, Any] = {
    "number": pa.float64(),
    "count": pa.int32(),
    "event": pa.bool_(),
}
_STAMP_KEY = b"simstudy"
_DTYPES = {pa.int32(): np.int32, pa.float64(): np.float64}


ColumnTypes = Mapping[str, ValueType]
Content = Any  # Bytes, or an Arrow buffer, which can stand for them and saves a copy


class DamagedPart(Exception):
    pass


def _bits(flags: Bools) -> Any:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def _primitive(kind: Any, values: Any, valid: Bools | None = None) -> Any:
    validity = None if valid is None or valid.all() else _bits(valid)
    if kind == pa.bool_():
        return pa.Array.from_buffers(kind, len(values), [validity, _bits(values == 1)])
    with np.errstate(invalid="ignore"):  # What stands under a null does not matter.
        data = np.ascontiguousarray(values, _DTYPES[kind])
    return pa.Array.from_buffers(kind, len(values), [validity, pa.py_buffer(data)])


def _text(labels: Labels) -> Any:
    encoded = [name.encode(errors="replace") for name in labels.names]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    names = pa.Array.from_buffers(pa.string(), len(encoded), buffers)
    codes = _primitive(pa.int32(), labels.codes.clip(0), labels.codes >= 0)
    return pa.DictionaryArray.from_arrays(codes, names, safe=False)


def _lists(indptr: Any, values: Any, valid: Bools) -> Any:
    buffers = [None if valid.all() else _bits(valid), pa.py_buffer(indptr.astype(np.int32))]
    return pa.Array.from_buffers(pa.list_(values.type), len(valid), buffers, children=[values])


def _has_list(rows: Rows, name: str) -> Bools:
    """A failed fit has none, and a fit with no intercept value has no coefficients either."""
    valid = rows["error"].codes < 0 if "error" in rows else np.ones(length(rows), bool)
    return valid & ~np.isnan(rows["offset"]) if name == "coef" and "offset" in rows else valid


def _has_value(rows: Rows, name: str) -> Bools:
    """Infinity is a value only of an interval's limits and of a measure that counts it."""
    measure, _, which = name.rpartition(".")
    is_limit = which in (LOWER, UPPER) and measure in rows
    counter = companion(measure if which == TOTAL else name, INFINITE)
    return ~np.isnan(rows[name]) if is_limit or counter in rows else np.isfinite(rows[name])


def to_arrow(rows: Rows, types: ColumnTypes) -> Any:
    """A column of numbers with no entry in `types` holds floats."""
    arrays = {}
    for name, column in rows.items():
        if isinstance(column, Labels):
            arrays[name] = _text(column)
        elif isinstance(column, Sparse):
            valid = _has_list(rows, name)
            arrays[LISTS[name]] = _lists(
                column.indptr, _primitive(pa.int32(), column.support), valid
            )
            arrays[name] = _lists(column.indptr, _primitive(pa.float64(), column.coef), valid)
        else:
            kind = pa.int32() if name == "replication" else _ARROW_TYPES[types.get(name, "number")]
            arrays[name] = _primitive(kind, column, _has_value(rows, name))
    return pa.Table.from_arrays(list(arrays.values()), names=list(arrays))


def encode(rows: Rows, types: ColumnTypes, stamp: Stamp | None) -> Content:
    """Floats do not compress, and everything else is small once it has a dictionary."""
    sink, table = pa.BufferOutputStream(), to_arrow(rows, types)
    counts = [field.name for field in table.schema if field.type == pa.int32()]
    with pq.ParquetWriter(
        sink,
        table.schema,
        compression="none",
        use_dictionary=[*TEXT, *counts, *(f"{name}.list.element" for name in LISTS.values())],
        write_statistics=["replication"],
        store_schema=False,  # So that other programs read plain text, not categories
        write_page_checksum=True,
        write_batch_size=2**14,
    ) as writer:
        writer.write_table(table)
        if stamp:
            writer.add_key_value_metadata({_STAMP_KEY: stamp.to_json()})
    return sink.getvalue()


def _flags(buffer: Any, array: Any) -> Bools:
    flags = np.unpackbits(np.frombuffer(buffer, np.uint8), bitorder="little").view(bool)
    return flags[array.offset : array.offset + len(array)]


def _values(array: Any, null: float = np.nan) -> Any:
    if len(array) == 0:
        return np.zeros(0, _DTYPES.get(array.type, float))
    validity, data = array.buffers()
    if array.type == pa.bool_():
        values = _flags(data, array)
    else:
        values = np.frombuffer(data, _DTYPES[array.type])[array.offset : array.offset + len(array)]
    return np.where(_flags(validity, array), values, null) if array.null_count else values


def decode(
    content: Content, columns: Sequence[str] | None = None, skip: Sequence[str] = ()
) -> tuple[Rows, Stamp | None]:
    """Read the given columns, or all but those to `skip`."""
    try:
        source = pa.BufferReader(content)
        metadata = pq.read_metadata(source)
        schema = metadata.schema.to_arrow_schema()
        file = pq.ParquetFile(
            source,
            metadata=metadata,
            read_dictionary=[field.name for field in schema if field.type == pa.string()],
            page_checksum_verification=True,
            pre_buffer=False,
        )
        wanted = [name for name in columns or schema.names if name in schema.names]
        table = file.read([name for name in wanted if name not in skip], use_threads=False)
        table = table.unify_dictionaries().rename_columns(_names_in(table.schema))
        stamp = (metadata.metadata or {}).get(_STAMP_KEY)
        return _from_arrow(table), stamp and Stamp.from_json(stamp)
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise DamagedPart(str(error)) from None


def _names_in(schema: Any) -> list[str]:
    """In format 1, `warning` could be one of a user's numbers."""
    return [
        "own_warning" if (field.name, field.type) == ("warning", pa.float64()) else field.name
        for field in schema
    ]


def _from_arrow(table: Any) -> Rows:
    arrays = {
        name: column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        for name, column in zip(table.column_names, table.columns, strict=True)
    }
    rows: Rows = {}
    for name, array in arrays.items():
        if name in TEXT:
            rows[name] = Labels(_values(array.indices, -1), array.dictionary.to_pylist())
        elif name in LISTS:
            indptr = _values(array.offsets).astype(np.int64)
            rows[name] = Sparse(indptr, _values(arrays[LISTS[name]].values), _values(array.values))
        elif name not in LISTS.values():
            rows[name] = _values(array)
    return rows


def column_names(path: Path) -> list[str]:
    """Empty for a damaged part."""
    try:
        return _names_in(pq.read_schema(path))
    except (pa.ArrowException, OSError):
        return []
