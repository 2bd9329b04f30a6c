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
    from simstudy.api.results import load, load_all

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
    """Draw studies' figures.

    \b
    Example:
      simstudy plot bc-toeplitz --format png,svg
    """
    from simstudy.api.results import plot_all

    printing.written(plot_all(_open(studies, results), figures, formats, only or ()))


def check(studies: Studies = None, results: ResultsFolder = Path("results")) -> None:
    """Give each claim a verdict, and write claims.csv.

    \b
    Example:
      simstudy check yy-examples
    """
    for study in _open(studies, results):
        printing.verdicts(study.name, study.check())


def summary(
    study: Study,
    style: Annotated[
        str, typer.Option("--format", metavar="FORMAT", help="table, csv, markdown or latex.")
    ] = "table",
    measure: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Measures to show. Repeatable, or with commas."),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE", help="Keep matching rows. Repeatable."),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="Show paired differences from this estimator."),
    ] = None,
    results: ResultsFolder = Path("results"),
) -> None:
    """Print estimates with their Monte Carlo standard errors.

    \b
    Examples:
      simstudy summary bc-toeplitz --where C=1
      simstudy summary bc-toeplitz --measure risk --against lasso --format latex
    """
    from simstudy.api.results import read_where

    style = choose("format", style, ["table", "csv", "markdown", "latex"])
    measures = [name for text in measure or () for name in text.split(",")]
    (opened,) = _open([study], results)
    table = opened.table(measures, read_where(where or ()), against, long=style == "csv")
    print(getattr(table, "aligned" if style == "table" else style)(), end="")
    if style == "table":
        lead = f"Each estimator minus {against}, on the same data. " if against else ""
        say(f"{lead}{table.footnote()}", opened.rules_note())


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
    printing.written([_open([study], results)[0].report(output)])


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
    from simstudy.api.results import load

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
    _open([study], results)[0].export(file, table)
    printing.written([file])
