"""Laying out estimates, and the rows of one data set, as tables."""

from collections.abc import Container, Iterable, Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from simstudy.analysis.printed_tables import Estimated, Table
from simstudy.analysis.scenario_sets import distinguishing
from simstudy.analysis.summary import Estimate
from simstudy.core.names import listing
from simstudy.core.result_names import FIGURES
from simstudy.store.manifest import Manifest
from simstudy.store.rows import Labels, Rows


def table_cell(row: Estimate, unproven: Container[tuple[str, str]] = ()) -> Estimated:
    is_unproven = (row.scenario, row.estimator) in unproven
    return Estimated(row.estimate, row.mcse, row.replications, row.failed, is_unproven)


def long_table(manifest: Manifest, rows: Sequence[Estimate]) -> Table:
    """The layout of summary.csv."""
    places = {name: place for place, name in enumerate(manifest.ids)}

    @cache
    def settings(scenario: str, estimator: str) -> list[Any]:
        values = manifest.settings_of(places[scenario], estimator)
        return [values.get(name) for name in manifest.settings]

    body = [
        [*settings(scenario, estimator), estimator, measure, *figures]
        for scenario, estimator, measure, *figures in rows
    ]
    return Table([*manifest.settings, "estimator", "measure", *FIGURES], body)


def wide_table(
    manifest: Manifest, rows: Sequence[Estimate], unproven: Container[tuple[str, str]]
) -> Table:
    """A row per scenario and estimator. With one measure, a column per estimator instead."""
    measures = list(dict.fromkeys(row.measure for row in rows))
    shown_scenarios = {row.scenario for row in rows}
    shown_labels = {row.estimator for row in rows}
    scenarios = [row for row in manifest.scenarios if row["scenario"] in shown_scenarios]
    labels = [label for label in (*manifest.estimators, "") if label in shown_labels]
    keys = distinguishing(manifest.scenarios, manifest.axes)
    cells = {row.key: table_cell(row, unproven) for row in rows}
    has_estimators = labels != [""]
    body = []
    if len(measures) == 1 and keys and has_estimators:
        for scenario in scenarios:
            found = [cells.get((scenario["scenario"], label, measures[0])) for label in labels]
            body.append([*map(scenario.get, keys), *found])
        return Table([*keys, *labels], body)
    if has_estimators:
        keys = [*keys, "estimator"]
    for scenario, label in product(scenarios, labels):
        found = [cells.get((scenario["scenario"], label, measure)) for measure in measures]
        if any(cell is not None for cell in found):
            settings = scenario | {"estimator": label}
            body.append([*map(settings.get, keys), *found])
    return Table([*keys, *measures], body)


def as_excerpt(table: Table, scenarios: int, total: int, width: int | None) -> Table:
    """Without the columns of estimates that pass `width`, and with a note on what it lacks."""
    notes = [f"This shows {scenarios:,} of {total:,} scenarios."] if scenarios < total else []
    kept = len(table.header)
    cells = (enumerate(row) for row in table.rows)
    first = min(
        (at for row in cells for at, cell in row if isinstance(cell, Estimated)), default=kept
    )
    while width and kept > first + 1 and table.first_columns(kept).width() > width:
        kept -= 1
    if kept < len(table.header):
        notes.append(f"There is no room for {listing(table.header[kept:])}.")
    return table.first_columns(kept)._replace(note=" ".join(filter(None, [table.note, *notes])))


def rows_table(tables: Iterable[Rows]) -> Table:
    """The per-replication rows of one data set, without their keys and coefficients."""
    records: list[dict[str, Any]] = []
    for rows in tables:
        columns: dict[str, list[Any]] = {"estimator": ["(diagnostics)"]}
        for name, column in rows.items():
            if isinstance(column, Labels) and name != "scenario":
                columns[name] = column.texts()
            elif isinstance(column, np.ndarray) and name != "replication":
                columns[name] = [None if np.isnan(value) else value for value in column.tolist()]
        for values in zip(*columns.values(), strict=True):
            records.append(dict(zip(columns, values, strict=True)))
    found = list(dict.fromkeys(name for record in records for name in record))
    messages = [name for name in ("warning", "error") if name in found]
    header = [name for name in found if name not in messages] + messages
    return Table(header, [list(map(record.get, header)) for record in records])
