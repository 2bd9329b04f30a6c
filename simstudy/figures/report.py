"""One HTML file with everything in it, for a reader who has no simstudy."""

import base64
import math
from collections.abc import Sequence
from typing import Any

import jinja2

from simstudy.analysis import caveats, scenario_sets
from simstudy.analysis.claims import Verdict
from simstudy.analysis.printed_tables import Estimated
from simstudy.config.yaml_files import as_yaml
from simstudy.figures import design_in_words
from simstudy.figures.drawing import drawn_figures, rendered
from simstudy.figures.report_quantiles import spread_of
from simstudy.figures.source import Source
from simstudy.figures.style import styled


def render_report(source: Source, verdicts: Sequence[Verdict]) -> str:
    manifest, summary = source.manifest, source.summary
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("simstudy.figures"), autoescape=True, trim_blocks=True
    )
    with styled():
        figures = [
            (figure.title or figure.name, base64.b64encode(rendered(canvas, "png")).decode())
            for figure, canvas in drawn_figures(source)
        ]
    columns = scenario_sets.distinguishing(manifest.scenarios, manifest.axes)
    places = {row["scenario"]: scenario_sets.in_words(row, columns) for row in manifest.scenarios}
    return environment.get_template("report.html").render(
        manifest=manifest,
        summary=summary,
        partial=source.partial,
        astray=caveats.astray_note(manifest, summary),
        warnings=caveats.warning_notes(summary) + caveats.unproven_notes(summary),
        overview=design_in_words.overview(manifest),
        design=design_in_words.design_rows(manifest),
        verdicts=verdicts,
        figures=figures,
        table=_table_data(source, columns),
        failures=[
            (failure, places[failure.scenario], caveats.replay_command(manifest.name, failure))
            for failure in summary.failures
        ],
        config=as_yaml(manifest.config),
    )


def _table_data(source: Source, columns: list[str]) -> dict[str, Any]:
    """The page builds its table from this, a screenful at a time."""
    manifest = source.manifest
    measures = list(dict.fromkeys([*source.main_measures, *source.measures]))
    spread = spread_of(source, measures)
    number = {name: index for index, name in enumerate(manifest.ids)}
    rows = []
    for row in source.summary.estimates:
        quantiles = [float(f"{value:.4g}") for value in spread.quantiles.get(row.key, [])]
        estimate = row.estimate if math.isfinite(row.estimate) else None
        text = Estimated(row.estimate, row.mcse).digits()
        rows.append(
            [
                number[row.scenario],
                row.estimator,
                row.measure,
                estimate,
                text,
                row.replications,
                row.failed,
                quantiles,
            ]
        )
    return {
        "columns": columns,
        "scenarios": [
            [[row.get(name), scenario_sets.shown(row.get(name))] for name in columns]
            for row in manifest.scenarios
        ],
        "measures": measures,
        "first": "risk" if "risk" in measures else next(iter(measures), ""),
        "spreadFrom": spread.replications,
        "rows": rows,
    }
