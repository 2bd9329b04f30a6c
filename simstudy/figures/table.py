"""A table of estimates, as a figure and as files for a paper."""

from typing import Any

from matplotlib.figure import Figure

from simstudy.analysis import scenario_sets
from simstudy.analysis.printed_tables import Table
from simstudy.analysis.summary_tables import table_cell
from simstudy.config.figures import FigureSpec
from simstudy.core.mathematics import as_typed, printed_length
from simstudy.figures.annotations import wrapped
from simstudy.figures.footnotes import Shown, infinite_note
from simstudy.figures.published_table import published_table
from simstudy.figures.source import Source
from simstudy.figures.wording import symbols

_MOST_ROWS = 100
_LINE, _CHARACTER, _SMALL_CHARACTER, _GAP = 0.21, 0.075, 0.058, 0.25  # Inches


def table_of(source: Source, figure: FigureSpec) -> Table:
    if figure.published:
        return published_table(source, figure)
    labels = symbols(figure)
    scenarios = scenario_sets.matching(source.manifest.scenarios, figure.where)
    settings = source.listed_settings(figure, scenarios)
    statistics = source.statistics(figure)
    columns = [(label, one) for one in statistics for label in source.owners(figure, one)]
    header = [labels.get(name, name) for name in settings] + list(figure.remarks)
    for label, statistic in columns:
        words = [labels.get(label, label)]
        if len(statistics) > 1 or not label:
            words.append(source.wording(figure).statistic(statistic))
        header.append(": ".join(filter(None, words)))
    rows: list[list[Any]] = []
    unproven = source.unproven_cells(figure)
    for scenario in scenarios:
        values = [scenario.get(name) for name in settings]
        row: list[Any] = [labels.get(str(value), value) for value in values]
        row += figure.remarks_on(scenario["case"])
        for label, statistic in columns:
            found = source.estimates(figure, statistic).get((scenario["scenario"], label))
            row.append(table_cell(found.row, unproven) if found else None)
        rows.append(row)
    return Table(header, rows)


def table_as_typed(table: Table) -> Table:
    """For CSV and the terminal, where a formula stands between its dollar signs."""
    header, *rows = (
        [as_typed(cell) if isinstance(cell, str) else cell for cell in row]
        for row in [table.header, *table.rows]
    )
    return table._replace(header=header, rows=rows)


def _notes(source: Source, figure: FigureSpec, table: Table) -> str:
    notes = table.footnote()
    statistics = source.statistics(figure)
    # The headings of a table of one statistic name only the estimators.
    is_unnamed = len(statistics) == 1 and not figure.published
    if is_unnamed and (figure.over or statistics[0].kind != "mean"):
        notes = f"{source.wording(figure).statistic(statistics[0])}. {notes}"
    scenarios = scenario_sets.matching(source.manifest.scenarios, figure.where)
    if note := infinite_note(source, figure, [Shown(figure, one, scenarios) for one in statistics]):
        notes += f" {note}"
    if len(table.rows) > _MOST_ROWS:
        notes += f" The first {_MOST_ROWS} of {len(table.rows)} rows."
    return notes


def draw_table(source: Source, figure: FigureSpec, table: Table) -> Figure | None:
    if not table.rows or not table.header:
        return None
    lines = [table.printed_header(), *table.texts()[:_MOST_ROWS]]
    widths = [
        _CHARACTER * max(map(printed_length, column)) + _GAP for column in zip(*lines, strict=True)
    ]
    width = max(sum(widths), _CHARACTER * printed_length(figure.title or ""), 3.0) + _GAP
    notes = wrapped(
        _notes(source, figure, table), int((width - _GAP) / _SMALL_CHARACTER)
    ).splitlines()
    bottom = 0.4 + 0.7 * len(notes)
    height_in_lines = len(lines) + bottom + 0.9
    if figure.title:
        height_in_lines += 1.6
    if source.partial:
        height_in_lines += 1
    height = _LINE * height_in_lines
    canvas = Figure(figsize=(width, height))
    # Across, the unit is an inch; upwards, it is a line of text.
    axes = canvas.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height / _LINE))
    axes.set_axis_off()
    left, top = (width - sum(widths)) / 2, len(lines) + bottom + 0.3
    for level, weight in ((top, 0.9), (top - 1.1, 0.5), (bottom, 0.9)):
        axes.plot([left, width - left], [level, level], color="black", linewidth=weight)
    axes.text(_GAP, bottom - 0.3, "\n".join(notes), va="top", fontsize=7.5)
    for column, is_numeric in enumerate(table.numeric()):
        x = left + (widths[column] - _GAP / 2 if is_numeric else _GAP / 2)
        for index, line in enumerate(lines):
            y = top - index - (0.75 if index else 0.6)
            axes.text(x, y, line[column], ha="right" if is_numeric else "left", va="center")
        left += widths[column]
    return canvas
