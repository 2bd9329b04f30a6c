"""A per-replication table joined to its settings, for other programs."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from simstudy.core.errors import InputError
from simstudy.store import parquet
from simstudy.store.files import csv_text, inert, replacing
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest
from simstudy.store.reading import CELL, Cells, window_span, windows
from simstudy.store.rows import LISTS, TEXT, Rows, length, null_column, take


def _settings(manifest: Manifest, table: str) -> dict[str, Any]:
    """Each setting's value in each cell."""
    scenarios, labels = range(len(manifest.ids)), manifest.labels(table)
    rows = [manifest.settings_of(scenario, label) for scenario in scenarios for label in labels]
    columns = {}
    for name in manifest.settings:
        values = [row.get(name) for row in rows]
        kinds = {type(value) for value in values if value is not None}
        if not (kinds and (kinds <= {int, float} or kinds == {bool})):  # Such as `auto` and 0.75
            values = [None if value is None else str(value) for value in values]
            columns[name] = pa.array(values, pa.string())
        else:
            columns[name] = pa.array(values)
    return columns


def _no_rows(names: list[str]) -> Rows:
    rows: Rows = {name: null_column(name, 0) for name in names}
    rows[CELL] = np.zeros(0, int)
    return rows


def _joined(folder: Folder, manifest: Manifest, table: str) -> Iterator[Any]:
    """Arrow tables with one schema, the first of them empty."""
    names = folder.columns(table) or manifest.tables.get(table, ["replication"])
    hidden = manifest.hidden_columns if table == "replications" else []
    names = [name for name in names if name not in ("scenario", *LISTS.values(), *hidden)]
    cells, settings = Cells(manifest, table), _settings(manifest, table)
    stored = (
        windows(folder, manifest, table, window_span(cells))
        if table in manifest.current_tables
        else ()
    )
    for rows in chain([_no_rows(names)], stored):
        rows = take(rows, np.lexsort((rows[CELL], rows["replication"])))
        cell = pa.array(rows[CELL])
        own = parquet.to_arrow(
            {name: rows.get(name, null_column(name, length(rows))) for name in names},
            manifest.column_types,
        )
        columns = {name: values.take(cell) for name, values in settings.items()}
        for name, column in zip(own.column_names, own.columns, strict=True):
            columns[name] = column.cast(pa.string()) if name in TEXT else column
        yield pa.table(columns)


def joined_table(folder: Folder, manifest: Manifest, table: str) -> Any:
    return pa.concat_tables(_joined(folder, manifest, table))


def export(folder: Folder, manifest: Manifest, table: str, path: Path) -> None:
    writers = {".csv": _write_csv, ".parquet": _write_parquet, ".pq": _write_parquet}
    if path.suffix.lower() not in writers:
        raise InputError(f"{path}: the file's name must end in .csv or .parquet")
    folder.refuse_to_overwrite(path)
    with replacing(path) as file:
        writers[path.suffix.lower()](_joined(folder, manifest, table), file)


def _write_parquet(tables: Iterator[Any], file: IO[bytes]) -> None:
    with pq.ParquetWriter(file, next(tables).schema) as writer:
        for table in tables:
            writer.write_table(table)


def _write_csv(tables: Iterator[Any], file: IO[bytes]) -> None:
    import pyarrow.csv

    names = next(tables).column_names
    file.write(csv_text([name] for name in names).encode())
    for table in tables:
        flat = pa.table([_as_cells(column.combine_chunks()) for column in table.columns], names)
        pyarrow.csv.write_csv(flat, file, pyarrow.csv.WriteOptions(include_header=False))


def _as_cells(column: Any) -> Any:
    """Lists as [1, 2], and text that a spreadsheet will not run."""
    import pyarrow.compute as pc

    if pa.types.is_list(column.type):
        items = pc.binary_join(column.cast(pa.list_(pa.string())), ", ")
        return pc.binary_join_element_wise("[", items, "]", "")
    if pa.types.is_string(column.type):
        coded = column.dictionary_encode()
        return pa.array(map(inert, coded.dictionary.to_pylist()), pa.string()).take(coded.indices)
    return column
