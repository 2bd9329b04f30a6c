"""The estimates that a summary lacks: medians, quantiles, SDs, RMSs, and anything of a ratio."""

from collections.abc import Sequence
from typing import NamedTuple

from simstudy.analysis.series import ValueSeries, read_series
from simstudy.analysis.summary import Estimate, Summary
from simstudy.config.statistics import Statistic
from simstudy.core.errors import InputError
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest


class BoundedEstimate(NamedTuple):
    """An estimate with its 95% interval."""

    row: Estimate
    low: float
    high: float


def check_has_values(summary: Summary, measure: str) -> None:
    """Raise for a row of the summary, such as target_error_sd, that no replication has."""
    if measure not in summary.value_types:
        raise InputError(f"{measure} has no value in a single replication; name a measure that has")


def estimate_statistics(
    folder: Folder,
    manifest: Manifest,
    summary: Summary,
    wanted: Sequence[tuple[Statistic, Estimate]],
    against: str | None = None,
    over: str | None = None,
) -> list[BoundedEstimate]:
    """Each statistic, for the scenario and estimator of the summary's row beside it."""
    if not wanted:
        return []
    from simstudy.analysis.sample_statistics import assess  # SciPy is slow to load.

    series = [
        ValueSeries(mean.scenario, mean.estimator, mean.measure, against, over)
        for _, mean in wanted
    ]
    samples = read_series(folder, manifest, series)
    estimates = []
    for (statistic, mean), values in zip(wanted, samples, strict=True):
        found = assess(statistic, values, summary.is_whole(statistic.measure))
        row = mean._replace(
            measure=statistic.name,
            estimate=found.estimate,
            mcse=found.mcse,
            replications=len(values),
            failed=mean.replications + mean.failed - len(values),
        )
        estimates.append(BoundedEstimate(row, found.low, found.high))
    return estimates
