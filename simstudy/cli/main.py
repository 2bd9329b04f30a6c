"""The `simstudy` program: its commands, and how errors and signals end it."""

import gc
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from simstudy.cli import catalogue, fitting, reading, running
from simstudy.cli.common_options import BAD_INPUT, FAULT, INTERRUPTED, say
from simstudy.core.errors import InputError, SimstudyError
from simstudy.core.memory import tune_memory
from simstudy.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    *(running.run, reading.plot, reading.check, running.reproduce, reading.summary, reading.report),
    *(reading.replay, reading.export, running.merge, fitting.fit, catalogue.list_, catalogue.init),
):
    app.command(command.__name__.rstrip("_"))(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"simstudy {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Monte Carlo studies of the lasso and of least squares after selection.

    \b
    Examples:
      simstudy reproduce
      simstudy init mine && simstudy run mine.yaml && simstudy plot mine
    """


def main() -> None:
    tune_memory()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        # A file or a pipe gets UTF-8, like every file that simstudy writes.
        encoding = None if stream.isatty() else "utf-8"
        stream.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="simstudy")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except (SimstudyError, OSError, MemoryError) as error:
        say(f"Error: {str(error) or 'out of memory'}")
        sys.exit(BAD_INPUT if isinstance(error, InputError) else FAULT)
    except UnicodeEncodeError as error:
        if error.encoding == "utf-8":
            raise
        name = next((part for part in Path(error.object).parts if not part.isascii()), error.object)
        say(
            f"Error: '{name}' cannot name a file in this locale's encoding, "
            f"{error.encoding}; set PYTHONUTF8=1, or choose another name"
        )
        sys.exit(BAD_INPUT)
    finally:
        gc.freeze()  # Spares the collection at exit.
