"""Which estimates go in which panel, for figures with a setting along x: curves and boxes."""

import itertools
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from simstudy.analysis import scenario_sets
from simstudy.analysis.scenario_sets import Setting
from simstudy.analysis.statistic_estimates import BoundedEstimate
from simstudy.arrays import Floats
from simstudy.config.figures import FigureSpec
from simstudy.config.statistics import Statistic
from simstudy.figures.annotations import wrapped
from simstudy.figures.footnotes import Shown
from simstudy.figures.references import nominal_level, references_of
from simstudy.figures.source import Source, present

_LONGEST_YLABEL = 28
_MOST_CURVES_IN_A_SMALL_PANEL = 8


class Curve(NamedTuple):
    factors: tuple[str, ...]  # What tells it from the panel's other curves, most important first
    is_oracle: bool
    statistic: Statistic
    x: list[Any]
    points: list[BoundedEstimate]  # One for each x
    levels: list[float | None]  # The nominal level at each x

    @property
    def estimate(self) -> Floats:
        return np.array([point.row.estimate for point in self.points])


class Plot(NamedTuple):
    spec: FigureSpec
    xlabel: str
    ylabel: str
    scale: str
    statistics: list[Statistic]
    is_never_negative: bool
    is_error: bool  # Such measures can differ between estimators by orders of magnitude.
    references: tuple[float, ...]
    curves: list[Curve]
    scenarios: list[Setting]

    @property
    def levels(self) -> list[float]:
        """Its nominal levels."""
        levels = {level for curve in self.curves for level in curve.levels}
        return sorted(level for level in levels if level is not None)

    @property
    def quantity(self) -> tuple[Any, ...]:
        """The same for panels whose y axes can be compared."""
        return tuple(self.statistics), self.spec.over, self.ylabel, self.scale

    @property
    def has_x(self) -> bool:
        return any(x != "" for curve in self.curves for x in curve.x)


def shown_in(plots: Sequence[Plot]) -> list[Shown]:
    return [Shown(plot.spec, one, plot.scenarios) for plot in plots for one in plot.statistics]


def x_axis(source: Source, scenarios: Sequence[Setting], asked: str | None) -> str | None:
    """The setting asked for, unless it is constant here while another varies."""
    varying = scenario_sets.distinguishing(scenarios, source.manifest.axes)
    longest = scenario_sets.longest_numeric(scenarios, varying)
    x = source.column(asked)
    if x and (len(scenario_sets.distinct(scenarios, x)) > 1 or not longest):
        return x
    if longest:
        return longest
    return varying[0] if varying else None


def plots_of(source: Source, figure: FigureSpec) -> tuple[list[Plot], int]:
    """The panels in reading order, and how many stand in a row."""
    scenarios = scenario_sets.matching(source.manifest.scenarios, figure.where)
    if not figure.panels:
        return _grid(source, figure, scenarios)
    plots = []
    for panel in figure.own_panels():
        rows = scenario_sets.matching(scenarios, panel.where)
        statistics = source.statistics(panel) if panel.measures or panel.kind == "box" else []
        plots.append(_plot(source, panel, statistics, rows))
    plots = [plot for plot in plots if plot.curves]
    return plots, min(figure.across, len(plots))


def _grid(source: Source, figure: FigureSpec, scenarios: list[Setting]) -> tuple[list[Plot], int]:
    """A row for each measure and each value of `rows`; a column for each value of `columns`."""
    down = present(figure.rows, source.manifest.settings)
    across = present(figure.columns, source.manifest.settings)
    rows = scenario_sets.grouped(scenarios, down)
    columns = scenario_sets.grouped(scenarios, across)
    cells = scenario_sets.grouped(scenarios, down + across)
    plots: list[Plot] = []
    for statistic, row, column in itertools.product(source.statistics(figure), rows, columns):
        title = None
        if down or len(plots) < len(columns):  # Otherwise the top row's titles serve for all.
            values = dict(zip(down + across, row + column, strict=True))
            title = source.wording(figure).scenario(values, list(values))
        panel = figure.model_copy(update={"title": title})
        plots.append(_plot(source, panel, [statistic], cells.get(row + column, [])))
    if len(rows) == len(columns) == 1:
        return plots, _measures_in_a_row(plots)
    return plots, len(columns)


def is_crowded(plots: list[Plot]) -> bool:
    """Whether the curves are so many that they need large panels."""
    return any(plot.has_x and len(plot.curves) > _MOST_CURVES_IN_A_SMALL_PANEL for plot in plots)


