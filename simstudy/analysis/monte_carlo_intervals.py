"""Confidence intervals for contrasts of means."""

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from simstudy.analysis.contrasts import Contrasts
from simstudy.arrays import Bools, Floats


@np.errstate(invalid="ignore", divide="ignore")
def intervals(contrasts: Contrasts, is_probability: Bools, tail: Floats) -> tuple[Floats, Floats]:
    """Student's interval, except for events, which may be too rare to show any spread.

    `is_probability` marks the contrasts of one term whose limit is a probability. `tail` is the
    chance of missing on each side.
    """
    mean, mcse = contrasts.mean, contrasts.mcse
    count = np.where(contrasts.size > 0, contrasts.size, np.nan)
    reach = -stdtrit(count - 1, tail) * mcse
    one_event = contrasts.events & is_probability
    several_events = contrasts.events & (contrasts.terms > 1)
    exact_low, exact_high = _clopper_pearson(np.round(mean * count), count, tail)
    adjusted_low, adjusted_high = _agresti(mean, mcse, count, tail)
    lows = np.select([one_event, several_events], [exact_low, adjusted_low], mean - reach)
    highs = np.select([one_event, several_events], [exact_high, adjusted_high], mean + reach)
    one_share = contrasts.shares & is_probability
    share_low, share_high = _korn_graubard(mean, mcse, count, tail)
    lows, highs = np.where(one_share, share_low, lows), np.where(one_share, share_high, highs)
    # One infinite value proves that the expectation is infinite.
    return np.where(np.isinf(mean), mean, lows), np.where(np.isinf(mean), mean, highs)


def _korn_graubard(
    share: Floats, mcse: Floats, count: Floats, tail: Floats
) -> tuple[Floats, Floats]:
    """For a share of dependent events: the exact interval of as informative independent ones.

    With no spread to go by, the events of a replication are taken to be as good as one.
    """
    share = share.clip(0, 1)
    variance = share * (1 - share)
    size = np.where((variance > 0) & (mcse > 0), variance / mcse**2, count)
    size = size * (ndtri(tail) / stdtrit(count - 1, tail)) ** 2
    return _clopper_pearson(share * size, size, tail)


def _clopper_pearson(hits: Floats, count: Floats, tail: Floats) -> tuple[Floats, Floats]:
    """The exact interval for one event's probability; NaN where the count is."""
    low = np.where(hits == 0, 0.0, betaincinv(hits, count - hits + 1, tail))
    high = np.where(hits == count, 1.0, betaincinv(hits + 1, count - hits, 1 - tail))
    return low, high


def _agresti(mean: Floats, mcse: Floats, count: Floats, tail: Floats) -> tuple[Floats, Floats]:
    """For a difference of events: add z^2 replications, half of them at -1 and half at 1."""
    z = -ndtri(tail)
    sum_of_squares = count * ((count - 1) * mcse**2 + mean**2)
    padded_count = count + z**2
    centre = mean * count / padded_count
    variance = (sum_of_squares + z**2) / padded_count - centre**2
    reach = z * np.sqrt(variance / padded_count)
    return centre - reach, centre + reach
