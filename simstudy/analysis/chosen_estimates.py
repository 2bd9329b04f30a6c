"""The estimates that a reader asks for, or is shown unasked."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from simstudy.analysis.contrasts import Term, estimate_contrasts
from simstudy.analysis.scenario_sets import accepted, distinct, matching, shown
from simstudy.analysis.statistic_estimates import check_has_values, estimate_statistics
from simstudy.analysis.summary import Estimate, Summary
from simstudy.config.result_columns import STANDARD_MEASURES
from simstudy.config.specs import FAMILIES
from simstudy.config.statistics import Statistic, check_divisible, read_statistic, split_at_commas
from simstudy.core import names
from simstudy.core.errors import InputError
from simstudy.core.result_names import POOLED, infinite_share
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest

_USUAL_MEASURES = ("selected", "bias_corrected", "risk")


def users_estimators(manifest: Manifest) -> list[str]:
    definitions, built_in = manifest.definitions["estimators"], FAMILIES["estimator"].kinds
    return [label for label in manifest.estimators if definitions[label]["kind"] not in built_in]


def main_measures(manifest: Manifest, summary: Summary) -> list[str]:
    """What a reader sees unasked.

    That is the usual three, whatever the config adds, and the numbers that a user's estimators
    return, as far as the study has them.
    """
    declared = list(_USUAL_MEASURES)
    for label in manifest.definitions["measures"]:
        declared += [label, infinite_share(label)]
    users = set(users_estimators(manifest))
    of_users = {row.measure for row in summary.estimates if row.estimator in users}
    returned = [
        name
        for name in summary.measures()
        if name in of_users and name in summary.value_types and name not in STANDARD_MEASURES
    ]
    stored = summary.measures()
    wanted = dict.fromkeys([*declared, *returned, *manifest.diagnostics])
    return [name for name in wanted if name in stored] or stored


def divisible_measures(manifest: Manifest, summary: Summary, over: str) -> set[str]:
    """Those of which the estimator `over` has values, replication by replication."""
    label = names.choose("estimator", over, manifest.estimators)
    own = {row.measure for row in summary.estimates if row.estimator == label and row.replications}
    return own & set(summary.value_types)


def few_scenarios(manifest: Manifest, rows: int = 15) -> list[str]:
    """Evenly spaced ones, up to the last, that make a table of about so many rows."""
    total = len(manifest.ids)
    count = rows // max(len(manifest.estimators), 1)
    count = min(max(count, 1), total)
    return [manifest.ids[step * total // count - 1] for step in range(1, count + 1)]


def chosen_estimates(
    folder: Folder,
    manifest: Manifest,
    summary: Summary,
    measures: Sequence[str],
    where: Mapping[str, Any],
    against: str | None = None,
    over: str | None = None,
) -> list[Estimate]:
    """In the order of `measures`; with none, every row of the summary in its own order."""
    against = names.choose("estimator", against, manifest.estimators) if against else None
    over = names.choose("estimator", over, manifest.estimators) if over else None
    statistics = _read_statistics(measures, summary.measures())
    for statistic in statistics:
        if over:
            check_divisible(statistic.measure, manifest.diagnostics)
        if over or statistic.kind != "mean":
            check_has_values(summary, statistic.measure)
    means = _matching_rows(manifest, summary, where)
    if not (against or over):
        statistics = _with_infinite_shares(statistics, means)
    if against or over:
        # Alone, `over` leaves a ratio of 1 and `against` a difference of 0 for its own estimator.
        baseline = against or over
        means = [row for row in means if row.estimator not in ("", baseline)]
    if over:
        divisible = divisible_measures(manifest, summary, over)
        for statistic in statistics:
            if statistic.measure not in divisible:
                raise InputError(f"{over} has no value of {statistic.measure} to divide by")
        means = [row for row in means if row.measure in divisible]
    if statistics:
        wanted = [(one, row) for one in statistics for row in means if row.measure == one.measure]
    else:
        wanted = [(Statistic(row.measure), row) for row in means]

    plain_means = [row for statistic, row in wanted if statistic.kind == "mean" and not over]
    if against:
        plain_means = _paired_differences(folder, manifest, summary, plain_means, against)
    others = [(statistic, row) for statistic, row in wanted if statistic.kind != "mean" or over]
    computed = estimate_statistics(folder, manifest, summary, others, against, over)
    rows = plain_means + [one.row for one in computed]
    if statistics:
        order = {statistic.name: place for place, statistic in enumerate(statistics)}
        rows.sort(key=lambda row: order[row.measure])
    return rows


def _read_statistics(texts: Sequence[str], measures: list[str]) -> list[Statistic]:
    """A text may list several, with commas."""
    statistics = []
    for text in texts:
        parts = [text] if names.match(text, measures) else split_at_commas(text)
        statistics += [read_statistic(part, measures) for part in parts]
    return list(dict.fromkeys(statistics))


def _with_infinite_shares(statistics: list[Statistic], rows: list[Estimate]) -> list[Statistic]:
    """A mean that some values make infinite is followed by the share of those."""
    infinite = {row.measure for row in rows if math.isinf(row.estimate)}
    shown = []
    for statistic in statistics:
        shown.append(statistic)
        if statistic.kind == "mean" and statistic.measure in infinite:
            shown.append(Statistic(infinite_share(statistic.measure)))
    return list(dict.fromkeys(shown))


def _matching_rows(
    manifest: Manifest, summary: Summary, where: Mapping[str, Any]
) -> list[Estimate]:
    columns = [*manifest.settings, "estimator"]
    where = {names.choose("column", key, columns): value for key, value in where.items()}
    wanted = where.pop("estimator", None)
    labels = {"", *manifest.estimators} if wanted is None else accepted(wanted, manifest.estimators)
    scenarios = {row["scenario"] for row in matching(manifest.scenarios, where)}
    if not scenarios or not labels:
        values = {key: list(map(shown, distinct(manifest.scenarios, key))) for key in where}
        if wanted is not None:
            values["estimator"] = manifest.estimators
        hints = "; ".join(f"{key} is {names.listing(found, 12)}" for key, found in values.items())
        raise InputError(f"nothing in {manifest.name} matches --where: {hints}")
    return [
        row for row in summary.estimates if row.scenario in scenarios and row.estimator in labels
    ]


def _paired_differences(
    folder: Folder, manifest: Manifest, summary: Summary, rows: Sequence[Estimate], against: str
) -> list[Estimate]:
    """Each mean minus the same measure's mean for the estimator `against`, on the same data."""
    rows = [row for row in rows if row.measure in summary.value_types or row.measure in POOLED]
    contrasts = [
        [
            Term(1, row.scenario, row.estimator, Statistic(row.measure)),
            Term(-1, row.scenario, against, Statistic(row.measure)),
        ]
        for row in rows
    ]
    found = estimate_contrasts(folder, manifest, summary, contrasts)
    figures = zip(found.mean.tolist(), found.mcse.tolist(), found.size.tolist(), strict=True)
    differences = []
    for row, (mean, mcse, size) in zip(rows, figures, strict=True):
        if size:
            pairs = row.replications if row.measure in POOLED else size  # A bias counts blocks.
            lost = row.replications + row.failed - pairs
            differences.append(
                row._replace(estimate=mean, mcse=mcse, replications=pairs, failed=lost)
            )
    return differences
