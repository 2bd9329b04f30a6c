"""The part of a summary that a reader asks for, as a table."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from simstudy.analysis.contrasts import Term, estimate_contrasts
from simstudy.analysis.printed_tables import Estimated, Table
from simstudy.analysis.scenario_sets import accepted, distinct, distinguishing, matching, shown
from simstudy.analysis.summary import Estimate, Summary
from simstudy.core import names
from simstudy.core.errors import InputError
from simstudy.core.result_names import FIGURES, POOLED
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest
from simstudy.store.rows import Labels, Rows


def main_measures(manifest: Manifest) -> list[str]:
    """What a reader sees unasked: the usual three, and whatever the config adds."""
    usual = ["selected", "bias_corrected", "risk", *manifest.definitions["measures"]]
    return [*(usual if manifest.estimators else []), *manifest.diagnostics]


def few_scenarios(manifest: Manifest, rows: int = 15) -> list[str]:
    count = min(max(rows // max(len(manifest.estimators), 1), 1), len(manifest.ids))
    return [manifest.ids[(index + 1) * len(manifest.ids) // count - 1] for index in range(count)]


def chosen_estimates(
    manifest: Manifest, summary: Summary, measures: Sequence[str], where: Mapping[str, Any]
) -> list[Estimate]:
    known = list(dict.fromkeys(row.measure for row in summary.estimates))
    measures = [names.choose("measure", name, known) for name in measures]
    where = {
        names.choose("column", key, [*manifest.settings, "estimator"]): value
        for key, value in where.items()
    }
    wanted = where.pop("estimator", None)
    labels = {"", *manifest.estimators} if wanted is None else accepted(wanted, manifest.estimators)
    scenarios = {row["scenario"] for row in matching(manifest.scenarios, where)}
    if not scenarios or not labels:
        values = {key: list(map(shown, distinct(manifest.scenarios, key))) for key in where}
        values |= {} if wanted is None else {"estimator": manifest.estimators}
        hints = "; ".join(f"{key} is {names.listing(found, 12)}" for key, found in values.items())
        raise InputError(f"nothing in {manifest.name} matches --where: {hints}")
    order = {name: index for index, name in enumerate(measures or known)}
    rows = [
        row
        for row in summary.estimates
        if row.scenario in scenarios and row.estimator in labels and row.measure in order
    ]
    return sorted(rows, key=lambda row: order[row.measure]) if measures else rows


def paired_differences(
    folder: Folder, manifest: Manifest, summary: Summary, rows: Sequence[Estimate], against: str
) -> list[Estimate]:
    """Each estimate minus the same measure of the estimator `against`, on the same data."""
    against = names.choose("estimator", against, manifest.estimators)
    stored = {*manifest.tables["replications"], *POOLED}
    rows = [row for row in rows if row.estimator not in ("", against) and row.measure in stored]
    contrasts = [[Term(1, *row[:3]), Term(-1, row.scenario, against, row.measure)] for row in rows]
    found = estimate_contrasts(folder, manifest, summary, contrasts)
    differences = []
    for row, mean, mcse, count in zip(rows, *(part.tolist() for part in found[:3]), strict=True):
        if count:
            pairs = row.replications if row.measure in POOLED else count
            lost = row.replications + row.failed - pairs
            differences.append(
                row._replace(estimate=mean, mcse=mcse, replications=pairs, failed=lost)
            )
    return differences


def long_table(manifest: Manifest, rows: Sequence[Estimate]) -> Table:
    """The layout of summary.csv."""
    places = {name: place for place, name in enumerate(manifest.ids)}

    @cache
    def settings(scenario: str, estimator: str) -> list[Any]:
        return list(map(manifest.settings_of(places[scenario], estimator).get, manifest.settings))

    header = [*manifest.settings, "estimator", "measure", *FIGURES]
    return Table(header, [[*settings(row.scenario, row.estimator), *row[1:]] for row in rows])


def wide_table(manifest: Manifest, rows: Sequence[Estimate]) -> Table:
    """A row per scenario and estimator. With one measure, a column per estimator instead."""
    measures = list(dict.fromkeys(row.measure for row in rows))
    cells = {(row.scenario, row.estimator) for row in rows}
    shown_scenarios, shown_labels = {cell[0] for cell in cells}, {cell[1] for cell in cells}
    scenarios = [row for row in manifest.scenarios if row["scenario"] in shown_scenarios]
    labels = [label for label in (*manifest.estimators, "") if label in shown_labels]
    keys = distinguishing(manifest.scenarios, manifest.axes)
    figures = {row[:3]: Estimated(*row[3:]) for row in rows}
    has_estimators, body = labels != [""], []
    if len(measures) == 1 and keys and has_estimators:
        for row in scenarios:
            found = [figures.get((row["scenario"], label, measures[0])) for label in labels]
            body.append([*map(row.get, keys), *found])
        return Table([*keys, *labels], body)
    for row, label in product(scenarios, labels):
        if (row["scenario"], label) in cells:
            found = [figures.get((row["scenario"], label, measure)) for measure in measures]
            body.append([*map(row.get, keys), *([label] if has_estimators else []), *found])
    return Table([*keys, *(["estimator"] if has_estimators else []), *measures], body)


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
        records += [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ]
    header = list(dict.fromkeys(name for row in records for name in row))
    header.sort(key=lambda name: {"warning": 1, "error": 2}.get(name, 0))
    return Table(header, [list(map(record.get, header)) for record in records])
