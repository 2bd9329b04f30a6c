"""Confidence intervals for contrasts."""

import numpy as np

from simstudy.analysis.contrasts import Contrasts
from simstudy.arrays import Bools, Floats


def intervals(contrasts: Contrasts, single: Bools, tail: Floats) -> tuple[Floats, Floats]:
    """Student's interval, but for events, which may be too rare to show any spread.

    One event's probability gets Clopper and Pearson's exact interval. A difference of several gets
    Agresti's adjustment: z^2 more replications, half on each side.
    """
    from scipy.special import betaincinv, ndtri, stdtrit

    mean, count = contrasts.mean, np.where(contrasts.size > 0, contrasts.size, np.nan)
    reach = -stdtrit(count - 1, tail) * contrasts.mcse
    hits, z = np.round(mean * count), -ndtri(tail)
    low = np.where(hits > 0, betaincinv(hits, count - hits + 1, tail), 0 * count)
    high = np.where(hits < count, betaincinv(hits + 1, count - hits, 1 - tail), count / count)
    squares = count * ((count - 1) * contrasts.mcse**2 + mean**2)
    centre = mean * count / (count + z**2)
    spread = z * np.sqrt(((squares + z**2) / (count + z**2) - centre**2) / (count + z**2))
    kinds = [contrasts.events & single, contrasts.events & (contrasts.terms > 1)]
    lows = np.select(kinds, [low, centre - spread], mean - reach)
    highs = np.select(kinds, [high, centre + spread], mean + reach)
    return lows, highs