def _measures_in_a_row(plots: list[Plot]) -> int:
    """The more names and points there are along x, the wider the panels."""
    ticks = {x for plot in plots for curve in plot.curves for x in curve.x if isinstance(x, str)}
    points = max((len(ticks) * len(plot.curves) for plot in plots), default=0)
    if ticks == {""}:  # The curves' own names run along x.
        ticks = {", ".join(curve.factors) for plot in plots for curve in plot.curves}
    if len(plots) <= 1 or is_crowded(plots) or points > 30 or len(ticks) > 8:
        return 1
    has_room_for_three = points <= 15 and len(ticks) <= 5 and sum(map(len, ticks)) <= 50
    return 3 if len(plots) % 3 == 0 and has_room_for_three else 2


def _plot(
    source: Source, panel: FigureSpec, statistics: list[Statistic], scenarios: list[Setting]
) -> Plot:
    wording = source.wording(panel)
    x = x_axis(source, scenarios, panel.x) if scenarios else None
    splits = scenario_sets.distinguishing(scenarios, source.manifest.axes, [x] if x else [])
    groups = scenario_sets.grouped(scenarios, splits).values()
    # A lone estimator is named only where there is nothing else to call its curve.
    names_estimator = len(source.estimators(panel)) > 1 or len(statistics) + len(splits) == 1
    curves = []
    for statistic in statistics:
        for estimator, rows in itertools.product(source.owners(panel, statistic), groups):
            factors = []
            if names_estimator:
                factors.append(wording.estimator(estimator))
            if len(statistics) > 1:
                factors.append(wording.statistic(statistic))
            for split in reversed(splits):
                factors.append(wording.scenario(rows[0], [split], comes_first=not any(factors)))
            points = _points(source, panel, statistic, estimator, rows, x)
            drawn = [(place, point) for place, point in points if _can_draw(panel, point)]
            if drawn:
                curve = Curve(
                    factors=tuple(filter(None, factors)),
                    is_oracle=estimator == "oracle" and len(statistics) == 1,
                    statistic=statistic,
                    x=[wording.value(x, at) if isinstance(at, str) else at for at, _ in drawn],
                    points=[point for _, point in drawn],
                    levels=[
                        nominal_level(source, panel, statistic, point.row.scenario, estimator)
                        for _, point in drawn
                    ],
                )
                curves.append(curve)
    are_probabilities = all(source.is_probability(panel, one) for one in statistics)
    has_level = any(level is not None for curve in curves for level in curve.levels)
    # Against a nominal level, the gaps that matter are too small for an axis from 0 to 1.
    is_from_0_to_1 = panel.scale == "auto" and are_probabilities and not has_level
    return Plot(
        spec=panel,
        xlabel=wording.setting(x) if x and x != "case" else "",
        ylabel=panel.ylabel or _default_ylabel(source, panel, statistics),
        scale="probability" if is_from_0_to_1 else panel.scale,
        statistics=statistics,
        is_never_negative=all(map(source.is_never_negative, statistics)),
        is_error=all(map(source.is_error, statistics)),
        references=references_of(source, panel, statistics),
        curves=curves,
        scenarios=scenarios,
    )


def _can_draw(panel: FigureSpec, point: BoundedEstimate) -> bool:
    """A box needs no finite mean."""
    estimate = point.row.estimate
    return math.isfinite(estimate) or (panel.kind == "box" and point.row.replications > 0)


def _default_ylabel(source: Source, panel: FigureSpec, statistics: list[Statistic]) -> str:
    if len(statistics) != 1:
        return ""
    heading = source.wording(panel).statistic(statistics[0])
    if len(heading) > _LONGEST_YLABEL:  # What is in brackets gets its own line.
        heading = re.sub(r" (?=\([^()]*\)$)", "\n", heading)
    return wrapped(heading, _LONGEST_YLABEL + 4)


def _points(
    source: Source,
    panel: FigureSpec,
    statistic: Statistic,
    estimator: str,
    rows: list[Setting],
    x: str | None,
) -> list[tuple[Any, BoundedEstimate]]:
    estimates = source.estimates(panel, statistic)
    points = []
    for row in rows:
        if found := estimates.get((row["scenario"], estimator)):
            points.append((row.get(x) if x else "", found))
    if x and scenario_sets.is_numeric(rows, x):
        points.sort()
    return points
