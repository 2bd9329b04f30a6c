"""Estimates against a setting, with 95% Monte Carlo bands."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from simstudy.analysis.scenario_sets import shown
from simstudy.arrays import Floats
from simstudy.config.figures import FigureSpec
from simstudy.figures import annotations, style
from simstudy.figures.layout import Curve, Plot, plots_of
from simstudy.figures.source import Source

Looks = dict[tuple[str, ...], dict[str, Any]]  # Matplotlib's options for a line, by its factors


def draw_curves(source: Source, figure: FigureSpec) -> Figure | None:
    plots, across = plots_of(source, figure)
    curves = [curve for plot in plots for curve in plot.curves]
    if not curves:
        return None
    names = [{curve.factors for curve in plot.curves} for plot in plots]
    # Panels of the user's own that have no curve in common get a legend each.
    one_legend = not figure.panels or all(found & names[0] for found in names)
    panel_height = 2.2 if one_legend else 2.8
    canvas, all_axes = style.canvas(math.ceil(len(plots) / across), across, panel_height)
    logarithmic = {plot.ylabel for plot in plots if _flattens(plot)}
    legend: dict[str, Any] = {}
    for index, (axes, plot) in enumerate(zip(all_axes, plots, strict=False)):
        is_log = plot.scale == "log" or (plot.scale == "auto" and plot.ylabel in logarithmic)
        lines = _draw(axes, plot, looks_of(curves if one_legend else plot.curves))
        annotations.add_references(axes, plot.references)
        _scale_y(axes, plot, is_log)
        label_panel(axes, plots, index, across, is_log, shares_x=one_legend)
        annotations.add_notes(axes, [annotations.left_out_note(plot.rows), _no_band_note(plot)])
        if one_legend:
            legend |= lines
        elif len(lines) > 1:
            _add_own_legend(axes, lines)
    for axes in all_axes[len(plots) :]:
        axes.remove()
    if legend:
        annotations.add_legend(canvas, legend)
    return canvas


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


def _no_band_note(plot: Plot) -> str:
    widths = [point.high - point.low for curve in plot.curves for point in curve.points]
    return "" if np.isfinite(widths).all() else "No band where the replications are too few"


def looks_of(curves: list[Curve]) -> Looks:
    """A curve's first factor sets its colour and marker, and its other factors its dashes."""
    firsts = list(dict.fromkeys(curve.factors[:1] for curve in curves if not curve.is_oracle))
    others = list(dict.fromkeys(curve.factors[1:] for curve in curves))
    looks = {}
    for curve in curves:
        variant = others.index(curve.factors[1:]) if len(others) > 1 else None
        if curve.is_oracle:
            looks[curve.factors] = style.line_style(0, variant or 0) | style.ORACLE_LINE
        else:
            looks[curve.factors] = style.line_style(firsts.index(curve.factors[:1]), variant)
    return looks


def _band(curve: Curve, scale: str) -> tuple[Floats, Floats]:
    """The 95% interval, cut off where the measure itself cannot go."""
    low = np.array([point.low for point in curve.points])
    high = np.array([point.high for point in curve.points])
    has_band = np.isfinite(low) & np.isfinite(high)
    low, high = np.where(has_band, low, np.nan), np.where(has_band, high, np.nan)
    # A quantile's limits are values that occurred, so they need no cutting.
    if curve.estimate.min() >= 0 and not curve.statistic.is_quantile:
        low = low.clip(0)
    if scale == "probability":
        high = high.clip(max=1)
    return low, high


def _draw(axes: Axes, plot: Plot, looks: Looks) -> dict[str, Any]:
    """Returns the lines by their names."""
    places = list(dict.fromkeys(x for curve in plot.curves for x in curve.x))
    numeric = len(places) > 1 and all(type(x) in (int, float) for x in places)
    lines = {}
    for index, curve in enumerate(plot.curves):
        look, band = looks[curve.factors], _band(curve, plot.scale)
        if numeric:
            axes.fill_between(curve.x, *band, color=look["color"], alpha=0.2, linewidth=0)
            # Markers are staggered, so that equal curves both show.
            gap = math.ceil(len(curve.x) / 7) if len(curve.x) > 12 else 1
            (line,) = axes.plot(curve.x, curve.estimate, markevery=(index % gap, gap), **look)
        else:
            dodge = 0.7 * ((index + 0.5) / len(plot.curves) - 0.5)
            x = np.array([places.index(place) for place in curve.x]) + dodge
            axes.vlines(x, *band, color=look["color"])
            look = look | {"linestyle": "", "marker": look["marker"] or "_", "markersize": 5}
            (line,) = axes.plot(x, curve.estimate, **look)
        if curve.factors:
            lines[", ".join(curve.factors)] = line
    if numeric:
        _scale_x(axes, places)
    elif places:
        annotations.name_x_ticks(axes, list(map(shown, places)))
    return lines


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


def _flattens(plot: Plot) -> bool:
    """Whether, on a linear scale, one curve of errors would press the others together."""
    peaks = [curve.estimate.max() for curve in plot.curves if not curve.is_oracle]
    if not plot.is_error or not peaks:
        return False
    return min(peaks) > 0 and max(peaks) > 4 * min(peaks)


def _scale_y(axes: Axes, plot: Plot, is_log: bool) -> None:
    estimates = [curve.estimate for curve in plot.curves] or [np.zeros(1)]
    values = np.concatenate([*estimates, np.array(plot.references)])
    if is_log:
        style.use_log_scale(axes, "y", values)
        return
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    if plot.scale == "probability":
        axes.set_ylim(-0.03, 1.03)
    elif not values.any():
        axes.set_ylim(-0.03, 1)
    elif 0 <= values.min() < 0.3 * values.max() and not _marks_zero(plot):
        axes.set_ylim(bottom=-0.03 * values.max())


def _marks_zero(plot: Plot) -> bool:
    """A line at 0 is there to show which bands cross it, so the axis must not end there."""
    return 0 in plot.references
