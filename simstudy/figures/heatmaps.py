"""Estimates over a grid of two settings, as colours."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.figure import Figure

from simstudy.analysis import scenario_sets
from simstudy.analysis.scenario_sets import Setting
from simstudy.analysis.summary import Estimate
from simstudy.analysis.summary_tables import table_cell
from simstudy.arrays import Floats
from simstudy.config.figures import FigureSpec
from simstudy.figures import annotations, style
from simstudy.figures.facets import (
    Facet,
    FacetGroup,
    facet_sheet,
    first_in_each_row,
    label_outer_axes,
    levels_of,
)
from simstudy.figures.footnotes import footnotes
from simstudy.figures.references import references_of
from simstudy.figures.source import Source
from simstudy.figures.wording import Wording

_MOST_NUMERIC_TICKS = 8
_MOST_OUTLINED = 12  # Cells along a side
_TEXT_SIZE = 6.5
_INCHES_PER_CHARACTER, _INCHES_PER_LINE = 0.058, 0.12  # At that size

_Grid = dict[tuple[int, int], Estimate]  # By the cell's column and row


def draw_heatmaps(source: Source, figure: FigureSpec) -> Figure | None:
    sheet = facet_sheet(source, figure, partial(_two_settings, source), panel_height=2.3)
    if sheet is None:
        return None
    drawn = [_draw_group(source, group, all_axes) for group, all_axes in sheet.groups]
    # The cells' size decides whether numbers fit in them, and is known only after the layout.
    style.lay_out(sheet.canvas)
    brackets_note, largest_errors = "", []
    for (group, all_axes), (grids, colours) in zip(sheet.groups, drawn, strict=True):
        rows = [row for grid in grids for row in grid.values()]
        if _write_in_cells(all_axes, grids, colours, _with_error):
            brackets_note = "Monte Carlo standard errors in brackets."
        else:
            _write_in_cells(all_axes, grids, colours, _two_digits)
            heading = source.wording(group.spec).statistic(group.statistic)
            largest_errors.append(f"{_largest_error(rows)} for {heading}")
    sentences = [sheet.note, brackets_note]
    if largest_errors:
        sentences.append(f"Largest Monte Carlo standard error: {'; '.join(largest_errors)}.")
    sentences += footnotes(source, figure, [group.shown for group, _ in sheet.groups])
    annotations.add_footnote(sheet.canvas, sentences)
    return sheet.canvas


def _two_settings(source: Source, spec: FigureSpec, scenarios: list[Setting]) -> list[str]:
    """Those along x and y. One that is not given is the longest of the others that vary."""
    x, y = source.column(spec.x), source.column(spec.y)
    of_panels = [source.column(name) for name in (*spec.columns, *spec.rows)]
    taken = [name for name in (x, y, *of_panels) if name]
    free = scenario_sets.distinguishing(scenarios, source.manifest.axes, taken)
    free.sort(key=lambda name: len(scenario_sets.distinct(scenarios, name)), reverse=True)
    spare = iter([*free, *(name for name in ("n", "p") if name not in [*taken, *free])])
    return [x or next(spare, "scenario"), y or next(spare, "scenario")]


def _levels(facets: list[Facet], setting: str) -> list[Any]:
    scenarios = [row for facet in facets for row in facet.scenarios]
    values = scenario_sets.distinct(scenarios, setting)
    return sorted(values) if scenario_sets.is_numeric(scenarios, setting) else values


def _draw_group(
    source: Source, group: FacetGroup, all_axes: list[Axes]
) -> tuple[list[_Grid], ScalarMappable]:
    spec, (x, y) = group.spec, group.inner_settings
    columns, rows = _levels(group.facets, x), _levels(group.facets, y)
    estimates = source.estimates(spec, group.statistic)
    grids = []
    for facet in group.facets:
        grid = {}
        for scenario in facet.scenarios:
            if found := estimates.get((scenario["scenario"], facet.estimator)):
                grid[columns.index(scenario.get(x)), rows.index(scenario.get(y))] = found.row
        grids.append(grid)
    values = np.array([row.estimate for grid in grids for row in grid.values()])
    wording = source.wording(spec)
    levels = {level for facet in group.facets for level in levels_of(source, group, facet)}
    nominal = tuple(levels) if len(levels) == 1 else ()
    references = references_of(source, spec, [group.statistic]) + nominal
    colours = _colour_scale(source, group, values[np.isfinite(values)], references)
    for axes, grid in zip(all_axes, grids, strict=True):
        matrix = np.full((len(rows), len(columns)), np.nan)
        for (column, row), estimate in grid.items():
            matrix[row, column] = estimate.estimate
        x_edges, y_edges = np.arange(len(columns) + 1) - 0.5, np.arange(len(rows) + 1) - 0.5
        cells = axes.pcolormesh(x_edges, y_edges, matrix, cmap=colours.cmap)
        cells.set_norm(colours.norm)
        if max(matrix.shape) <= _MOST_OUTLINED:
            cells.set(edgecolor="white", linewidth=0.6)
        if not np.isfinite(matrix).all():  # Hatching shows through where a cell has no value.
            axes.patch.set(hatch="////", edgecolor="#CCCCCC")
        ticks = _tick_names(wording, x, columns), _tick_names(wording, y, rows)
        _name_cells(axes, *ticks, has_y_names=axes in first_in_each_row(all_axes))
    xlabel = "" if x == "case" else wording.setting(x)
    ylabel = "" if y == "case" else wording.setting(y)
    label_outer_axes(all_axes, xlabel, spec.ylabel or ylabel)
    heading = wording.statistic(group.statistic)
    if nominal:
        heading += f"\n(nominal level {nominal[0]:g})"
    _add_colour_bar(all_axes, colours, heading, references)
    return grids, colours


def _colour_scale(
    source: Source, group: FacetGroup, values: Floats, references: tuple[float, ...]
) -> ScalarMappable:
    """One hue runs each way from a reference. Without one, lighter is larger."""
    ends = np.append(values, references)
    low, high = (ends.min(), ends.max()) if len(ends) else (0.0, 1.0)
    scale = group.spec.scale
    spans_magnitudes = source.is_error(group.statistic) and high > 20 * low
    is_log = low > 0 and (scale == "log" or (scale == "auto" and spans_magnitudes))
    is_probability = scale == "auto" and source.is_probability(group.spec, group.statistic)
    if scale == "probability" or (is_probability and not references):
        low, high = min(low, 0.0), max(high, 1.0)
    if low == high:
        margin = 0.1 * abs(low) or 1.0
        low, high = low - margin, high + margin
    norm = LogNorm(low, high) if is_log else Normalize(low, high)
    if not references:
        return ScalarMappable(norm, colormaps["viridis"])
    # Equal distances from the reference get equally strong colours, so part of the map goes unused.
    centre = float(norm(references[0]))
    shades = 0.5 + 0.45 * (np.linspace(0, 1, 256) - centre) / max(centre, 1 - centre)
    return ScalarMappable(norm, ListedColormap(colormaps["RdBu_r"](shades)))


def _add_colour_bar(
    all_axes: list[Axes], colours: ScalarMappable, heading: str, references: tuple[float, ...]
) -> None:
    panel_rows = len(first_in_each_row(all_axes))
    bar = all_axes[0].figure.colorbar(colours, ax=all_axes, aspect=20 * panel_rows, pad=0.02)
    if isinstance(colours.norm, LogNorm):
        heading += ", log scale"
        style.set_log_ticks(bar.ax.yaxis, *bar.ax.get_ylim())
    bar.set_label(annotations.wrapped(heading, 32 * panel_rows))
    bar.outline.set_visible(False)
    for value in references:
        bar.ax.axhline(value, color="black", linewidth=1.0, clip_on=False)


def _tick_names(wording: Wording, setting: str, levels: list[Any]) -> list[str]:
    """Many numbers in order need only some of their names."""
    texts = [wording.value(setting, level) or "none" for level in levels]
    are_numbers = all(type(level) in (int, float) for level in levels)
    step = math.ceil(len(levels) / _MOST_NUMERIC_TICKS) if are_numbers else 1
    return [text if place % step == 0 else "" for place, text in enumerate(texts)]


def _name_cells(axes: Axes, columns: list[str], rows: list[str], has_y_names: bool) -> None:
    annotations.name_x_ticks(axes, columns)
    axes.set_yticks(range(len(rows)), rows)
    axes.grid(False)
    axes.tick_params(length=0, labelleft=has_y_names)
    axes.spines[:].set_visible(False)


def _with_error(row: Estimate) -> str:
    return table_cell(row).digits().replace(" ", "\n")


def _two_digits(row: Estimate) -> str:
    if math.isnan(row.estimate):
        return "-"
    return f"{row.estimate:.0f}" if abs(row.estimate) >= 9.95 else f"{row.estimate:#.2g}"


def _write_in_cells(
    all_axes: list[Axes],
    grids: list[_Grid],
    colours: ScalarMappable,
    text_of: Callable[[Estimate], str],
) -> bool:
    """Write every cell's text, if all of them fit. Returns whether they do."""
    texts = [{place: text_of(row) for place, row in grid.items()} for grid in grids]
    lines = [line for own in texts for text in own.values() for line in text.splitlines()]
    first = all_axes[0]
    corners = first.transData.transform([(0, 0), (1, 1)]) / first.figure.dpi
    width, height = corners[1] - corners[0]
    longest = max(map(len, lines), default=0)
    tallest = max((len(text.splitlines()) for own in texts for text in own.values()), default=0)
    if width < _INCHES_PER_CHARACTER * longest or height < _INCHES_PER_LINE * tallest:
        return False
    for axes, grid, own in zip(all_axes, grids, texts, strict=True):
        for (column, row), text in own.items():
            ink = _ink_on(colours.to_rgba(np.array([grid[column, row].estimate]))[0])
            axes.text(column, row, text, ha="center", va="center", size=_TEXT_SIZE, color=ink)
    return True


def _ink_on(background: Floats) -> str:
    red, green, blue, opacity = background
    is_dark = opacity > 0 and 0.299 * red + 0.587 * green + 0.114 * blue < 0.5
    return "white" if is_dark else "black"


def _largest_error(rows: list[Estimate]) -> str:
    errors = [row.mcse for row in rows if math.isfinite(row.estimate)]
    if not errors or not np.isfinite(errors).all():
        return "unknown (too few replications)"
    return f"{max(errors):.2g}"
