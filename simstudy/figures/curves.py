"""Estimates against a setting, with 95% Monte Carlo bands."""

import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import MaxNLocator

from simstudy.analysis.scenario_sets import shown
from simstudy.arrays import Floats
from simstudy.config.figures import Figure
from simstudy.figures import style
from simstudy.figures.layout import Curve, Plot, plots_of
from simstudy.figures.source import Source

_Z = 1.96


def draw_curves(source: Source, figure: Figure) -> Canvas | None:
    plots, across = plots_of(source, figure)
    curves = [curve for plot in plots for curve in plot.curves]
    if not curves:
        return None
    names = [{curve.factors for curve in plot.curves} for plot in plots]
    shared = not figure.panels or all(found & names[0] for found in names)
    canvas, all_axes = style.canvas(math.ceil(len(plots) / across), across, 2.2 if shared else 2.8)
    logarithmic = {plot.ylabel for plot in plots if _flattens(plot)}
    legend: dict[str, Any] = {}
    for index, (axes, plot) in enumerate(zip(all_axes, plots, strict=False)):
        log = plot.scale == "log" or (plot.scale == "auto" and plot.ylabel in logarithmic)
        lines = _draw(axes, plot, _styles(curves if shared else plot.curves))
        _scale_y(axes, plot, log)
        below = plots[index + across] if index + across < len(plots) else None
        axes.set_xlabel("" if shared and below and below.xlabel == plot.xlabel else plot.xlabel)
        if not (index % across and plots[index - 1].ylabel == plot.ylabel):
            axes.set_ylabel(plot.ylabel + " (log scale)" * (log and len(plot.ylabel) < 24))
        axes.set_title(textwrap.fill(plot.title, round(13 * canvas.get_figwidth() / across) - 3))
        _note_left_out(axes, plot)
        if shared:
            legend |= lines
        elif len(lines) > 1:
            place: dict[str, Any] = {
                "loc": "upper center",
                "bbox_to_anchor": (0.5, -0.22),
                "ncols": 2,
            }
            axes.legend(lines.values(), lines, fontsize=6.5, columnspacing=0.8, **place)
    for axes in all_axes[len(plots) :]:
        axes.remove()
    if legend:
        _add_legend(canvas, legend)
    return canvas


def _note_left_out(axes: Axes, plot: Plot) -> None:
    """Say so in a panel whose means leave some replications out."""
    if short := [curve.left_out for curve in plot.curves if curve.left_out]:
        worst = max(short, key=lambda row: row.failed)
        stored = worst.failed + worst.replications
        text = f"Leaves out up to {worst.failed:,} of {stored:,} replications"
        box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
        axes.text(
            0.98, 0.02, text, transform=axes.transAxes, ha="right", va="bottom", size=6, bbox=box
        )


def _add_legend(canvas: Canvas, lines: dict[str, Any]) -> None:
    """Below the panels, in as few rows as fit."""
    widths = sorted((0.62 + 0.064 * len(name) for name in lines), reverse=True)
    most = max(int((np.cumsum(widths) <= canvas.get_figwidth()).sum()), 1)
    rows = math.ceil(len(lines) / most)
    canvas.set_figheight(canvas.get_figheight() + 0.18 * (rows - 1))
    across = math.ceil(len(lines) / rows)
    canvas.legend(
        lines.values(), lines, loc="outside lower center", ncols=across, columnspacing=1.2
    )


def _styles(curves: list[Curve]) -> dict[tuple[str, ...], dict[str, Any]]:
    firsts = list(dict.fromkeys(curve.factors[:1] for curve in curves if not curve.is_reference))
    rests = list(dict.fromkeys(curve.factors[1:] for curve in curves))
    styles = {}
    for curve in curves:
        variant = rests.index(curve.factors[1:]) if len(rests) > 1 else None
        if curve.is_reference:
            styles[curve.factors] = (
                style.line_style(0, variant or 0) | style.REFERENCE | {"marker": ""}
            )
        else:
            styles[curve.factors] = style.line_style(firsts.index(curve.factors[:1]), variant)
    return styles


def _band(curve: Curve, scale: str) -> tuple[Floats, Floats]:
    """The 95% interval, cut off where the measure itself cannot go."""
    low, high = curve.estimate - _Z * curve.mcse, curve.estimate + _Z * curve.mcse
    if curve.estimate.min() >= 0:
        low = low.clip(0)
    if scale == "probability":
        high = high.clip(max=1)
    return low, high


def _draw(axes: Axes, plot: Plot, styles: dict[tuple[str, ...], dict[str, Any]]) -> dict[str, Any]:
    """Returns the lines by their names."""
    places = list(dict.fromkeys(x for curve in plot.curves for x in curve.x))
    numeric = len(places) > 1 and all(type(x) in (int, float) for x in places)
    lines = {}
    for index, curve in enumerate(plot.curves):
        look, band = styles[curve.factors], _band(curve, plot.scale)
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
        _name_x(axes, list(map(shown, places)))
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
        axes.xaxis.set_major_locator(
            MaxNLocator(5, steps=[1, 2, 5, 10], integer=bool((x % 1 == 0).all()))
        )
    axes.margins(x=0.03)


def _name_x(axes: Axes, names: list[str]) -> None:
    room = int(
        13 * axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi / len(names)
    )
    if room >= max(len(word) for name in names for word in [*name.split(), ""]):
        axes.set_xticks(range(len(names)), [textwrap.fill(name, max(room, 1)) for name in names])
    else:
        lines = [textwrap.fill(name, 20) for name in names]
        axes.set_xticks(range(len(names)), lines, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_xlim(-0.5, len(names) - 0.5)
    axes.xaxis.grid(False)


def _flattens(plot: Plot) -> bool:
    """Whether, on a linear scale, one curve of errors would press the others together."""
    peaks = [curve.estimate.max() for curve in plot.curves if not curve.is_reference] or [0]
    return plot.is_error and max(peaks) > 4 * min(peaks) > 0


def _scale_y(axes: Axes, plot: Plot, log: bool) -> None:
    values = np.concatenate([curve.estimate for curve in plot.curves] or [np.zeros(1)])
    if log:
        style.use_log_scale(axes, "y", values)
        return
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    if plot.scale == "probability":
        axes.set_ylim(-0.03, 1.03)
    elif not values.any():
        axes.set_ylim(-0.03, 1)
    elif 0 <= values.min() < 0.3 * values.max():
        axes.set_ylim(bottom=-0.03 * values.max())
