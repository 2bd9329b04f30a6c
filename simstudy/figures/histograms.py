"""Histograms of a measure's values across the replications."""

import math
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from simstudy.analysis.series import ValueSeries, read_series
from simstudy.arrays import Floats
from simstudy.config.figures import FigureSpec
from simstudy.figures import annotations, style
from simstudy.figures.facets import Facet, FacetGroup, facet_sheet, label_outer_axes, levels_of
from simstudy.figures.footnotes import no_values_notes
from simstudy.figures.references import references_of
from simstudy.figures.source import Source

_FEWEST_BINS, _MOST_BINS = 8, 60
_FAR_OUT = 6  # Interquartile ranges past a quartile, beyond which values get no bars
_Z = np.linspace(-4, 4, 321)
_STANDARD_NORMAL = np.exp(-(_Z**2) / 2) / math.sqrt(2 * math.pi)


class _Histogram(NamedTuple):
    edges: Floats  # On a log scale, their logarithms to base 10
    densities: Floats
    mean: float
    sd: float
    notes: list[str]
    are_whole: bool  # The values are whole numbers.


def draw_histograms(source: Source, figure: FigureSpec) -> Figure | None:
    sheet = facet_sheet(source, figure, lambda spec, scenarios: [], panel_height=1.9)
    if sheet is None:
        return None
    for group, all_axes in sheet.groups:
        _draw_group(source, group, all_axes)
    sentences = [sheet.note]
    if any(group.spec.normal for group, _ in sheet.groups):
        sentences.append("Solid curves are normal densities with the same mean and SD.")
    if any(_is_studentised(source, group) for group, _ in sheet.groups):
        sentences.append("Dashed curves are the standard normal density.")
    if any(levels_of(source, group, one) for group, _ in sheet.groups for one in group.facets):
        sentences.append("Dashed lines are the nominal level of the mean.")
    sentences += no_values_notes(source, figure, [group.shown for group, _ in sheet.groups])
    annotations.add_footnote(sheet.canvas, sentences)
    return sheet.canvas


def _is_studentised(source: Source, group: FacetGroup) -> bool:
    is_plain = not group.spec.over and group.spec.scale != "log"
    return is_plain and source.kind_name(group.statistic.measure) == "studentised"


def _draw_group(source: Source, group: FacetGroup, all_axes: list[Axes]) -> None:
    spec, measure = group.spec, group.statistic.measure
    is_log, over = spec.scale == "log", source.baseline(spec)
    series = [
        ValueSeries(facet.scenarios[0]["scenario"], facet.estimator, measure, over=over)
        for facet in group.facets
    ]
    samples = read_series(source.folder, source.manifest, series)
    references = references_of(source, spec, [group.statistic])
    is_studentised = _is_studentised(source, group)
    in_view = [*references, *((-3.0, 3.0) if is_studentised else ())]
    drawn = []
    for facet, axes, values in zip(group.facets, all_axes, samples, strict=True):
        histogram = _histogram(values, spec.bins, is_log)
        notes = [_left_out_note(source, facet, measure, len(values))]
        if histogram is None:
            notes.append("No values to show")
            axes.set(xticks=[], yticks=[])
        else:
            _draw(axes, histogram, _colour(source, spec, facet.estimator), spec.normal, is_log)
            annotations.add_references(axes, references, vertical=True)
            for level in levels_of(source, group, facet):
                axes.axvline(level, **style.NOMINAL_LINE)
                in_view.append(level)
            if is_studentised:
                axes.plot(_Z, _STANDARD_NORMAL, **style.STANDARD_NORMAL_CURVE)
            notes += histogram.notes
            drawn.append((axes, histogram))
        annotations.add_notes(axes, notes, at_top=True)
    if drawn:
        _set_limits(drawn, in_view, is_log, spec.same_scale)
    xlabel = source.wording(spec).statistic(group.statistic)
    if is_log:
        xlabel += " (log scale)"
    are_shares = all(one.are_whole and one.edges[1] - one.edges[0] == 1 for _, one in drawn)
    ylabel = "Share of replications" if are_shares else "Density"
    label_outer_axes(all_axes, xlabel, spec.ylabel or ylabel)


def _left_out_note(source: Source, facet: Facet, measure: str, count: int) -> str:
    mean = source.means.get((facet.scenarios[0]["scenario"], facet.estimator, measure))
    if mean is None or count == mean.replications + mean.failed:
        return ""
    stored = mean.replications + mean.failed
    return f"Leaves out {stored - count:,} of {stored:,} replications"


def _colour(source: Source, spec: FigureSpec, estimator: str) -> str:
    """The one that the estimator's curve would have."""
    if estimator == "oracle":
        return style.ORACLE_LINE["color"]
    others = [label for label in source.estimators(spec) if label != "oracle"]
    index = others.index(estimator) if estimator else 0
    return style.colour(index)


