"""Which figures a study gets, and which curves go in which panel."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from simstudy.analysis import scenario_sets
from simstudy.analysis.scenario_sets import Setting
from simstudy.analysis.summary import Estimate
from simstudy.analysis.summary_tables import main_measures
from simstudy.arrays import Floats
from simstudy.config.figures import Figure
from simstudy.figures.source import Source, present, short_labels

_MOST_COLUMNS, _MOST_ROWS, _MOST_FIGURES = 4, 6, 48


class Curve(NamedTuple):
    factors: tuple[str, ...]  # What tells it from the panel's other curves, most important first
    is_reference: bool
    x: list[Any]
    estimate: Floats
    mcse: Floats
    left_out: Estimate | None  # The point that leaves out the most replications, if any does


class Plot(NamedTuple):
    title: str
    xlabel: str
    ylabel: str
    scale: str
    is_error: bool  # Such measures can differ between estimators by orders of magnitude.
    curves: list[Curve]


def figures_of(source: Source) -> list[Figure]:
    manifest = source.manifest
    figures = [Figure.build(entry) for entry in manifest.figures] or list(_default_figures(source))
    return [figure.model_copy(update={"name": figure.name or manifest.name}) for figure in figures]


def _default_figures(source: Source) -> Iterator[Figure]:
    manifest = source.manifest
    cases = list(scenario_sets.grouped(manifest.scenarios, ["case"]).values())
    # Cases that vary different settings share no x axis.
    unlike = len({_x_axis(source, rows, None) for rows in cases}) > 1
    pages = [
        page
        for rows in (cases if unlike else [manifest.scenarios])
        for page in _pages(source, rows)
    ]
    for index, (rows, x, across, apart) in enumerate(pages[:_MOST_FIGURES]):
        words = scenario_sets.in_words(rows[0], ["case"] * unlike + apart)
        ending = re.sub(r"[^\w.]+", "-", words).strip("-.")[:40]
        numbered = f"{manifest.name[:140]}-{index + 1}-{ending}".rstrip("-")
        name = numbered if len(pages) > 1 else manifest.name
        where = {"scenario": [row["scenario"] for row in rows]}
        yield Figure(name=name, title=words or None, x=x, columns=tuple(across), where=where)


def _pages(
    source: Source, scenarios: Sequence[Setting]
) -> Iterator[tuple[list[Setting], str | None, list[str], list[str]]]:
    """The longest numeric axis runs along x, others make columns, and the rest make figures."""
    x = _x_axis(source, scenarios, None)
    across: list[str] = []
    apart: list[str] = []
    for column in scenario_sets.distinguishing(scenarios, source.manifest.axes, [x] if x else []):
        fits = len(scenario_sets.grouped(scenarios, [*across, column])) <= _MOST_COLUMNS
        (across if fits else apart).append(column)
    for rows in scenario_sets.grouped(scenarios, apart).values():
        yield rows, x, across, apart


def _x_axis(source: Source, scenarios: Sequence[Setting], asked: str | None) -> str | None:
    """The setting asked for, unless it is constant here while another varies."""
    columns, x = scenario_sets.distinguishing(scenarios, source.manifest.axes), source.column(asked)
    if x and (
        len(scenario_sets.distinct(scenarios, x)) > 1
        or not scenario_sets.longest_numeric(scenarios, columns)
    ):
        return x
    return scenario_sets.longest_numeric(scenarios, columns) or next(iter(columns), None)


def plots_of(source: Source, figure: Figure) -> tuple[list[Plot], int]:
    """The panels in reading order, and how many stand in a row."""
    scenarios = scenario_sets.matching(source.manifest.scenarios, figure.where)
    if not figure.panels:
        return _grid(source, figure, scenarios)
    plots = []
    for panel in figure.panels:
        own = panel.model_dump(exclude_unset=True) | {"title": panel.title}
        rows = scenario_sets.matching(scenarios, panel.where)
        plots.append(_plot(source, figure.model_copy(update=own), rows))
    plots = [plot for plot in plots if plot.curves]
    return plots, min(figure.across, len(plots))


def _grid(source: Source, figure: Figure, scenarios: list[Setting]) -> tuple[list[Plot], int]:
    """A row for each measure and each value of `rows`; a column for each value of `columns`."""
    measures = present(figure.measures or main_measures(source.manifest), source.measures)
    down, across = (
        present(names, source.manifest.settings) for names in (figure.rows, figure.columns)
    )
    rows, columns = scenario_sets.grouped(scenarios, down), scenario_sets.grouped(scenarios, across)
    cells, plots = scenario_sets.grouped(scenarios, down + across), list[Plot]()
    shown = measures[: None if figure.measures else _MOST_ROWS]
    for measure, row, column in itertools.product(shown, rows, columns):
        values = dict(zip(down + across, row + column, strict=True))
        title = scenario_sets.in_words(values, list(values), short_labels(figure))
        own = {
            "measures": (measure,),
            "title": title if down or len(plots) < len(columns) else None,
        }
        plots.append(_plot(source, figure.model_copy(update=own), cells.get(row + column, [])))
    names = {x for plot in plots for curve in plot.curves for x in curve.x if isinstance(x, str)}
    if len(rows) == len(columns) == 1 and len("".join(names)) > 24:  # Names need the width.
        return plots, 1
    if len(rows) == len(columns) == 1 and len(plots) > 1:
        return plots, 3 if len(plots) % 3 == 0 else 2
    return plots, len(columns)


def _plot(source: Source, panel: Figure, scenarios: list[Setting]) -> Plot:
    manifest, labels = source.manifest, short_labels(panel)
    measures = present(panel.measures, source.measures)
    estimators = present(panel.estimators, manifest.estimators) or manifest.estimators
    x = _x_axis(source, scenarios, panel.x) if scenarios else None
    splits = scenario_sets.distinguishing(scenarios, manifest.axes, [x] if x else [])
    names_estimator = len(estimators) > 1 or len(measures) + len(splits) == 1
    curves = []
    for measure in measures:
        for estimator in [""] if measure in manifest.diagnostics else estimators:
            for rows in scenario_sets.grouped(scenarios, splits).values():
                factors = (
                    labels.get(estimator, estimator) * names_estimator,
                    source.heading(panel, measure) * (len(measures) > 1),
                    *(scenario_sets.in_words(rows[0], [column], labels) for column in splits[::-1]),
                )
                if points := _points(source, rows, x, estimator, measure):
                    places, found = zip(*points, strict=True)
                    is_oracle = estimator == "oracle" and len(measures) == 1
                    named = [labels.get(place, place) for place in places]
                    curves.append(_curve(tuple(filter(None, factors)), is_oracle, named, found))
    ylabel = panel.ylabel or (source.heading(panel, measures[0]) if len(measures) == 1 else "")
    xlabel = source.heading(panel, x) if x and x != "case" else ""
    is_error = all(map(source.is_error, measures))
    are_events = all(map(source.is_event, measures))
    scale = "probability" if panel.scale == "auto" and are_events else panel.scale
    return Plot(panel.title or "", xlabel, ylabel, scale, is_error, curves)


def _curve(
    factors: tuple[str, ...], is_reference: bool, x: list[Any], found: Sequence[Estimate]
) -> Curve:
    estimates = np.array([row.estimate for row in found])
    errors = np.nan_to_num([row.mcse for row in found], posinf=np.inf)
    worst = max(found, key=lambda row: row.failed)
    return Curve(factors, is_reference, x, estimates, errors, worst if worst.failed else None)


def _points(
    source: Source, rows: list[Setting], x: str | None, estimator: str, measure: str
) -> list[tuple[Any, Estimate]]:
    points = []
    for row in rows:
        if found := source.estimates.get((row["scenario"], estimator, measure)):
            points.append((row.get(x) if x else "", found))
    return sorted(points) if x and scenario_sets.is_numeric(rows, x) else points
