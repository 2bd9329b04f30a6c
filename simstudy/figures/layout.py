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
from simstudy.analysis.summary import Estimate
from simstudy.arrays import Floats
from simstudy.config.figures import FigureSpec
from simstudy.config.statistics import Statistic
from simstudy.figures.source import Source, present, references_of, short_labels


class Curve(NamedTuple):
    factors: tuple[str, ...]  # What tells it from the panel's other curves, most important first
    is_oracle: bool
    statistic: Statistic
    x: list[Any]
    points: list[BoundedEstimate]  # One for each x

    @property
    def estimate(self) -> Floats:
        return np.array([point.row.estimate for point in self.points])


class Plot(NamedTuple):
    spec: FigureSpec
    xlabel: str
    ylabel: str
    scale: str
    is_error: bool  # Such measures can differ between estimators by orders of magnitude.
    references: tuple[float, ...]
    curves: list[Curve]
    rows: list[Estimate]  # Of every point, even those with no value to draw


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
            title = scenario_sets.in_words(values, list(values), short_labels(figure))
        panel = figure.model_copy(update={"title": title})
        plots.append(_plot(source, panel, [statistic], cells.get(row + column, [])))
    if len(rows) == len(columns) == 1:
        return plots, _measures_in_a_row(plots)
    return plots, len(columns)


def _measures_in_a_row(plots: list[Plot]) -> int:
    names = {x for plot in plots for curve in plot.curves for x in curve.x if isinstance(x, str)}
    names_need_the_width = sum(map(len, names)) > 24
    if names_need_the_width or len(plots) <= 1:
        return 1
    return 3 if len(plots) % 3 == 0 else 2


def _plot(
    source: Source, panel: FigureSpec, statistics: list[Statistic], scenarios: list[Setting]
) -> Plot:
    labels = short_labels(panel)
    x = x_axis(source, scenarios, panel.x) if scenarios else None
    splits = scenario_sets.distinguishing(scenarios, source.manifest.axes, [x] if x else [])
    groups = scenario_sets.grouped(scenarios, splits).values()
    # A lone estimator is named only where there is nothing else to call its curve.
    names_estimator = len(source.estimators(panel)) > 1 or len(statistics) + len(splits) == 1
    curves, all_rows = [], []
    for statistic in statistics:
        for estimator, rows in itertools.product(source.owners(panel, statistic), groups):
            factors = []
            if names_estimator:
                factors.append(labels.get(estimator, estimator))
            if len(statistics) > 1:
                factors.append(source.statistic_heading(panel, statistic))
            factors += [scenario_sets.in_words(rows[0], [one], labels) for one in reversed(splits)]
            points = _points(source, panel, statistic, estimator, rows, x)
            all_rows += [point.row for _, point in points]
            drawn = [(place, point) for place, point in points if math.isfinite(point.row.estimate)]
            if drawn:
                curve = Curve(
                    factors=tuple(filter(None, factors)),
                    is_oracle=estimator == "oracle" and len(statistics) == 1,
                    statistic=statistic,
                    x=[labels.get(place, place) for place, _ in drawn],
                    points=[point for _, point in drawn],
                )
                curves.append(curve)
    are_probabilities = all(source.is_probability(panel, one) for one in statistics)
    return Plot(
        spec=panel,
        xlabel=source.heading(panel, x) if x and x != "case" else "",
        ylabel=panel.ylabel or _default_ylabel(source, panel, statistics),
        scale="probability" if panel.scale == "auto" and are_probabilities else panel.scale,
        is_error=all(map(source.is_error, statistics)),
        references=references_of(panel, statistics),
        curves=curves,
        rows=all_rows,
    )


def _default_ylabel(source: Source, panel: FigureSpec, statistics: list[Statistic]) -> str:
    if len(statistics) != 1:
        return ""
    heading = source.statistic_heading(panel, statistics[0])
    if statistics[0].kind != "mean" and len(heading) > 28:  # The statistic gets its own line.
        return re.sub(r" (?=\([^()]*\)$)", "\n", heading)
    return heading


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
