"""Figures quoted from a paper, which a table sets beside the study's own."""

import re
from typing import Any, NamedTuple

from simstudy.core.component import listed
from simstudy.core.errors import InputError

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_QUOTED = re.compile(rf"(?P<value>{_NUMBER})\s*(?:\(\s*(?P<error>{_NUMBER})\s*\))?")


class PublishedFigure(NamedTuple):
    text: str
    value: float
    error: float | None  # Its standard error, where the paper gives one


def read_published(cell: Any) -> list[PublishedFigure | None]:
    """One figure, or a list with one for each measure, where null leaves a gap."""
    return [None if item is None else _read_figure(item) for item in listed(cell)]


def _read_figure(item: Any) -> PublishedFigure:
    text = str(item).strip()
    found = _QUOTED.fullmatch(text.replace("\N{MINUS SIGN}", "-"))
    if not found:
        raise InputError(f"write a published figure as 2.79 or 2.79 (0.12), not as {text!r}")
    error = abs(float(found["error"])) if found["error"] else None
    return PublishedFigure(text, float(found["value"]), error)
