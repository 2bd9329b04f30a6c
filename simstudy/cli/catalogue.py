"""The commands that show what is built in and start a config: list and init."""

import shlex
from typing import Annotated

import typer

from simstudy.cli import printing
from simstudy.cli.common_options import say


def list_(
    section: Annotated[
        str | None, typer.Argument(help="Such as studies, designs or estimators.")
    ] = None,
) -> None:
    """Show what is bundled and built in, with options and their defaults.

    \b
    Example:
      simstudy list estimators
    """
    from simstudy.api.catalogue import catalogue

    printing.catalogue(catalogue(section))


def init(
    name: Annotated[str, typer.Argument(help="The new study's name.")],
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="STUDY", help="Start from this bundled study or config."),
    ] = None,
) -> None:
    """Write a commented config to start from.

    \b
    Examples:
      simstudy init mine
      simstudy init mine --from bc-toeplitz
    """
    from simstudy.api.catalogue import write_config

    path = write_config(name, source)
    say(f"Wrote {path}. Edit it, then: simstudy run {shlex.quote(str(path))}")
