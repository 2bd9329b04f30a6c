"""Estimates against a setting, with 95% Monte Carlo bands."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from simstudy.analysis.scenario_sets import shown
from simstudy.arrays import Floats
from simstudy.config.figures import FigureSpec
from simstudy.figures import annotations, style
from simstudy.figures.footnotes import footnotes
from simstudy.figures.layout import Curve, Plot, is_crowded, plots_of, shown_in
from simstudy.figures.source import Source

NOMINAL = "Nominal level"
Looks = dict[tuple[str, ...], dict[str, Any]]  # Matplotlib's options for a line, by its factors


def draw_curves(source: Source, figure: FigureSpec) -> Figure | None:
    plots, across = plots_of(source, figure)
    curves = [curve for plot in plots for curve in plot.curves]
    if not curves:
        return None
    names = [{curve.factors for curve in plot.curves} for plot in plots]
    # Panels of the user's own that have no curve in common get a legend each.
    one_legend = not figure.panels or all(found & names[0] for found in names)
    panel_height = 2.2 if one_legend and not (across == 1 and is_crowded(plots)) else 2.8
    canvas, all_axes = style.canvas(math.ceil(len(plots) / across), across, panel_height)
    scales = share_scales(plots, all_axes, across)
    legend: dict[str, Any] = {}
    for index, (axes, plot) in enumerate(zip(all_axes, plots, strict=False)):
        looks = looks_of(source, figure, curves if one_legend else plot.curves)
        lines = _draw(axes, plot, looks)
        annotations.add_references(axes, plot.references)
        label_panel(axes, plots, index, across, _is_log(plot, plots), one_legend)
        if one_legend:
            legend |= lines
        elif len(lines) > 1:
            _add_own_legend(axes, lines)
    for sharing in scales:
        together = [plots[index] for index in sharing]
        _scale_y(all_axes[sharing[0]], together, _is_log(together[0], plots))
    if NOMINAL in legend:
        legend[NOMINAL] = legend.pop(NOMINAL)  # It comes last.
    for axes in all_axes[len(plots) :]:
        axes.remove()
    annotations.make_room_for_ticks(canvas, math.ceil(len(plots) / across))
    if legend:
        annotations.add_legend(canvas, legend)
    notes = [*footnotes(source, figure, shown_in(plots)), _no_band_note(curves)]
    annotations.add_footnote(canvas, notes)
    return canvas


def share_scales(plots: list[Plot], all_axes: list[Axes], across: int) -> list[list[int]]:
    """Join the y axes of a row's panels of one quantity. Gives the panels on each scale."""
    scales: dict[Any, list[int]] = {}
    for index, plot in enumerate(plots):
        key = (index // across, plot.quantity) if plot.spec.same_scale else index
        sharing = scales.setdefault(key, [])
        if sharing:
            all_axes[index].sharey(all_axes[sharing[0]])
        sharing.append(index)
    return list(scales.values())


def label_panel(
    axes: Axes, plots: list[Plot], index: int, across: int, is_log: bool, shares_x: bool
) -> None:
    """An axis label is left out where the panel below, or to the left, has the same."""
    plot = plots[index]
    has_panel_below = index + across < len(plots)
    if not (shares_x and has_panel_below and plots[index + across].xlabel == plot.xlabel):
        axes.set_xlabel(plot.xlabel)
    has_panel_to_the_left = index % across > 0
    if not (has_panel_to_the_left and plots[index - 1].ylabel == plot.ylabel):
        axes.set_ylabel(_with_log_scale(plot) if is_log else plot.ylabel)
    annotations.add_title(axes, plot.spec.title or "", across)


def _with_log_scale(plot: Plot) -> str:
    """The y label, which mentions the scale if there is room."""
    if "\n" in plot.ylabel:
        return f"{plot.ylabel}, log scale"
    if len(plot.ylabel) < 24:
        return f"{plot.ylabel} (log scale)"
    return f"{plot.ylabel}\n(log scale)" if plot.spec.over else plot.ylabel


def _add_own_legend(axes: Axes, lines: dict[str, Any]) -> None:
    axes.legend(
        lines.values(),
        lines,
        loc="upper center",
        bbox_to_anchor=(0.5, -0.22),
        ncols=2,
        fontsize=6.5,
        columnspacing=0.8,
    )


def _no_band_note(curves: list[Curve]) -> str:
    widths = [point.high - point.low for curve in curves for point in curve.points]
    return "" if np.isfinite(widths).all() else "No band where the replications are too few."


def looks_of(source: Source, figure: FigureSpec, curves: list[Curve]) -> Looks:
    """A curve's first factor sets its colour and marker, and its other factors its dashes."""
    firsts = list(dict.fromkeys(curve.factors[:1] for curve in curves if not curve.is_oracle))
    if not source.manifest.figures:  # An estimator keeps its look from figure to figure.
        wording = source.wording(figure)
        labels = [label for label in source.estimators(figure) if label != "oracle"]
        estimators: list[tuple[str, ...]] = [(wording.estimator(label),) for label in labels]
        if set(firsts) & set(estimators):
            firsts = list(dict.fromkeys([*estimators, *firsts]))
    others = list(dict.fromkeys(curve.factors[1:] for curve in curves))
    looks = {}
    for curve in curves:
        variant = others.index(curve.factors[1:]) if len(others) > 1 else None
        if curve.is_oracle:
            looks[curve.factors] = style.line_style(0, variant or 0) | style.ORACLE_LINE
        elif not curve.factors and len(firsts) > 1:  # A diagnostic, which the legend leaves out
            looks[curve.factors] = style.line_style(0) | {"color": "#333333", "markersize": 3.2}
        else:
            looks[curve.factors] = style.line_style(firsts.index(curve.factors[:1]), variant)
    return looks


def _band(curve: Curve, plot: Plot) -> tuple[Floats, Floats]:
    """The 95% interval, cut off where the measure itself cannot go."""
    low = np.array([point.low for point in curve.points])
    high = np.array([point.high for point in curve.points])
    has_band = np.isfinite(low) & np.isfinite(high)
    low, high = np.where(has_band, low, np.nan), np.where(has_band, high, np.nan)
    # A quantile's limits are values that occurred, so they need no cutting.
    if plot.is_never_negative and curve.estimate.min() >= 0 and not curve.statistic.is_quantile:
        low = low.clip(0)
    if plot.scale == "probability" or plot.levels:
        high = high.clip(max=1)
    return low, high


def _draw(axes: Axes, plot: Plot, looks: Looks) -> dict[str, Any]:
    """Returns the lines by their names."""
    places = list(dict.fromkeys(x for curve in plot.curves for x in curve.x))
    numeric = len(places) > 1 and all(type(x) in (int, float) for x in places)
    lines, opacity = {}, 0.1 if is_crowded([plot]) else 0.2
    for index, curve in enumerate(plot.curves):
        look, band = looks[curve.factors], _band(curve, plot)
        if numeric:
            axes.fill_between(curve.x, *band, color=look["color"], alpha=opacity, linewidth=0)
            # Markers are staggered, so that equal curves both show.
            gap = math.ceil(len(curve.x) / 7) if len(curve.x) > 12 else 1
            x = np.array(curve.x)
            (line,) = axes.plot(x, curve.estimate, markevery=(index % gap, gap), **look)
        else:
            dodge = 0.7 * ((index + 0.5) / len(plot.curves) - 0.5)
            x = np.array([places.index(place) for place in curve.x]) + dodge
            if not plot.has_x:
                x = np.array([index])
            axes.vlines(x, *band, color=look["color"])
            look = look | {"linestyle": "", "marker": look["marker"] or "d", "markersize": 5}
            (line,) = axes.plot(x, curve.estimate, **look)
        if curve.factors and plot.has_x:
            lines[", ".join(curve.factors)] = line
        if len(plot.levels) > 1:
            _mark_own_levels(axes, x, curve, look["color"], numeric)
    if len(plot.levels) == 1:
        axes.axhline(plot.levels[0], **style.NOMINAL_LINE)
    if plot.levels:
        lines[NOMINAL] = Line2D([], [], **style.NOMINAL_LINE)
    if not plot.curves:
        axes.set_xticks([])
        axes.text(0.5, 0.5, "No values", transform=axes.transAxes, ha="center", color=style.GREY)
    elif numeric:
        _scale_x(axes, places)
    elif not plot.has_x:  # The axis is free to name the estimates, so they need no legend.
        annotations.name_x_ticks(axes, [", ".join(one.factors) for one in plot.curves])
    else:
        annotations.name_x_ticks(axes, list(map(shown, places)))
    return lines


def _mark_own_levels(axes: Axes, x: Floats, curve: Curve, colour: str, numeric: bool) -> None:
    """For a panel whose curves, or whose values of x, have different nominal levels."""
    levels = np.array(curve.levels, float)
    look: dict[str, Any] = style.NOMINAL_LINE | {"color": colour}
    if numeric:
        axes.plot(x, levels, **look)
    else:
        axes.plot(x, levels, color=colour, linestyle="", marker="_", markersize=14)


def _unevenness(x: Floats) -> float:
    return float(np.diff(x).std() / np.ptp(x))


def _scale_x(axes: Axes, places: list[float]) -> None:
    """Logarithmic where the values are spaced more evenly that way."""
    x = np.sort(places)
    if x[0] > 0 and x[-1] > 5 * x[0] and _unevenness(np.log(x)) < _unevenness(x) / 2:
        style.use_log_scale(axes, "x", x)
        if len(x) <= 7:
            axes.set_xticks(x, [f"{value:.0f}" if value >= 100 else f"{value:.2g}" for value in x])
    elif len(x) <= 4:
        axes.set_xticks(x)
    else:
        are_whole = bool((x % 1 == 0).all())
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=are_whole))
    axes.margins(x=0.03)


