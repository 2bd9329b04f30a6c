"""The panels of figures that give each estimator its own: heat maps, histograms and zips."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from simstudy.analysis import scenario_sets
from simstudy.analysis.scenario_sets import Setting
from simstudy.config.figures import FigureSpec
from simstudy.config.statistics import Statistic
from simstudy.figures import annotations, style
from simstudy.figures.footnotes import Shown
from simstudy.figures.references import nominal_level
from simstudy.figures.source import Source, present

_MOST_FACETS, _MOST_IN_A_ROW = 48, 5

# Gives the settings that vary inside one panel, for a figure and its scenarios.
InnerSettings = Callable[[FigureSpec, list[Setting]], list[str]]


class Facet(NamedTuple):
    title: str
    estimator: str  # Empty for a diagnostic
    scenarios: list[Setting]  # Empty where the grid of settings has a hole


class FacetGroup(NamedTuple):
    """The panels of one statistic, which share its scale."""

    spec: FigureSpec
    statistic: Statistic
    inner_settings: list[str]
    facets: list[Facet]
    across: int

    @property
    def shown(self) -> Shown:
        scenarios = {row["scenario"]: row for facet in self.facets for row in facet.scenarios}
        return Shown(self.spec, self.statistic, list(scenarios.values()))


class FacetSheet(NamedTuple):
    canvas: Figure
    groups: list[tuple[FacetGroup, list[Axes]]]  # With axes for each facet that has scenarios
    note: str  # Says so if some panels did not fit.


def facet_sheet(
    source: Source, figure: FigureSpec, inner: InnerSettings, panel_height: float
) -> FacetSheet | None:
    """Empty, titled panels. Each statistic starts a row, unless all have just one panel."""
    scenarios = scenario_sets.matching(source.manifest.scenarios, figure.where)
    wanted = []
    for spec in figure.own_panels() or [figure.model_copy(update={"title": None})]:
        rows = scenario_sets.matching(scenarios, spec.where)
        for statistic in source.statistics(spec) if rows else []:
            group = _group(source, spec, statistic, rows, inner(spec, rows))
            wanted += _by_level(source, group) if spec.kind == "heatmap" else [group]
    wanted = [group for group in wanted if group.facets]
    if not wanted:
        return None
    most = max(_MOST_FACETS // len(wanted), 1)
    groups = [group._replace(facets=group.facets[:most]) for group in wanted]
    note = annotations.panels_note(_count(groups), _count(wanted))

    if _count(groups) == len(groups):
        across = min(figure.across, len(groups))
        slots = [1] * len(groups)
    else:
        across = max(group.across for group in groups)
        slots = [across * math.ceil(len(group.facets) / across) for group in groups]
    canvas, all_axes = style.canvas(math.ceil(sum(slots) / across), across, panel_height)
    placed, used = [], set()
    for group, start in zip(groups, itertools.accumulate(slots, initial=0), strict=False):
        facets, own_axes = [], []
        for place, facet in enumerate(group.facets, start):
            if facet.scenarios:
                annotations.add_title(all_axes[place], facet.title, across)
                facets.append(facet)
                own_axes.append(all_axes[place])
                used.add(place)
        if facets:
            placed.append((group._replace(facets=facets), own_axes))
    for place, axes in enumerate(all_axes):
        if place not in used:
            axes.remove()
    return FacetSheet(canvas, placed, note)


def levels_of(source: Source, group: FacetGroup, facet: Facet) -> frozenset[float]:
    """The nominal levels in one panel."""
    levels = [
        nominal_level(source, group.spec, group.statistic, row["scenario"], facet.estimator)
        for row in facet.scenarios
    ]
    return frozenset(level for level in levels if level is not None)


def _by_level(source: Source, group: FacetGroup) -> list[FacetGroup]:
    """A scale of colours has one centre, so panels with different nominal levels share none."""
    levels = [levels_of(source, group, facet) for facet in group.facets]
    if len(set(filter(None, levels))) <= 1:
        return [group]
    parts: dict[frozenset[float], list[Facet]] = {}
    for own, facet in zip(levels, group.facets, strict=True):
        parts.setdefault(own, []).append(facet)
    return [
        group._replace(facets=facets, across=min(group.across, len(facets)))
        for facets in parts.values()
    ]


def first_in_each_row(all_axes: Sequence[Axes]) -> list[Axes]:
    """`all_axes` are in reading order."""
    first: dict[int, Axes] = {}
    for axes in all_axes:
        row, _ = _place_of(axes)
        first.setdefault(row, axes)
    return list(first.values())


def label_outer_axes(all_axes: Sequence[Axes], xlabel: str, ylabel: str) -> None:
    """Only the lowest panel of each column, and the first of each row, gets a label."""
    lowest: dict[int, Axes] = {}
    for axes in all_axes:
        _, column = _place_of(axes)
        lowest[column] = axes
    for axes in lowest.values():
        axes.set_xlabel(xlabel)
    for axes in first_in_each_row(all_axes):
        axes.set_ylabel(ylabel)


def _place_of(axes: Axes) -> tuple[int, int]:
    """Its row and column among the panels."""
    place = axes.get_subplotspec()
    assert place is not None
    return place.rowspan.start, place.colspan.start


def _count(groups: list[FacetGroup]) -> int:
    return sum(len(group.facets) for group in groups)


def _group(
    source: Source,
    spec: FigureSpec,
    statistic: Statistic,
    scenarios: list[Setting],
    inner_settings: list[str],
) -> FacetGroup:
    """Along a row run the values of `columns`, or else the estimators."""
    manifest, wording = source.manifest, source.wording(spec)
    across = present(spec.columns, manifest.settings)
    down = present(spec.rows, manifest.settings)
    down += scenario_sets.distinguishing(scenarios, manifest.axes, inner_settings + down + across)
    rows = scenario_sets.grouped(scenarios, down)
    columns = scenario_sets.grouped(scenarios, across)
    cells = scenario_sets.grouped(scenarios, down + across)
    estimators = source.owners(spec, statistic)
    facets = []
    for row, estimator, column in itertools.product(rows, estimators, columns):
        values = dict(zip(down + across, row + column, strict=True))
        lines = [spec.title or "", wording.scenario(values, list(values))]
        if len(estimators) > 1 or not spec.title:
            lines.insert(1, wording.estimator(estimator))
        title = "\n".join(filter(None, lines))
        facets.append(Facet(title, estimator, cells.get(row + column, [])))
    in_a_row = len(columns) if across else len(estimators)
    is_one_long_row = in_a_row == len(facets) > 3 and not across
    is_one_column = in_a_row == 1 and not spec.rows
    if is_one_long_row or is_one_column or in_a_row > _MOST_IN_A_ROW:
        in_a_row = 2 if len(facets) == 4 else min(len(facets), 3)
    if "across" in spec.model_fields_set:
        in_a_row = min(spec.across, len(facets))
    return FacetGroup(spec, statistic, inner_settings, facets, in_a_row)
