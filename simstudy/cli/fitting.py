"""The command that fits a table of one's own."""

from pathlib import Path
from typing import Annotated

import typer

from simstudy.cli import printing
from simstudy.cli.common_options import Changes, say
from simstudy.core.names import choose


def fit(
    file: Annotated[Path, typer.Argument(help="A table: CSV, Excel, Stata, Parquet or .npy.")],
    response: Annotated[
        str, typer.Option(metavar="COLUMN", help="The column to explain by all the others.")
    ],
    estimator: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="As in a config. Repeatable. Default: the lasso and its three refits.",
        ),
    ] = None,
    changes: Changes = None,
    drop: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Leave this column out. Repeatable.")
    ] = None,
    style: Annotated[
        str, typer.Option("--format", metavar="FORMAT", help="table, csv or json.")
    ] = "table",
) -> None:
    """Fit estimators to a table of your own.

    \b
    Examples:
      simstudy fit prostate.csv --response lpsa --set penalty=plugin
      simstudy fit growth.csv --response Outcome --estimator post_double_selection --set target=gdp
      simstudy fit prostate.csv --response lpsa --set inference=selective
      simstudy fit prostate.csv --response lpsa --estimator debiased_lasso --set adjust=holm
      simstudy fit survey.xlsx --response wage --set sheet=2020 --set missing=drop

    To say how the table is read, --set takes separator, decimal, header, row_names, sheet,
    categories, missing, totals and keep_ids.
    """
    from simstudy.api.table_fits import fit_table

    style = choose("format", style, ["table", "csv", "json"])
    fitted = fit_table(file, response, estimator or (), drop or (), changes or ())
    say(*(f"{file}: {note}" for note in fitted.notes))
    printing.fits(fitted, style)
    for note in fitted.interval_notes():
        if style == "table":
            print(note)
        else:
            say(note)
