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


def indicator_name(column: str, level: str) -> str:
    return f"{column}={level}"


def indicators_of(column: str, names: Sequence[str]) -> list[str]:
    """Those of `names` that stand for the levels of a column of categories."""
    return [name for name in names if "=" in name and match(column, [name.partition("=")[0]])]


def column_index(option: str, column: ColumnRef, p: int, names: Sequence[str] | None) -> int:
    """A column's position from its name, from `X1` to `Xp`, or from a number counted from 0."""
    names = names or ()
    if isinstance(column, int):
        if column != 0:  # 0 is the default of several options, and then means the first column.
            refuse_ambiguous_number(option, column, names)
        named = _position_of_label(column, names)
        index = column if 0 <= column < p or named is None else named
    elif found := match(column, names):
        return names.index(found)
    elif indicators := indicators_of(column, names):
        if len(indicators) > 1:
            choices = listing([f"'{name}'" for name in indicators])
            raise OptionError(option, f"'{column}' is several columns; name one of {choices}")
        return names.index(indicators[0])
    elif numbered := re.fullmatch(r"[xX](\d+)", column):
        index = int(numbered[1]) - 1
    else:
        raise OptionError(option, unknown("column", column, names or ["X1", f"X{p}"]))
    if not 0 <= index < p:
        raise OptionError(option, f"there is no column {column}: use X1 to X{p}, or 0 to {p - 1}")
    return index


def refuse_ambiguous_number(option: str, number: int, names: Sequence[str]) -> None:
    """Refuse a number that is the position of one column and the name of another."""
    named = _position_of_label(number, names)
    if named is not None and named != number and 0 <= number < len(names):
        raise OptionError(
            option,
            f"{number} could be a name or a position; write X{named + 1} (or '{names[named]}', "
            f"in quotes) for the column named {number}, or X{number + 1} for the one named "
            f"{names[number]}",
        )


def _position_of_label(number: int, names: Sequence[str]) -> int | None:
    for label in (str(number), f"{number}.0"):
        if label in names:
            return names.index(label)
    return None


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
