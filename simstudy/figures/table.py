"""A table of estimates, as a figure and as files for a paper."""

from typing import Any

from matplotlib.figure import Figure as Canvas

from simstudy.analysis import scenario_sets
from simstudy.analysis.printed_tables import Estimated, Table
from simstudy.analysis.summary_tables import main_measures
from simstudy.config.figures import Figure
from simstudy.figures.source import Source, present, short_labels

_MOST_ROWS = 100
_LINE, _CHARACTER, _GAP = 0.21, 0.075, 0.25  # Inches


def table_of(source: Source, figure: Figure) -> Table:
    manifest, labels = source.manifest, short_labels(figure)
    scenarios = scenario_sets.matching(manifest.scenarios, figure.where)
    settings = present(figure.show, manifest.settings) or scenario_sets.distinguishing(
        scenarios, manifest.axes
    )
    estimators = present(figure.estimators, manifest.estimators) or manifest.estimators
    measures = present(figure.measures or main_measures(manifest), source.measures)
    cells = [
        (label, m)
        for m in measures
        for label in ([""] if m in manifest.diagnostics else estimators)
    ]
    header = [labels.get(name, name) for name in settings] + list(figure.remarks)
    for label, measure in cells:
        words = [
            labels.get(label, label),
            source.heading(figure, measure) * (len(measures) > 1 or not label),
        ]
        header.append(": ".join(filter(None, words)))
    rows: list[list[Any]] = []
    for row in scenarios:
        found = [source.estimates.get((row["scenario"], *cell)) for cell in cells]
        values = [labels.get(str(row.get(name)), row.get(name)) for name in settings]
        remarks = [texts.get(row["case"], "") for texts in figure.remarks.values()]
        rows.append([*values, *remarks, *(one and Estimated(*one[3:]) for one in found)])
    return Table(header, rows)


def draw_table(source: Source, figure: Figure) -> Canvas | None:
    table = table_of(source, figure)
    if not table.rows:
        return None
    lines = [table.header, *table.texts()[:_MOST_ROWS]]
    notes = table.footnote()
    if len(table.rows) > _MOST_ROWS:
        notes += f" The first {_MOST_ROWS} of {len(table.rows)} rows."
    widths = [_CHARACTER * max(map(len, column)) + _GAP for column in zip(*lines, strict=True)]
    width = max(sum(widths), _CHARACTER * len(figure.title or ""), 0.055 * len(notes), 3.0) + _GAP
    height = _LINE * (len(lines) + 2 + 1.6 * bool(figure.title) + bool(source.partial))
    canvas = Canvas(figsize=(width, height))
    axes = canvas.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height / _LINE))
    axes.set_axis_off()
    left, top = (width - sum(widths)) / 2, len(lines) + 1.4
    for level, weight in ((top, 0.9), (top - 1.1, 0.5), (1.1, 0.9)):
        axes.plot([left, width - left], [level, level], color="black", linewidth=weight)
    axes.text(left + _GAP / 2, 0.5, notes, va="center", fontsize=7.5)
    for column, right in enumerate(table.numeric()):
        x = left + (widths[column] - _GAP / 2 if right else _GAP / 2)
        for index, line in enumerate(lines):
            y = top - index - (0.75 if index else 0.6)
            axes.text(x, y, line[column], ha="right" if right else "left", va="center")
        left += widths[column]
    return canvas
