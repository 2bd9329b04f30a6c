"""What several commands share: exit statuses, options and messages."""

import sys
from pathlib import Path
from typing import Annotated

import typer

FAULT, BAD_INPUT, STOPPED_EARLY, INTERRUPTED = 1, 2, 3, 130

Study = Annotated[str, typer.Argument(help="A results folder, or a name under --results.")]
Studies = Annotated[
    list[str] | None,
    typer.Argument(metavar="[STUDY]...", help="Results folders or names. Default: every study."),
]
ResultsFolder = Annotated[
    Path,
    typer.Option("--results", metavar="DIR", help="The folder that holds the studies' results."),
]
FiguresFolder = Annotated[Path, typer.Option("--figures", metavar="DIR", help="Where figures go.")]
Formats = Annotated[str, typer.Option("--format", metavar="LIST", help="Any of png, pdf and svg.")]
Changes = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Change a setting: dotted keys, YAML values. Repeatable."
    ),
]


def say(*messages: str | None) -> None:
    for message in filter(None, messages):
        print(message, file=sys.stderr)
