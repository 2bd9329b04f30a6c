"""Testing inequalities between statistics, each by a confidence interval."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from simstudy.analysis.contrasts import Term, estimate_contrasts
from simstudy.analysis.monte_carlo_intervals import intervals
from simstudy.analysis.ratios import linearised
from simstudy.analysis.sample_statistics import WeightedSample, assess_sum
from simstudy.analysis.series import ValueSeries, read_paired_series
from simstudy.analysis.summary import Summary
from simstudy.arrays import Floats
from simstudy.core.result_names import COUNT, TOTAL, companion
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest

SUPPORTED, TOO_CLOSE, CONTRADICTED = 1, 0, -1


class Inequality(NamedTuple):
    """Asks that the sum of the terms be below `limit` (or, if not `upper`, above it)."""

    terms: list[Term]
    limit: float
    upper: bool


class Finding(NamedTuple):
    """Of two findings, the smaller is the less favourable to a claim."""

    outcome: int  # SUPPORTED, TOO_CLOSE or CONTRADICTED
    strength: float  # How far the estimate is on the claim's side, relative to the interval
    has_values: bool
    has_interval: bool


_Limits = tuple[float, float, float]  # An estimate, and the ends of its interval
InequalityAndTail = tuple[Inequality, float]  # With the chance that each end may be wrong


def findings_on(
    folder: Folder, manifest: Manifest, summary: Summary, tests: Sequence[InequalityAndTail]
) -> list[Finding]:
    of_means, of_others = [], []
    for inequality, tail in tests:
        if _has_only_means(inequality):
            of_means.append((inequality, tail))
        else:
            of_others.append((inequality, tail))
    mean_limits = _limits_of_means(folder, manifest, summary, of_means)
    other_limits = _limits_of_statistics(folder, manifest, summary, of_others)
    findings = []
    for inequality, _ in tests:
        limits = next(mean_limits if _has_only_means(inequality) else other_limits)
        findings.append(_finding(inequality, *limits))
    return findings


def _has_only_means(inequality: Inequality) -> bool:
    return all(term.is_plain_mean for term in inequality.terms)


def _limits_of_means(
    folder: Folder, manifest: Manifest, summary: Summary, tests: Sequence[InequalityAndTail]
) -> Iterator[_Limits]:
    contrasts = estimate_contrasts(folder, manifest, summary, [one.terms for one, _ in tests])
    # A limit of 0 or 1, give or take rounding, is not about a probability.
    is_probability = [len(one.terms) == 1 and 1e-4 < one.limit < 1 - 1e-8 for one, _ in tests]
    tails = np.array([tail for _, tail in tests])
    lows, highs = intervals(contrasts, np.array(is_probability), tails)
    yield from zip(contrasts.mean.tolist(), lows.tolist(), highs.tolist(), strict=True)


def _limits_of_statistics(
    folder: Folder, manifest: Manifest, summary: Summary, tests: Sequence[InequalityAndTail]
) -> Iterator[_Limits]:
    groups = [
        [series for term in inequality.terms for series in _series_of(term, summary)]
        for inequality, _ in tests
    ]
    paired_samples = read_paired_series(folder, manifest, groups)
    for (inequality, tail), samples in zip(tests, paired_samples, strict=True):
        terms, remaining = [], iter(samples)
        for term in inequality.terms:
            values = next(remaining)
            if _is_ratio(term, summary):
                values = _as_one_sample(values, next(remaining))
            is_whole = summary.is_whole(term.statistic.measure)
            terms.append(WeightedSample(term.weight, term.statistic, values, is_whole))
        found = assess_sum(terms, tail)
        yield found.estimate, found.low, found.high


def _is_ratio(term: Term, summary: Summary) -> bool:
    return term.is_plain_mean and term.statistic.measure in summary.ratios


def _series_of(term: Term, summary: Summary) -> list[ValueSeries]:
    """Its values; or for a ratio, its totals and then its counts."""
    measure = term.statistic.measure
    columns = [measure]
    if _is_ratio(term, summary):
        columns = [companion(measure, TOTAL), companion(measure, COUNT)]
    return [ValueSeries(term.scenario, term.estimator, name, over=term.over) for name in columns]


def _as_one_sample(totals: Floats, counts: Floats) -> Floats:
    if not counts.any():
        return np.empty(0)
    return linearised(totals, counts, totals.sum() / counts.sum(), counts.mean())


def _finding(inequality: Inequality, estimate: float, low: float, high: float) -> Finding:
    is_below, is_above = high < inequality.limit, low > inequality.limit
    if not is_below and not is_above:
        outcome = TOO_CLOSE
    elif is_below == inequality.upper:
        outcome = SUPPORTED
    else:
        outcome = CONTRADICTED
    lead = inequality.limit - estimate if inequality.upper else estimate - inequality.limit
    width = high - low if high != low else 1e-300
    strength = float(np.nan_to_num(lead / width))
    return Finding(outcome, strength, not np.isnan(estimate), not np.isnan(width))
