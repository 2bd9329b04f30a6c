"""A table that sets the study's estimates beside those that a paper published."""

import math
from typing import Any

from simstudy.analysis import scenario_sets
from simstudy.analysis.printed_tables import Estimated, Table, Written
from simstudy.analysis.summary_tables import table_cell
from simstudy.config.figures import FigureSpec
from simstudy.config.published import PublishedFigure, read_published
from simstudy.config.statistics import Statistic, find_statistic
from simstudy.core import names
from simstudy.figures.source import Source
from simstudy.figures.wording import symbols

_AGREES_WITHIN = 1.96
_NOTE = f"z: the gap over the joint standard error. * marks one beyond {_AGREES_WITHIN}."


def published_table(source: Source, figure: FigureSpec) -> Table:
    """A row for each scenario and estimator. Each statistic has three columns."""
    labels = symbols(figure)
    scenarios = scenario_sets.matching(source.manifest.scenarios, figure.where)
    settings = source.listed_settings(figure, scenarios)
    statistics = source.statistics(figure)
    header = [*(labels.get(name, name) for name in settings), *figure.remarks, "Estimator"]
    short_headings: dict[int, str] = {}
    for statistic in statistics:
        heading = source.wording(figure).statistic(statistic)
        if len(statistics) == 1:
            header += [heading, "Published", "z"]
        else:
            short_headings |= {len(header) + 1: "Published", len(header) + 2: "z"}
            header += [heading, f"{heading}, published", f"{heading}, z"]
    rows, unproven = [], source.unproven_cells(figure)
    for scenario in scenarios:
        values = [scenario.get(name) for name in settings]
        lead = [labels.get(str(value), value) for value in values]
        lead += figure.remarks_on(scenario["case"])
        for label in source.estimators(figure):
            quoted = _quoted(source, figure, scenario["case"], label)
            cells: list[Any] = []
            for statistic in statistics:
                found = source.estimates(figure, statistic).get((scenario["scenario"], label))
                ours = table_cell(found.row, unproven) if found else None
                cells += [ours, *_compared(ours, quoted.get(statistic), figure)]
            if any(cells):
                rows.append([*lead, labels.get(label, label), *cells])
    return Table(header, rows, _NOTE, short_headings)


def _quoted(
    source: Source, figure: FigureSpec, case: str, label: str
) -> dict[Statistic | None, PublishedFigure | None]:
    of_case = figure.published.get(names.match(case, figure.published) or "", {})
    cell = of_case.get(names.match(label, of_case) or "")
    statistics = [find_statistic(text, source.measures) for text in figure.measures]
    return dict(zip(statistics, read_published(cell), strict=False))


def _compared(
    ours: Estimated | None, theirs: PublishedFigure | None, figure: FigureSpec
) -> list[Any]:
    """The cells for the published figure and for z."""
    if theirs is None:
        return [None, None]
    quoted_cell = Written(theirs.text, theirs.value)
    if ours is None or math.isnan(ours.mcse):
        return [quoted_cell, None]
    z = _standard_gap(ours, theirs, figure.published_replications)
    mark = "*" if abs(z) > _AGREES_WITHIN else ""
    return [quoted_cell, Written(f"{round(z, 1) + 0.0:.1f}{mark}", z)]


def _standard_gap(ours: Estimated, theirs: PublishedFigure, replications: int | None) -> float:
    """A figure with no error of its own has ours, scaled to the paper's replications if known."""
    if theirs.error is not None:
        their_error = theirs.error
    elif replications:
        their_error = ours.mcse * math.sqrt(ours.replications / replications)
    else:
        their_error = 0.0
    gap, joint_error = ours.estimate - theirs.value, math.hypot(ours.mcse, their_error)
    if joint_error == 0:
        return math.copysign(math.inf, gap) if gap else 0.0
    return gap / joint_error
