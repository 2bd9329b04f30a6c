"""Rows to and from Parquet.

Arrow arrays are made straight from NumPy's buffers: pyarrow's own converters import pandas, which
would take longer than a small study.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from simstudy.arrays import Bools, Sparse
from simstudy.store.rows import Labels, Rows

TEXT = ("scenario", "estimator", "error")
_WHOLE = ("replication", "selected", "true_positives", "false_positives")
_DTYPES = {pa.int32(): np.int32, pa.float64(): np.float64}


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


def to_arrow(rows: Rows) -> Any:
    arrays = {}
    for name, column in rows.items():
        if isinstance(column, Labels):
            arrays[name] = _text(column)
        elif isinstance(column, Sparse):
            valid = rows["error"].codes < 0 if "error" in rows else np.ones(len(column.sizes), bool)
            arrays["support"] = _lists(column.indptr, _primitive(pa.int32(), column.support), valid)
            arrays["coef"] = _lists(column.indptr, _primitive(pa.float64(), column.coef), valid)
        else:
            kind = pa.int32() if name in _WHOLE else pa.float64()
            kind = pa.bool_() if name == "exact_support" else kind
            arrays[name] = _primitive(kind, column, np.isfinite(column))
    return pa.Table.from_arrays(list(arrays.values()), names=list(arrays))


def encode(rows: Rows) -> Content:
    """Floats do not compress, and everything else is small once it has a dictionary."""
    sink = pa.BufferOutputStream()
    pq.write_table(
        to_arrow(rows),
        sink,
        compression="none",
        use_dictionary=[*TEXT, *_WHOLE, "support.list.element"],
        write_statistics=["replication"],
        store_schema=False,  # So that other programs read plain text, not categories
        write_page_checksum=True,
        write_batch_size=2**14,
    )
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
    source: Path | bytes, columns: Sequence[str] | None = None, skip: Sequence[str] = ()
) -> Rows:
    """Read the given columns, or all but those to `skip`."""
    try:
        content = pa.BufferReader(source) if isinstance(source, bytes) else pa.OSFile(str(source))
        with content:
            metadata = pq.read_metadata(content)
            names = metadata.schema.to_arrow_schema().names
            text = [name for name in TEXT if name in names]
            file = pq.ParquetFile(
                content,
                metadata=metadata,
                read_dictionary=text,
                page_checksum_verification=True,
                pre_buffer=False,
            )
            wanted = [name for name in names if name in (columns or names) and name not in skip]
            table = file.read(wanted, use_threads=False).unify_dictionaries()
    except (FileNotFoundError, PermissionError):
        raise
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise DamagedPart(str(error)) from None
    return _from_arrow(table)


def _from_arrow(table: Any) -> Rows:
    arrays = {
        name: column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        for name, column in zip(table.column_names, table.columns, strict=True)
    }
    rows: Rows = {}
    for name, array in arrays.items():
        if name in TEXT:
            rows[name] = Labels(_values(array.indices, -1), array.dictionary.to_pylist())
        elif name == "coef":
            indptr = _values(array.offsets).astype(np.int64)
            rows[name] = Sparse(indptr, _values(arrays["support"].values), _values(array.values))
        elif name != "support":
            rows[name] = _values(array)
    return rows


def column_names(path: Path) -> list[str]:
    """Empty for a damaged part."""
    try:
        return list(pq.read_schema(path).names)
    except (pa.ArrowException, OSError):
        return []
