"""Zip plots, after Morris, White and Crowther (2019): the intervals, ranked by their miss."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from simstudy.analysis.series import ValueSeries, read_paired_series
from simstudy.arrays import Bools, Floats
from simstudy.config.figures import FigureSpec
from simstudy.core.result_names import LOWER, UPPER, companion
from simstudy.figures import annotations, style
from simstudy.figures.facets import FacetGroup, facet_sheet, label_outer_axes
from simstudy.figures.footnotes import no_values_notes
from simstudy.figures.references import nominal_level
from simstudy.figures.source import Source

_MOST_INTERVALS = 1000  # Drawn in one panel
_COVERS, _MISSES, _BAND = "#8FBFDF", style.COLOURS[1], (0.0, 0.0, 0.0, 0.18)


class _Zip(NamedTuple):
    """Intervals less their true value, from the best aimed to the worst."""

    lower: Floats
    upper: Floats
    covers: Bools
    total: int  # Of all the intervals; a large study draws only some.
    hits: int
    infinite: int


def draw_zips(source: Source, figure: FigureSpec) -> Figure | None:
    sheet = facet_sheet(source, figure, lambda spec, scenarios: [], panel_height=2.6)
    if sheet is None:
        return None
    is_cut = False
    for group, all_axes in sheet.groups:
        is_cut |= _draw_group(source, group, all_axes)
    key = {
        "Covers": Patch(color=_COVERS),
        "Misses": Patch(color=_MISSES),
        "Nominal level": Line2D([], [], **style.NOMINAL_LINE),
        "Coverage, 95% Monte Carlo interval": Patch(facecolor=_BAND),
    }
    annotations.add_legend(sheet.canvas, key)
    missing = no_values_notes(source, figure, [group.shown for group, _ in sheet.groups])
    cut = ["Intervals that reach the edge of a panel go on beyond it."] if is_cut else []
    annotations.add_footnote(sheet.canvas, [sheet.note, *missing, *cut])
    return sheet.canvas


def _draw_group(source: Source, group: FacetGroup, all_axes: list[Axes]) -> bool:
    """Returns whether any interval runs off its axis."""
    spec, measure = group.spec, group.statistic.measure
    cells = [(facet.scenarios[0]["scenario"], facet.estimator) for facet in group.facets]
    pairs = [
        [ValueSeries(*cell, companion(measure, end)) for end in (LOWER, UPPER)] for cell in cells
    ]
    zips = [_ranked(*ends) for ends in read_paired_series(source.folder, source.manifest, pairs)]
    reaches = [_reach(one) for one in zips if one.total] or [1.0]
    # The panels share their limits, unless that would make one a sliver.
    is_shared = spec.same_scale and max(reaches) <= 4 * min(reaches)
    notes = [_notes(source, (*cell, measure), one) for cell, one in zip(cells, zips, strict=True)]
    is_cut = False
    for cell, axes, one, own in zip(cells, all_axes, zips, notes, strict=True):
        axes.set_yticks(range(0, 101, 20))
        axes.set_ylim(-4 - 7 * max(map(len, notes)), 100)  # The notes go below the intervals.
        axes.spines["left"].set_bounds(0, 100)
        axes.grid(False)
        if one.total:
            reach = max(reaches) if is_shared else _reach(one)
            _draw(axes, one, reach)
            is_cut |= bool(np.abs([one.lower, one.upper]).max() > reach)
            if level := nominal_level(source, spec, group.statistic, *cell):
                axes.axhline(100 * level, **style.NOMINAL_LINE | {"zorder": 4})
        else:
            axes.set_xticks([])
        annotations.add_notes(axes, own)
    label_outer_axes(all_axes, "Interval less the true value", spec.ylabel or "Centile of |z|")
    return is_cut


def _ranked(lower: Floats, upper: Floats) -> _Zip:
    """By the distance of an interval's middle from the truth, over its length.

    For an estimate plus or minus a multiple of its standard error, that is the order of |z|.
    """
    covers = (lower <= 0) & (upper >= 0)
    with np.errstate(all="ignore"):
        miss = np.abs(lower + upper) / (upper - lower)
    is_one_sided = np.isinf(lower) != np.isinf(upper)
    miss = np.where(is_one_sided, 1.0, np.where(np.isnan(miss), 0.0, miss))  # The ratio's limits
    order = np.lexsort((miss, ~covers))
    ranks = np.linspace(0, len(order) - 1, min(len(order), _MOST_INTERVALS))
    drawn = order[ranks.round().astype(int)]
    hits, infinite = int(covers.sum()), int((np.isinf(lower) | np.isinf(upper)).sum())
    return _Zip(lower[drawn], upper[drawn], covers[drawn], len(order), hits, infinite)


def _reach(one: _Zip) -> float:
    """How far the axis runs on each side of the truth. A few wild ends run off it."""
    ends = np.abs([one.lower, one.upper])
    ends = ends[np.isfinite(ends) & (ends > 0)]
    if not len(ends):
        return 1.0
    return 1.05 * float(min(ends.max(), 4 * np.quantile(ends, 0.8)))


def _draw(axes: Axes, one: _Zip, reach: float) -> None:
    """Each interval is a strip, and together they fill the height."""
    edges = np.linspace(0, 100, len(one.lower) + 1)
    # An interval of no length, as for a column that was left out, still has to show.
    hair = np.where(one.upper - one.lower < 0.01 * reach, 0.005 * reach, 0)
    lower, upper = np.clip([one.lower - hair, one.upper + hair], -reach, reach)
    first_miss = int(one.covers.sum())
    for colour, start, end in ((_COVERS, 0, first_miss), (_MISSES, first_miss, len(lower))):
        if start < end:
            heights = np.repeat(edges[start : end + 1], 2)[1:-1]
            ends = np.repeat(lower[start:end], 2), np.repeat(upper[start:end], 2)
            axes.fill_betweenx(heights, *ends, color=colour, linewidth=0)
    from scipy.stats import binomtest  # It is slow to load, and few studies need it.

    low, high = binomtest(one.hits, one.total).proportion_ci()
    axes.axhspan(100 * low, 100 * high, facecolor=_BAND, linewidth=0, zorder=3)
    axes.vlines(0, 0, 100, color="black", linewidth=0.6)
    axes.set_xlim(-reach, reach)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], symmetric=True))


def _notes(source: Source, key: tuple[str, str, str], one: _Zip) -> list[str]:
    mean = source.means.get(key)
    if not one.total:
        return ["No limits are stored:", "run it with --redo"] if mean else ["No intervals"]
    notes = [f"{one.hits:,} of {one.total:,} cover ({one.hits / one.total:.1%})"]
    if mean and (missing := mean.replications + mean.failed - one.total):
        notes.append(f"{missing:,} more have no interval")
    if one.infinite:
        notes.append(f"{one.infinite:,} infinite")
    return notes
