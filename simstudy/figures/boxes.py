"""Box plots of a measure's values across the replications."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import boxplot_stats
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from simstudy.analysis.scenario_sets import shown
from simstudy.analysis.series import ValueSeries, read_series
from simstudy.arrays import Floats
from simstudy.config.figures import FigureSpec
from simstudy.figures import annotations, style
from simstudy.figures.curves import NOMINAL, Looks, label_panel, looks_of, share_scales
from simstudy.figures.footnotes import footnotes
from simstudy.figures.layout import Curve, Plot, plots_of, shown_in
from simstudy.figures.source import Source

_MOST_OUTLIERS = 200  # Drawn for one box
_INCHES_PER_BOX, _MOST_INCHES = 0.13, 14.0
_HATCHES = ("", "/////", ".....", "xxxxx", "\\\\\\\\\\", "-----")


class _Box(NamedTuple):
    curve: Curve
    x: Any
    parts: dict[str, Any]  # Quartiles, whiskers and outliers, as Matplotlib's bxp takes them
    sd: float
    lowest: float
    highest: float


def draw_boxes(source: Source, figure: FigureSpec) -> Figure | None:
    plots, across = plots_of(source, figure)
    curves = [curve for plot in plots for curve in plot.curves]
    if not curves:
        return None
    boxes = _boxes_of(source, plots)
    inches = max(map(_inches_needed, plots, boxes))
    if not (figure.panels or figure.columns) and across * inches > style.WIDTH:
        across = 1
    canvas, all_axes = style.canvas(math.ceil(len(plots) / across), across, 2.5)
    canvas.set_figwidth(max(canvas.get_figwidth(), min(across * inches, _MOST_INCHES)))
    fills = _fills_of(looks_of(source, figure, curves))
    logarithmic = {
        plot.quantity for plot, own in zip(plots, boxes, strict=True) if _needs_log_scale(plot, own)
    }
    scales = share_scales(plots, all_axes, across)
    legend: dict[str, Any] = {}
    for index, (axes, plot, own) in enumerate(zip(all_axes, plots, boxes, strict=False)):
        if own:
            legend |= _draw(axes, plot, own, fills)
        label_panel(axes, plots, index, across, _is_log(plot, logarithmic), shares_x=True)
    for sharing in scales:
        together = [box for index in sharing for box in boxes[index]]
        is_log = _is_log(plots[sharing[0]], logarithmic)
        _scale_y(all_axes[sharing[0]], [plots[index] for index in sharing], together, is_log)
    if any(plot.levels for plot in plots):
        legend[NOMINAL] = Line2D([], [], **style.NOMINAL_LINE)
    for axes in all_axes[len(plots) :]:
        axes.remove()
    annotations.make_room_for_ticks(canvas, math.ceil(len(plots) / across))
    if any(plot.spec.normal for plot in plots):
        legend["Normal, same mean and SD"] = Line2D([], [], **style.NORMAL_CURVE)
    if legend:
        annotations.add_legend(canvas, legend)
    annotations.add_footnote(canvas, footnotes(source, figure, shown_in(plots)))
    return canvas


def _is_log(plot: Plot, logarithmic: set[Any]) -> bool:
    return plot.scale == "log" or (plot.scale == "auto" and plot.quantity in logarithmic)


def _inches_needed(plot: Plot, boxes: list[_Box]) -> float:
    """The width of a panel in which neither the boxes nor their names are cramped."""
    each = 2 * _INCHES_PER_BOX if plot.spec.normal else _INCHES_PER_BOX
    inches = 0.6 + each * len(boxes)
    if all(box.x == "" for box in boxes):  # Each box has its name below it.
        return max(inches, min(0.6 + 0.55 * len(boxes), style.WIDTH))
    return inches


def _boxes_of(source: Source, plots: list[Plot]) -> list[list[_Box]]:
    """For each plot, a box for each point of its curves."""
    places, series = [], []
    for index, plot in enumerate(plots):
        over = source.baseline(plot.spec)
        for curve in plot.curves:
            for x, (row, _, _) in zip(curve.x, curve.points, strict=True):
                places.append((index, curve, x))
                series.append(ValueSeries(row.scenario, row.estimator, row.measure, over=over))
    boxes: list[list[_Box]] = [[] for _ in plots]
    samples = read_series(source.folder, source.manifest, series)
    for (index, curve, x), sample in zip(places, samples, strict=True):
        values = sample[np.isfinite(sample)]
        if not len(values):
            continue
        (parts,) = boxplot_stats(values)
        parts["fliers"] = _thinned(parts["fliers"])
        sd = float(values.std(ddof=1)) if len(values) > 1 else 0.0
        boxes[index].append(_Box(curve, x, parts, sd, values.min(), values.max()))
    return boxes


def _thinned(outliers: Floats) -> Floats:
    """Evenly by rank, with both extremes, so that a large study gives a small file."""
    ranks = np.linspace(0, len(outliers) - 1, min(len(outliers), _MOST_OUTLIERS))
    return np.sort(outliers)[ranks.round().astype(int)]


def _fills_of(looks: Looks) -> dict[tuple[str, ...], dict[str, Any]]:
    """The colours that the curves would have, and hatches in place of their dashes."""
    variants = list(dict.fromkeys(factors[1:] for factors in looks))
    return {
        factors: {
            "facecolor": to_rgba(look["color"], 0.3),
            "edgecolor": look["color"],
            "linewidth": 0.8,
            "hatch": _HATCHES[variants.index(factors[1:]) % len(_HATCHES)],
        }
        for factors, look in looks.items()
    }


def _needs_log_scale(plot: Plot, boxes: list[_Box]) -> bool:
    """Whether the largest errors would press the lowest box flat."""
    if not boxes or not plot.is_error or plot.spec.normal:
        return False
    lowest_top = min(box.parts["q3"] for box in boxes)
    are_positive = all(box.parts["q1"] > 0 and box.lowest >= 0 for box in boxes)
    return are_positive and max(box.highest for box in boxes) > 12 * lowest_top


def _draw(
    axes: Axes,
    plot: Plot,
    boxes: list[_Box],
    fills: dict[tuple[str, ...], dict[str, Any]],
) -> dict[str, Any]:
    """Returns the entries that the legend needs."""
    places = list(dict.fromkeys(box.x for box in boxes))
    if all(type(place) in (int, float) for place in places):
        places.sort()
    factors = [curve.factors for curve in plot.curves]
    has_setting = places != [""]
    slot = 0.8 / len(factors) if has_setting else 0.7  # The width that each box may use
    for box in boxes:
        order = factors.index(box.curve.factors)
        centre = places.index(box.x) - 0.4 + (order + 0.5) * slot if has_setting else order
        if plot.spec.normal:  # The box takes the left half of its slot, and the curve the right.
            _draw_box(axes, box, centre - 0.22 * slot, 0.4 * slot, fills[box.curve.factors])
            _draw_normal(axes, box, centre + 0.06 * slot, 0.38 * slot)
        else:
            _draw_box(axes, box, centre, 0.8 * slot, fills[box.curve.factors])
    annotations.add_references(axes, plot.references)
    for level in plot.levels:
        axes.axhline(level, **style.NOMINAL_LINE)
    if not has_setting:  # The axis is free to name the boxes, so they need no legend.
        annotations.name_x_ticks(axes, [", ".join(words) for words in factors])
        return {}
    annotations.name_x_ticks(axes, list(map(shown, places)))
    return {", ".join(words): Patch(**fills[words]) for words in factors if words}


def _draw_box(axes: Axes, box: _Box, centre: float, width: float, fill: dict[str, Any]) -> None:
    colour = fill["edgecolor"]
    axes.bxp(
        [box.parts],
        positions=[centre],
        widths=[width],
        patch_artist=True,
        manage_ticks=False,
        boxprops=fill,
        whiskerprops={"color": colour, "linewidth": 0.8},
        capprops={"color": colour, "linewidth": 0.8},
        medianprops={"color": colour, "linewidth": 1.6, "solid_capstyle": "butt"},
        flierprops={
            "marker": "o",
            "markersize": 2,
            "markerfacecolor": to_rgba(colour, 0.5),
            "markeredgewidth": 0,
        },
    )


def _draw_normal(axes: Axes, box: _Box, left: float, width: float) -> None:
    """On its side, out to three SDs."""
    if box.sd > 0:
        z = np.linspace(-3, 3, 61)
        heights = box.parts["mean"] + box.sd * z
        axes.plot(left + width * np.exp(-(z**2) / 2), heights, **style.NORMAL_CURVE)


def _scale_y(axes: Axes, plots: list[Plot], boxes: list[_Box], is_log: bool) -> None:
    ends = [end for box in boxes for end in (box.lowest, box.highest)]
    if is_log:
        marks = [value for plot in plots for value in plot.references]
        style.use_log_scale(axes, "y", np.array([*ends, *marks]))
    else:
        are_whole = all(end % 1 == 0 for end in ends)
        axes.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10], integer=are_whole))
