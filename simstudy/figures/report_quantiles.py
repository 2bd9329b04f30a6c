"""How results vary across replications, as quantiles for the report."""

from typing import NamedTuple

import numpy as np

from simstudy.analysis.windows import table_windows
from simstudy.arrays import Floats
from simstudy.figures.source import Source

LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
_MOST_VALUES = 2**23


class Spread(NamedTuple):
    quantiles: dict[tuple[str, str, str], list[float]]  # By scenario, estimator and measure
    replications: int  # The first ones, where all of them would not fit in memory


def spread_of(source: Source, measures: list[str]) -> Spread:
    manifest = source.manifest
    cells = len(manifest.ids) * max(len(manifest.estimators), 1)
    that_fit = _MOST_VALUES // (cells * max(len(measures), 1))
    most = min(max(that_fit, 20), manifest.replications)
    quantiles = {}
    for table in set(manifest.current_tables) - {"paths"}:
        found: dict[str, list[Floats]] = {}
        for window in table_windows(source.folder, manifest, table, coefficients=False):
            room = most - window.number * window.shape[0]
            if room <= 0:
                break
            for measure in set(measures) & set(window.measures):
                found.setdefault(measure, []).append(window.matrix(measure)[:room])
        keys = [(scenario, label) for scenario in manifest.ids for label in manifest.labels(table)]
        for measure, parts in found.items():
            for (scenario, label), column in zip(keys, np.concatenate(parts).T, strict=True):
                values = column[np.isfinite(column)]
                if len(values):
                    quantiles[scenario, label, measure] = np.quantile(values, LEVELS).tolist()
    return Spread(quantiles, most)
