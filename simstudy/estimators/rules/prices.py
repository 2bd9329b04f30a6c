"""What BIC and its extensions charge for a model of each size."""

import math
from functools import lru_cache

import numpy as np

from simstudy.arrays import Floats

# A fit that leaves less than this share of the first fit's squared error is exact but for
# rounding. Exact fits tie, so that the smallest one wins.
EXACT = 1e-20


def extended_prices(n: int, p: int, most: int, weight: float) -> Floats:
    """k log n + 2 * weight * log C(p, k), for k from 0 to `most`."""
    return np.arange(most + 1) * math.log(n) + 2 * weight * _log_model_counts(p, most)


@lru_cache(maxsize=16)
def stated_prices(n: int, p: int, weight: float) -> Floats:
    """The extended BIC's price for k from 0 to p; infinite for a model that nearly interpolates."""
    prices = extended_prices(n, p, p, weight)
    prices[np.arange(p + 1) > largest_size(n, p)] = np.inf
    return prices


def largest_size(n: int, p: int) -> float:
    """The most degrees of freedom that a criterion allows. Near n, the RSS falls to 0 by chance."""
    return max(n / 2, 1.5 * n - p)


@lru_cache(maxsize=16)
def automatic_prices(n: int, p: int) -> Floats:
    """BIC's price for k from 0 to p, with corrections that grow from nothing as p nears n."""
    sizes = np.arange(p + 1)
    weight = np.interp(p / n, [0.1, 0.6], [0, 1])
    # log C(p, k) falls again past p / 2, which would favour the largest models.
    extended = sizes * math.log(n) + 2 * np.maximum.accumulate(_log_model_counts(p, p))
    # BIC expects a useless column to lower n log RSS by 1. The k-th lowers it by n / (n - k).
    inflation = n / np.maximum(n - sizes, 1)
    corrected = np.cumsum(np.diff(extended, prepend=0) * inflation)
    prices = (1 - weight) * sizes * math.log(n) + weight * corrected
    # With many columns to choose from, some large model fits almost exactly by chance.
    prices[sizes > np.interp(p / n, [1, 2], [0.9, 0.5]) * (n - 1)] = np.inf
    return prices


def _log_model_counts(p: int, most: int) -> Floats:
    """log C(p, k) for k from 0 to `most`."""
    k = np.arange(1, most + 1)
    return np.append(0, np.log((p - k + 1) / k).cumsum())