def _is_log(plot: Plot, plots: list[Plot]) -> bool:
    """Unasked, only errors get a log scale, and then in every panel that shows them."""
    if plot.scale != "auto":
        return plot.scale == "log"
    alike = [other for other in plots if other.quantity == plot.quantity]
    curves = [curve for other in alike for curve in other.curves]
    if not plot.is_error or any(curve.estimate.min() < 0 for curve in curves):
        return False
    peaks = [_peaks(other) for other in alike if _peaks(other)]
    tops = [max(own) for own in peaks]
    flattens_a_panel = plot.spec.same_scale and len(tops) > 1 and _are_far_apart(tops)
    lowest = min((curve.estimate.min() for curve in curves), default=0)
    spans_magnitudes = 0 < 50 * lowest < max(tops, default=0)
    return flattens_a_panel or spans_magnitudes or any(map(_are_far_apart, peaks))


def _peaks(plot: Plot) -> list[float]:
    return [curve.estimate.max() for curve in plot.curves if not curve.is_oracle]


def _are_far_apart(peaks: list[float]) -> bool:
    """Whether, on a linear scale, the highest would press the lowest flat."""
    return min(peaks) > 0 and max(peaks) > 4 * min(peaks)


def _has_band_below_zero(plot: Plot) -> bool:
    return any((_band(curve, plot)[0] < 0).any() for curve in plot.curves)


def _scale_y(axes: Axes, plots: list[Plot], is_log: bool) -> None:
    """For all the plots that share this axis."""
    estimates = [curve.estimate for plot in plots for curve in plot.curves] or [np.zeros(1)]
    marks = [value for plot in plots for value in (*plot.references, *plot.levels)]
    values = np.concatenate([*estimates, marks])
    if is_log:
        style.use_log_scale(axes, "y", values)
        return
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    # A line at 0 is there to show which bands cross it, so the axis must not end there.
    may_end_at_zero = 0 not in marks and not any(map(_has_band_below_zero, plots))
    is_rare = plots[0].spec.scale == "auto" and 0 < values.max() < 0.2
    if plots[0].scale == "probability" and is_rare:
        axes.set_ylim(bottom=-0.03 * values.max())
    elif plots[0].scale == "probability":
        axes.set_ylim(-0.03, 1.03)
    elif not values.any() and may_end_at_zero:
        axes.set_ylim(-0.03, 1)
    elif 0 <= values.min() < 0.3 * values.max() and may_end_at_zero:
        axes.set_ylim(bottom=-0.03 * values.max())
