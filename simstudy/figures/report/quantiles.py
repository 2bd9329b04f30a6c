"""How results vary across replications, as quantiles for the report."""

import math
from typing import NamedTuple

import numpy as np

from simstudy.analysis.windows import table_windows
from simstudy.arrays import Floats
from simstudy.figures.source import Source

LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
_MOST_VALUES = 2**23


class Spread(NamedTuple):
    # For each measure, a row per scenario and estimator, in that order. NaN where it has no value.
    quantiles: dict[str, Floats]
    replications: int  # The first ones, where all of them would not fit in memory


def spread_of(source: Source, measures: list[str]) -> Spread:
    manifest = source.manifest
    cells = len(manifest.ids) * max(len(manifest.estimators), 1)
    that_fit = _MOST_VALUES // (cells * max(len(measures), 1))
    most = min(max(that_fit, 20), manifest.replications)
    found: dict[str, list[Floats]] = {}
    for table in set(manifest.current_tables) - {"paths"}:
        for window in table_windows(source.folder, manifest, table, coefficients=False):
            room = most - window.number * window.shape[0]
            if room <= 0:
                break
            for measure in set(measures) & set(window.measures):
                if (measure in manifest.diagnostics) == (table == "diagnostics"):
                    found.setdefault(measure, []).append(window.matrix(measure)[:room])
    return Spread({name: quantiles_of(np.concatenate(found[name])) for name in found}, most)


def quantiles_of(values: Floats) -> Floats:
    """Each column's quantiles, as numpy.nanquantile's, but for all at once and with infinities."""
    ordered = np.sort(values, axis=0)  # NaN goes last.
    last = np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0)
    positions = np.outer(LEVELS, last)
    below = np.take_along_axis(ordered, np.floor(positions).astype(int), axis=0)
    above = np.take_along_axis(ordered, np.ceil(positions).astype(int), axis=0)
    share = positions % 1
    with np.errstate(invalid="ignore"):
        between = (1 - share) * below + share * above
    return np.where((below == above) | np.isinf(below), below, between).T


def quantiles_in_digits(quantiles: list[float]) -> str:
    """To three digits, or as many as tell the ends apart. Equal ones are written once."""
    low, high = quantiles[0], quantiles[-1]
    if math.isnan(low):
        return ""
    if low == high:
        return f"{low:.6g}" if float(low).is_integer() else f"{low:.4g}"
    digits, size = 3, max(abs(low), abs(high))
    if math.isfinite(size):
        digits = min(max(math.ceil(math.log10(size / (high - low))) + 2, 3), 9)
    return " ".join(
        f"{value:.0f}" if 10**digits <= abs(value) + 0.5 < 1e6 else f"{value:.{digits}g}"
        for value in quantiles
    )
