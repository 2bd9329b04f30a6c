"""One HTML file with everything in it, for a reader who has no simstudy."""

import base64
from collections.abc import Sequence
from typing import NamedTuple

import jinja2

from simstudy.analysis import caveats, scenario_sets, summary_tables
from simstudy.analysis.claims.verdicts import MEANING, Verdict, tally
from simstudy.analysis.printed_tables import Table
from simstudy.core.mathematics import as_typed
from simstudy.core.names import counted
from simstudy.figures import design_in_words
from simstudy.figures.drawing import drawn_figures, rendered
from simstudy.figures.figure_list import figures_of, left_out_notes
from simstudy.figures.measures_in_words import meanings
from simstudy.figures.report.incidents import incidents_of
from simstudy.figures.report.rerun import rerun_of
from simstudy.figures.report.table import table_data
from simstudy.figures.source import Source
from simstudy.figures.style import styled

_BYTES = 4_500_000  # For the table and the default figures together
_MOST_ROWS_WITHOUT_SCRIPT = 1000


class _Picture(NamedTuple):
    caption: str
    png: str  # In base 64


def render_report(source: Source, verdicts: Sequence[Verdict]) -> str:
    manifest, summary = source.manifest, source.summary
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("simstudy.figures.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["counted"] = counted
    table = table_data(source, scenario_sets.distinguishing(manifest.scenarios, manifest.axes))
    pictures, undrawn = _pictures(source, _BYTES - table.size)
    measures = list(dict.fromkeys([*source.main_measures, *summary.measures()]))
    return environment.get_template("report.html").render(
        manifest=manifest,
        summary=summary,
        partial=source.partial,
        damaged=len(source.folder.damaged),
        overview=design_in_words.overview(manifest),
        design=design_in_words.design_rows(manifest),
        cases=design_in_words.case_rows(manifest),
        astray=caveats.astray_note(manifest, summary),
        meanings=meanings(source, measures),
        verdicts=verdicts,
        tally=tally(verdicts),
        verdicts_mean=MEANING,
        pictures=pictures,
        figure_notes=left_out_notes(source) if source.means else [],
        undrawn=undrawn,
        table=table,
        plain_table=_plain_table(source, table.first),
        unproven=caveats.unproven_notes(summary),
        interval_notes=caveats.infinite_notes(manifest, summary) + caveats.inexact_notes(manifest),
        incidents=incidents_of(source),
        rerun=rerun_of(manifest, bool(source.partial)),
    )


def _pictures(source: Source, room: int) -> tuple[list[_Picture], list[str]]:
    """All the config's own figures. Of default ones, those that fit, and the others' captions."""
    figures = figures_of(source) if source.means else []
    captions = {figure.name: as_typed(str(figure.title or figure.name)) for figure in figures}
    pictures: list[_Picture] = []
    with styled():
        for figure, canvas in drawn_figures(source) if figures else ():
            png = base64.b64encode(rendered(canvas, "png")).decode()
            room -= len(png)
            if room < 0 and pictures and not source.manifest.figures:
                return pictures, list(captions.values())[list(captions).index(figure.name) :]
            pictures.append(_Picture(captions[figure.name], png))
    return pictures, []


def _plain_table(source: Source, measure: str) -> Table | None:
    """For a viewer that runs no scripts, as the preview of an attachment often is."""
    rows = [row for row in source.summary.estimates if row.measure == measure]
    if not 0 < len(rows) <= _MOST_ROWS_WITHOUT_SCRIPT:
        return None
    return summary_tables.wide_table(source.manifest, rows, source.summary.unproven_cells())
