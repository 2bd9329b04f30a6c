"""The part of a summary that a reader asks for, as a table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from simstudy.analysis.contrasts import Term, estimate_contrasts
from simstudy.analysis.selection import accepted, distinct, distinguishing, matching, shown
from simstudy.analysis.summary import Estimate, Summary
from simstudy.analysis.tables import Figure, Table
from simstudy.core import names
from simstudy.core.columns import FIGURES, POOLED
from simstudy.core.errors import InputError
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest
from simstudy.store.rows import Labels, Rows


def main_measures(manifest: Manifest) -> list[str]:
    """What a reader sees unasked: the usual three, and whatever the config adds."""
    usual = ["selected", "bias", "risk", *manifest.definitions["measures"]]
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
    folder: Folder, manifest: Manifest, rows: Sequence[Estimate], against: str
) -> list[Estimate]:
    """Each estimate minus the same measure of the estimator `against`, on the same data."""
    against = names.choose("estimator", against, manifest.estimators)
    stored = {*manifest.tables["replications"], *POOLED}
    rows = [row for row in rows if row.estimator not in ("", against) and row.measure in stored]
    contrasts = [[Term(1, *row[:3]), Term(-1, row.scenario, against, row.measure)] for row in rows]
    found = estimate_contrasts(folder, manifest, contrasts)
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
    settings = {
        row["scenario"]: list(map(row.get, manifest.settings)) for row in manifest.scenarios
    }
    header = [*manifest.settings, "estimator", "measure", *FIGURES]
    return Table(header, [[*settings[row.scenario], *row[1:]] for row in rows])


def wide_table(manifest: Manifest, rows: Sequence[Estimate]) -> Table:
    """A row per scenario and estimator. With one measure, a column per estimator instead."""
    measures = list(dict.fromkeys(row.measure for row in rows))
    present = {row.scenario for row in rows}
    scenarios = [row for row in manifest.scenarios if row["scenario"] in present]
    keys = distinguishing(manifest.scenarios, manifest.axes)
    figures = {row[:3]: Figure(row.estimate, row.mcse) for row in rows}
    labels = [
        label for label in (*manifest.estimators, "") if any(r.estimator == label for r in rows)
    ]
    failed: dict[tuple[str, str], int] = {}
    for row in rows:
        failed[row[:2]] = min(row.failed, failed.get(row[:2], row.failed))
    counts = ["failed"] * any(failed.values())
    if len(measures) == 1 and keys and labels != [""] and not counts:
        body = [
            [
                *map(row.get, keys),
                *(figures.get((row["scenario"], label, measures[0])) for label in labels),
            ]
            for row in scenarios
        ]
        return Table([*keys, *labels], body)
    named = ["estimator"] * (labels != [""])
    body = [
        [*map(row.get, keys), *[label] * len(named)]
        + [figures.get((row["scenario"], label, measure)) for measure in measures]
        + [failed[row["scenario"], label]] * len(counts)
        for row in scenarios
        for label in labels
        if (row["scenario"], label) in failed
    ]
    return Table([*keys, *named, *measures, *counts], body)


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
    header = [*dict.fromkeys(name for row in records for name in row if name != "error"), "error"]
    return Table(header, [list(map(record.get, header)) for record in records])
