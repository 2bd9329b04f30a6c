"""The commands that read a results folder."""

import faulthandler
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from simstudy.cli import printing
from simstudy.cli.common_options import (
    FAULT,
    FiguresFolder,
    Formats,
    ResultsFolder,
    Studies,
    Study,
    say,
)
from simstudy.core.names import choose

if TYPE_CHECKING:
    from simstudy.api.results import Results


def _open(studies: list[str] | None, results: Path) -> "list[Results]":
    from simstudy.api.result_folders import load, load_all

    opened = [load(study, results) for study in studies] if studies else load_all(results)
    for study in opened:
        say(*study.caveats())
    return opened


def plot(
    studies: Studies = None,
    formats: Formats = "png,pdf",
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Draw just this figure. Repeatable.")
    ] = None,
    results: ResultsFolder = Path("results"),
    figures: FiguresFolder = Path("figures"),
) -> None:
    """Draw studies' figures. Given a YAML config, draw those that it has now, with no run.

    \b
    Examples:
      simstudy plot bc-toeplitz --format png,svg
      simstudy plot mine.yaml
    """
    from simstudy.api.parallel_plots import draw_all

    for drawing in draw_all(_open(studies, results), figures, formats, only or ()):
        for name, table in drawing.published.items():
            print(f"{name}\n{table.aligned()}{table.footnote()}\n", flush=True)
        printing.written(drawing.paths)
        say(*drawing.notes)


def check(studies: Studies = None, results: ResultsFolder = Path("results")) -> None:
    """Give each claim a verdict, and write claims.csv. A YAML config gives the claims it has now.

    \b
    Examples:
      simstudy check yy-examples
      simstudy check mine.yaml
    """
    from simstudy.cli import verdict_layout

    verdict_layout.with_evidence(_open(studies, results))


def summary(
    study: Study,
    style: Annotated[
        str, typer.Option("--format", metavar="FORMAT", help="table, csv, markdown or latex.")
    ] = "table",
    measure: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Measures to show. Repeatable, or with commas. A bare name is its mean; "
            "or write median(NAME), quantile(NAME, 0.9), sd(NAME) or rms(NAME).",
        ),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE", help="Keep matching rows. Repeatable."),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="Show paired differences from this estimator."),
    ] = None,
    over: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="Show paired ratios to this estimator."),
    ] = None,
    results: ResultsFolder = Path("results"),
) -> None:
    """Print estimates with their Monte Carlo standard errors.

    \b
    Examples:
      simstudy summary bc-toeplitz --where C=1
      simstudy summary bc-toeplitz --measure risk --against lasso --format latex
      simstudy summary bc-toeplitz --measure "median(risk)" --over oracle
    """
    from simstudy.api.where_options import read_where

    style = choose("format", style, ["table", "csv", "markdown", "latex"])
    (opened,) = _open([study], results)
    conditions = read_where(where or ())
    table = opened.table(measure or (), conditions, against, long=style == "csv", over=over)
    writers = {
        "table": table.aligned,
        "csv": table.csv,
        "markdown": table.markdown,
        "latex": table.latex,
    }
    print(writers[style](), end="")
    if style == "table":
        say(_comparison_in_words(against, over) + table.footnote(), opened.rules_note())


def _comparison_in_words(against: str | None, over: str | None) -> str:
    steps = []
    if against:
        steps.append(f"minus {against}")
    if over:
        steps.append(f"divided by {over}")
    return f"Each estimator {', then '.join(steps)}, on the same data. " if steps else ""


def report(
    study: Study,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Default: report.html in the study's folder."
        ),
    ] = None,
    results: ResultsFolder = Path("results"),
) -> None:
    """Write one self-contained HTML report.

    \b
    Example:
      simstudy report bc-toeplitz
    """
    (opened,) = _open([study], results)
    printing.written([opened.report(output)])


def replay(
    study: Study,
    scenario: Annotated[str, typer.Option(metavar="ID", help="From scenarios.csv.")],
    replication: Annotated[int, typer.Option(metavar="R", help="Counted from 0.")],
    export: Annotated[
        Path | None, typer.Option(metavar="FILE.npz", help="Save X, y, f and theta.")
    ] = None,
    results: ResultsFolder = Path("results"),
) -> None:
    """Draw and fit one data set again, with any traceback.

    \b
    Example:
      simstudy replay mine --scenario s3fa41c09b2e --replication 17 --export case.npz
    """
    from simstudy.api.result_folders import load

    faulthandler.enable()  # A crash then shows where it happened.
    opened = load(study, results)
    failed = printing.replayed(opened.replay(scenario, replication))
    if export:
        opened.data(scenario, replication).save(export)
        printing.written([export])
    raise typer.Exit(FAULT if failed else 0)


def export(
    study: Study,
    file: Annotated[Path, typer.Argument(help="Ends in .csv or .parquet.")],
    table: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="replications (the default), diagnostics or paths."),
    ] = None,
    results: ResultsFolder = Path("results"),
) -> None:
    """Write the per-replication table, joined to its settings.

    \b
    Example:
      simstudy export bc-toeplitz fits.csv
    """
    (opened,) = _open([study], results)
    opened.export(file, table)
    printing.written([file])
