"""Fitting text to the terminal. A file or a pipe gets 100 columns and no colour."""

import os
import re
import shutil
import sys
import textwrap

import typer

_NARROWEST, _WIDEST = 40, 100
_SHORT_ASIDE, _NO_BREAK = re.compile(r"[(\[][^)\]]{1,18}[)\]]"), "\N{NO-BREAK SPACE}"
_COLOURS = {"holds": "green", "partly": "yellow", "fails": "red"}


def width() -> int:
    columns = shutil.get_terminal_size(fallback=(_WIDEST, 24)).columns
    return min(max(columns, _NARROWEST), _WIDEST)


def terminal() -> os.terminal_size | None:
    """None for a file or a pipe, where nothing need be left out for want of room."""
    return shutil.get_terminal_size() if sys.stdout.isatty() else None


def wrapped(text: str, indent: int = 0, hanging: bool = False, columns: int | None = None) -> str:
    """If `hanging`, the first line has no indent. A few words in brackets stay on one line."""
    lines = textwrap.fill(
        _SHORT_ASIDE.sub(lambda aside: aside[0].replace(" ", _NO_BREAK), text),
        columns or width(),
        initial_indent="" if hanging else " " * indent,
        subsequent_indent=" " * indent,
        break_on_hyphens=False,
        break_long_words=False,
    )
    return lines.replace(_NO_BREAK, " ")


def with_command(text: str, command: str) -> str:
    """The command is never broken, so that it can be copied."""
    line = f"{text} {command}"
    return line if len(line) <= width() else f"{wrapped(text)}\n  {command}"


def coloured(text: str, verdict: str) -> str:
    return _styled(text, colour=_COLOURS.get(verdict))


def bold(text: str) -> str:
    return _styled(text, is_bold=True)


def _styled(text: str, colour: str | None = None, is_bold: bool | None = None) -> str:
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM", "dumb") == "dumb"
    if is_plain or not sys.stdout.isatty():
        return text
    return typer.style(text, fg=colour, bold=is_bold)
