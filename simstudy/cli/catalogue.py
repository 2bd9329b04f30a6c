"""The commands that show what is built in and start a config: list and init."""

import shlex
from typing import Annotated

import typer

from simstudy.cli import listings
from simstudy.cli.common_options import say


def list_(
    wanted: Annotated[
        str | None,
        typer.Argument(
            metavar="[WHAT]", help="A section such as designs, a name such as lasso, or all."
        ),
    ] = None,
) -> None:
    """Name what is bundled and built in, or describe some of it with its options.

    \b
    Examples:
      simstudy list
      simstudy list estimators
      simstudy list toeplitz
    """
    from simstudy.api.catalogue import catalogue

    if wanted is None:
        listings.names_only(catalogue())
    else:
        listings.described(catalogue(wanted))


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