def _histogram(values: Floats, bins: int | None, is_log: bool) -> _Histogram | None:
    """Densities are of all the values, so those beyond the bars leave the area below 1."""
    finite = values[np.isfinite(values)]
    placed = np.log10(finite[finite > 0]) if is_log else finite
    if not len(placed):
        return None
    are_whole = not is_log and bool((placed % 1 == 0).all())
    edges = _bin_edges(placed, bins, are_whole)
    counts, _ = np.histogram(placed, edges)
    notes = []
    if beyond := len(values) - int(counts.sum()):
        notes.append(f"{beyond:,} of {len(values):,} values lie beyond the bars")
    if infinite := len(values) - len(finite):
        notes.append(f"{infinite:,} of them infinite")
    sd = float(finite.std(ddof=1)) if len(finite) > 1 else 0.0
    densities = counts / len(values) / np.diff(edges)
    return _Histogram(edges, densities, finite.mean(), sd, notes, are_whole)


def _bin_edges(values: Floats, bins: int | None, are_whole: bool) -> Floats:
    """By Freedman and Diaconis's rule. Whole numbers get bins of a whole width."""
    lower, upper = np.quantile(values, [0.25, 0.75])
    spread = upper - lower
    near = values
    if spread > 0:
        # The middle 98% is always shown, in case it has a second mode.
        first, last = np.quantile(values, [0.01, 0.99], method="nearest")
        start, end = min(first, lower - _FAR_OUT * spread), max(last, upper + _FAR_OUT * spread)
        near = values[(start <= values) & (values <= end)]
    low, high = near.min(), near.max()
    if bins is None:
        width = 2 * spread / len(values) ** (1 / 3)
        wanted = math.ceil((high - low) / width) if width > 0 else 30
        bins = min(max(wanted, _FEWEST_BINS), _MOST_BINS)
        if are_whole:  # Up to 30 different values get a bar each.
            bins = max(bins, 30)
    if are_whole:
        width = math.ceil((high - low + 1) / bins)
        return low - 0.5 + width * np.arange(math.ceil((high - low + 1) / width) + 1)
    if high - low <= 1e-12 * abs(high):  # Constant, but for rounding
        margin = 0.01 * abs(high) or 0.01
        return np.array([low - margin, high + margin])
    return np.linspace(low, high, bins + 1)


def _draw(axes: Axes, histogram: _Histogram, colour: str, normal: bool, is_log: bool) -> None:
    edges = 10**histogram.edges if is_log else histogram.edges
    fill = to_rgba(colour, 0.35)
    if histogram.are_whole:  # Gaps between the bars show that the values are discrete.
        used = histogram.densities > 0
        centres, width = (edges[:-1] + edges[1:]) / 2, 0.8 * (edges[1] - edges[0])
        heights = histogram.densities[used]
        axes.bar(centres[used], heights, width, color=fill, edgecolor=colour, linewidth=0.6)
    else:
        axes.stairs(histogram.densities, edges, fill=True, color=fill, linewidth=0)
        axes.stairs(histogram.densities, edges, color=colour, linewidth=0.8)
    axes.xaxis.grid(False)
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    if normal and histogram.sd > 0:
        x, density = histogram.mean + histogram.sd * _Z, _STANDARD_NORMAL / histogram.sd
        if is_log:  # The bars show the density of log10 of the value.
            x, density = x[x > 0], (density * x * math.log(10))[x > 0]
        axes.plot(x, density, **style.NORMAL_CURVE)


def _set_limits(
    drawn: list[tuple[Axes, _Histogram]], references: list[float], is_log: bool, same_scale: bool
) -> None:
    """The panels share their limits, unless that would make a typical one a sliver."""
    marks = [math.log10(one) for one in references if one > 0] if is_log else list(references)
    all_edges = np.concatenate([histogram.edges for _, histogram in drawn])
    typical_width = np.median([np.ptp(histogram.edges) for _, histogram in drawn])
    are_whole = all(histogram.are_whole for _, histogram in drawn)
    shares_x = np.ptp(all_edges) <= 4 * typical_width or (are_whole and np.ptp(all_edges) <= 40)
    shares_x = shares_x and same_scale
    tops = [axes.dataLim.y1 for axes, _ in drawn]
    shares_y = shares_x and max(tops) <= 4 * min(tops)
    for (axes, histogram), top in zip(drawn, tops, strict=True):
        ends = np.append(all_edges if shares_x else histogram.edges, marks)
        margin = 0.04 * np.ptp(ends)
        limits = np.array([ends.min() - margin, ends.max() + margin])
        if is_log:
            limits = 10**limits
            axes.set_xscale("log")
            style.set_log_ticks(axes.xaxis, limits[0], limits[1], sparse=True)
        else:
            locator = MaxNLocator(5, steps=[1, 2, 5, 10], integer=are_whole, min_n_ticks=1)
            axes.xaxis.set_major_locator(locator)
        axes.set_xlim(*limits)
        axes.set_ylim(0, 1.15 * (max(tops) if shares_y else top))
