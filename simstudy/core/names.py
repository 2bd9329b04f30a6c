"""Matching names as people type them."""

import difflib
import re
from collections.abc import Iterable, Sequence

from simstudy.core.errors import InputError, OptionError

ColumnRef = int | str

_SEPARATORS = str.maketrans("", "", " \t\N{NO-BREAK SPACE}_-")


def _canonical(name: object) -> str:
    return str(name).translate(_SEPARATORS).casefold()


def match(name: object, choices: Iterable[str]) -> str | None:
    """The choice that `name` means, ignoring letter case, spaces, hyphens and underscores."""
    choices = list(choices)
    if name in choices:
        return str(name)
    wanted = _canonical(name)
    found = [choice for choice in choices if _canonical(choice) == wanted]
    return found[0] if len(found) == 1 else None


def unknown(what: str, name: object, choices: Iterable[str]) -> str:
    """A message for a name that matches nothing, with the nearest valid one."""
    spelt = {_canonical(choice): choice for choice in choices}
    nearest = difflib.get_close_matches(_canonical(name)[:100], spelt, n=1, cutoff=0.5)
    message = f"unknown {what} '{str(name)[:100]}'"
    if nearest:
        return f"{message}; did you mean '{spelt[nearest[0]]}'?"
    return f"{message}; choose from {listing(list(spelt.values()), 30)}" if spelt else message


def choose(what: str, name: object, choices: Iterable[str]) -> str:
    choices = list(choices)
    found = match(name, choices)
    if found is None:
        raise InputError(unknown(what, name, choices))
    return found


def listing(items: Sequence[object], most: int = 6) -> str:
    shown = ", ".join(str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def column_index(option: str, column: ColumnRef, p: int, names: Sequence[str] | None) -> int:
    """A column's position from its name, from `X1` to `Xp`, or from a number counted from 0."""
    if names and (found := match(column, names)) and isinstance(column, str):
        return names.index(found)
    if isinstance(column, int):
        index = column
    elif numbered := re.fullmatch(r"[xX](\d+)", column):
        index = int(numbered[1]) - 1
    else:
        raise OptionError(option, unknown("column", column, names or ["X1", f"X{p}"]))
    if not 0 <= index < p:
        raise OptionError(option, f"there is no column {column}: use X1 to X{p}, or 0 to {p - 1}")
    return index


def check_file_name(name: str) -> str:
    """Refuse a name that would not be one plain file name on every system."""
    reserved = re.fullmatch(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", name, re.IGNORECASE)
    odd = re.search(r'[/\\:*?"<>|\x00-\x1f]|^[. ]|[. ]$', name)
    if reserved or odd or not 0 < len(name.encode()) <= 200:
        raise InputError(
            f"'{name[:80]}' cannot name a file: use up to 200 characters, none of "
            '/ \\ : * ? " < > |, and no dot or space at either end'
        )
    return name
