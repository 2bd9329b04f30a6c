"""A statistic of a sample of values, with its standard error and confidence interval.

Nothing here assumes that the values are normal. `tail` is the chance that an interval may miss on
one side, and an error or a limit is NaN where the values are too few to give one.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, ndtri, stdtrit

from simstudy.arrays import Floats
from simstudy.config.statistics import Statistic

USUAL_TAIL = 0.025
_CERTAIN_TAIL = 5e-5  # A quantile's error is 0 only if even this interval is a single point.


class Assessment(NamedTuple):
    estimate: float
    mcse: float
    low: float
    high: float


class WeightedSample(NamedTuple):
    """One term of a sum of statistics."""

    weight: float
    statistic: Statistic
    values: Floats
    is_whole: bool  # The measure is a count or an event.


@np.errstate(all="ignore")  # Infinite values give NaN.
def assess(
    statistic: Statistic, values: Floats, is_whole: bool = False, tail: float = USUAL_TAIL
) -> Assessment:
    """`values` has no NaN. `is_whole` says that they come from a count or an event."""
    if len(values) == 0:
        return Assessment(math.nan, math.nan, math.nan, math.nan)
    if statistic.is_quantile:
        return _assess_quantile(np.sort(values), statistic.level, tail)
    estimate = _smooth_estimate(statistic.kind, values)
    if len(values) == 1 or not math.isfinite(estimate):
        return Assessment(estimate, math.nan, math.nan, math.nan)
    if values.min() == values.max():
        error = _effect_of_one_exception(statistic.kind, values) if is_whole else 0.0
        reach = _normal_point(tail) * error
        return Assessment(estimate, error, estimate - reach, estimate + reach)
    influence = _smooth_influence(statistic.kind, values, estimate)
    error = math.sqrt(_variance_of_mean(influence) + _second_order(statistic, estimate, values))
    below, above = _multipliers(influence, tail)
    if statistic.kind == "mean":
        return Assessment(estimate, error, estimate - below * error, estimate + above * error)
    # A scale is positive, and its estimate is nearer to normal after taking logarithms.
    low, high = estimate * np.exp(np.array([-below, above]) * error / estimate)
    return Assessment(estimate, error, float(low), float(high))


@np.errstate(all="ignore")
def assess_sum(terms: Sequence[WeightedSample], tail: float = USUAL_TAIL) -> Assessment:
    """A weighted sum of statistics whose samples come from the same replications, in one order.

    Each statistic is close to the mean of its influence values. Adding those up, replication by
    replication, keeps the pairing.
    """
    parts = [assess(term.statistic, term.values, term.is_whole, tail) for term in terms]
    estimate = sum(term.weight * part.estimate for term, part in zip(terms, parts, strict=True))
    if not all(math.isfinite(part.high - part.low) for part in parts):
        return Assessment(estimate, math.nan, math.nan, math.nan)
    count = len(terms[0].values)
    influence = np.zeros(count)
    further_variance = 0.0
    unpaired_error = unpaired_below = unpaired_above = 0.0
    for term, part in zip(terms, parts, strict=True):
        if len(terms) == 1 or not _has_influence(term, part):
            ends = [term.weight * (end - part.estimate) for end in (part.low, part.high)]
            unpaired_below -= min(ends)
            unpaired_above += max(ends)
            unpaired_error += abs(term.weight) * part.mcse
        elif term.statistic.is_quantile:
            step = term.weight * _quantile_step(term.statistic.level, part, count, tail)
            is_above = term.values > part.estimate
            influence += step * (is_above - is_above.mean())
            # Two samples may by chance never fall on opposite sides of their quantiles, so each is
            # charged for one replication that does.
            further_variance += (step / count) ** 2
        else:
            own = _smooth_influence(term.statistic.kind, term.values, part.estimate)
            influence += term.weight * own
            second_order = _second_order(term.statistic, part.estimate, term.values)
            further_variance += term.weight**2 * second_order
    error = math.sqrt(_variance_of_mean(influence) + further_variance)
    below, above = _multipliers(influence, tail)
    return Assessment(
        estimate,
        error + unpaired_error,
        estimate - below * error - unpaired_below,
        estimate + above * error + unpaired_above,
    )


def _has_influence(term: WeightedSample, part: Assessment) -> bool:
    """A quantile among ties moves in jumps, and constant values show nothing to pair."""
    if term.statistic.is_quantile:
        return not _has_ties(term.values, part.low, part.high)
    return bool(term.values.min() < term.values.max())


def _normal_point(tail: float) -> float:
    return float(-ndtri(tail))


def _smooth_estimate(kind: str, values: Floats) -> float:
    if kind == "mean":
        return float(values.mean())
    if kind == "rms":
        return math.sqrt((values**2).mean())
    if len(values) == 1:
        return math.nan
    return float((values - values[0]).std(ddof=1))  # The shift makes a constant's SD exactly 0.


def _smooth_influence(kind: str, values: Floats, estimate: float) -> Floats:
    """The delta method: the estimate errs by about the mean of these, which are centred."""
    if kind == "mean":
        return values - estimate
    squares = values**2 if kind == "rms" else (values - values.mean()) ** 2
    return (squares - squares.mean()) / (2 * estimate)


def _second_order(statistic: Statistic, estimate: float, values: Floats) -> float:
    """The variance that an SD owes to its estimated mean: all there is, for a fair coin."""
    if statistic.kind != "sd":
        return 0.0
    return estimate * estimate / (2 * len(values) * (len(values) - 1))


def _variance_of_mean(centred: Floats) -> float:
    return float((centred**2).sum()) / (len(centred) * (len(centred) - 1))


def _effect_of_one_exception(kind: str, values: Floats) -> float:
    changed = values.copy()
    changed[0] += 1
    return abs(_smooth_estimate(kind, changed) - _smooth_estimate(kind, values))


def _multipliers(influence: Floats, tail: float) -> tuple[float, float]:
    """How many standard errors an interval reaches below the estimate, and how many above.

    Heavy tails make the error itself uncertain, so Student's quantile gets Satterthwaite's degrees
    of freedom. A skewed sample tends to lack its largest values, so the interval reaches further on
    that side, by the first Cornish-Fisher term of a studentised mean.
    """
    count, z = len(influence), _normal_point(tail)
    length = math.sqrt((influence**2).sum())
    if not 0 < length < math.inf:
        return z, z
    unit = influence / length
    squares = unit * unit
    variance_of_variance = float((squares * squares).sum()) - (count - 3) / (count * (count - 1))
    freedom = min(2 / variance_of_variance, count - 1)
    student = float(-stdtrit(freedom, tail))
    skew = float((squares * unit).sum()) * (2 * z**2 + 1) / 6
    return student + max(-skew, 0), student + max(skew, 0)


def _assess_quantile(ordered: Floats, level: float, tail: float) -> Assessment:
    estimate = float(np.quantile(ordered, level))
    if math.isnan(estimate):  # NumPy cannot interpolate beside an infinite value.
        estimate = float(np.quantile(ordered, level, method="nearest"))
    error = _quantile_error(ordered, level, estimate)
    return Assessment(estimate, error, *_order_interval(ordered, level, tail))


def _quantile_error(ordered: Floats, level: float, estimate: float) -> float:
    """From the width of the 95% interval, as McKean and Schrader's is."""
    tail = USUAL_TAIL
    low, high = _order_interval(ordered, level, tail)
    if low == high:
        tail = _CERTAIN_TAIL
        low, high = _order_interval(ordered, level, tail)
    if math.isnan(high - low):
        return math.nan
    if _has_ties(ordered, low, high):  # The estimate may be at one end, and the truth at the other.
        return max(estimate - low, high - estimate) / _normal_point(tail)
    return (high - low) / (2 * _normal_point(tail))


def _quantile_step(level: float, part: Assessment, count: int, tail: float) -> float:
    """One over the density at the quantile, as the width of its interval implies."""
    error = (part.high - part.low) / (2 * _normal_point(tail))
    return error * math.sqrt(count / (level * (1 - level)))


def _has_ties(values: Floats, low: float, high: float) -> bool:
    inside = values[(low <= values) & (values <= high)]
    return len(np.unique(inside)) < len(inside)


def _order_interval(ordered: Floats, level: float, tail: float) -> tuple[float, float]:
    """Two of the values, which enclose the quantile often enough whatever the distribution."""
    from_bottom = _rank_of_lower_limit(len(ordered), level, tail)
    from_top = _rank_of_lower_limit(len(ordered), 1 - level, tail)
    low = float(ordered[from_bottom - 1]) if from_bottom else math.nan
    high = float(ordered[-from_top]) if from_top else math.nan
    return low, high


@lru_cache(maxsize=1024)
def _rank_of_lower_limit(count: int, level: float, tail: float) -> int:
    """The last rank, from 1, whose value passes the quantile with a chance of at most `tail`."""
    return bisect_right(range(count), tail, key=lambda fewer: bdtr(fewer, count, level))
