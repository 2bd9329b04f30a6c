"""Choosing scenarios by their settings, and naming them for a reader."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from simstudy.config.conditions import check_condition
from simstudy.core import names

Setting = Mapping[str, Any]  # A row of scenarios.csv


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def accepted(wanted: Any, values: Collection[Any]) -> set[Any]:
    """Those of the values that meet a condition: a value, {from, to}, or a list of these."""
    if isinstance(wanted, list):
        return {value for item in wanted for value in accepted(item, values)}
    if isinstance(wanted, dict):
        check_condition(wanted)
        low, high = wanted.get("from", -math.inf), wanted.get("to", math.inf)
        inside = {value for value in values if _is_number(value) and low <= value <= high}
        return inside | accepted([low, high], values)  # An end may be a rounded value.
    if wanted in values:
        return {wanted}
    if _is_number(wanted):  # It may be written as a table shows it, or be a label such as 1.10.
        return {value for value in values if _is_written_as(wanted, value)}
    spelt = {str(value): value for value in values}
    found = names.match(wanted, spelt)
    return set() if found is None else {spelt[found]}


def _is_written_as(wanted: float, value: Any) -> bool:
    number = value if _is_number(value) else _as_number(value)
    return math.isclose(wanted, number) or wanted == float(shown(number))


def _as_number(label: Any) -> float:
    try:
        return float(str(label))
    except ValueError:
        return math.nan


def matching(scenarios: Sequence[Setting], where: Mapping[str, Any]) -> list[Setting]:
    rows, columns = list(scenarios), {name for row in scenarios for name in row}
    for key, wanted in where.items():
        column = names.match(key, columns) or ""
        values = accepted(wanted, {row.get(column) for row in scenarios})
        rows = [row for row in rows if row.get(column) in values]
    return rows


def distinct(scenarios: Iterable[Setting], column: str) -> list[Any]:
    return list(dict.fromkeys(row.get(column) for row in scenarios))


def is_numeric(scenarios: Sequence[Setting], column: str) -> bool:
    return all(map(_is_number, distinct(scenarios, column)))


def distinguishing(
    scenarios: Sequence[Setting], axes: Sequence[str], given: Sequence[str] = ()
) -> list[str]:
    """The few columns that, with those `given`, tell the scenarios apart.

    Axes come before the columns that were derived from them, and short axes before long ones.
    """
    columns = dict.fromkeys(name for row in scenarios for name in row if name != "scenario")
    known = [name for name in axes if name in columns]

    def rank(name: str) -> tuple[int, ...]:
        """False sorts first: cases, then kinds before their options, then short axes."""
        is_option = "_" in name
        return name != "case", is_option, len(distinct(scenarios, name)), name not in ("n", "p")

    ranked = sorted(known, key=rank)
    chosen: list[str] = []
    groups = len(grouped(scenarios, given))
    for column in [*ranked, *columns]:
        if groups == len(scenarios):
            break
        finer = len(grouped(scenarios, [*given, *chosen, column]))
        if finer > groups:
            chosen.append(column)
            groups = finer
    return chosen


def grouped(
    scenarios: Iterable[Setting], columns: Sequence[str]
) -> dict[tuple[Any, ...], list[Setting]]:
    groups: dict[tuple[Any, ...], list[Setting]] = {}
    for row in scenarios:
        groups.setdefault(tuple(map(row.get, columns)), []).append(row)
    return groups


def shown(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):  # Short values are as typed; long ones come from a formula.
        return f"{value:.12g}" if len(f"{value:.12g}") <= 9 else f"{value:.4g}"
    return "" if value is None else str(value)


def in_words(row: Setting, columns: Sequence[str], labels: Mapping[str, str] | None = None) -> str:
    """Such as "parametric, C = 1.5". A name speaks for itself; a number needs its column."""
    labels, parts = labels or {}, []
    for column in columns:
        value = row.get(column)
        if isinstance(value, str) and "_" not in column:
            parts.append(labels.get(value, value))
        elif value is not None:
            parts.append(f"{labels.get(column, column)} = {shown(value)}")
    return ", ".join(parts)


def longest_numeric(scenarios: Sequence[Setting], columns: Sequence[str]) -> str | None:
    numeric = [column for column in columns if is_numeric(scenarios, column)]
    return max(numeric, key=lambda column: len(distinct(scenarios, column)), default=None)


def describe_subset(scenarios: Sequence[Setting], chosen: set[str], axes: Sequence[str]) -> str:
    """Such as "parametric: C 0.5 to 2; nonparametric: C 0.3, 1 to 1.2"."""
    columns = distinguishing(scenarios, axes)
    along = longest_numeric(scenarios, columns)
    others = [column for column in columns if column != along]
    groups = grouped(scenarios, others)
    parts = []  # Each group's name, and its span
    for rows in groups.values():
        if inside := [row for row in rows if row["scenario"] in chosen]:
            span = along and f"{along} {spans(distinct(rows, along), distinct(inside, along))}"
            parts.append((in_words(rows[0], others), span))
    if along and len(parts) == len(groups) and len({span for _, span in parts}) == 1:
        return str(parts[0][1])
    separator = "; " if along or len(others) > 1 else ", "
    return separator.join(": ".join(filter(None, part)) for part in parts)


def spans(values: Iterable[float], chosen: Iterable[Any]) -> str:
    """Such as "0.3, 1 to 1.2", where no other of the values lies inside a span."""
    found = []
    for inside, run in groupby(sorted(set(values)), key=set(chosen).__contains__):
        texts = list(map(shown, run))
        if inside:
            found.append(texts[0] if len(texts) == 1 else f"{texts[0]} to {texts[-1]}")
    return ", ".join(found)


def values_in_words(column: str, values: Sequence[Any]) -> str:
    """Such as "isotropic, toeplitz" or "row1 to row6". Names need no column."""
    texts = list(map(shown, values))
    text = f"{texts[0]} to {texts[-1]}" if _count_up(texts) else names.listing(texts, 12)
    are_names = all(isinstance(value, str) for value in values) and "_" not in column
    return text if are_names else f"{column} {text}"


def _count_up(texts: list[str]) -> bool:
    """Whether they are three or more labels such as row1, row2, row3."""
    first = re.fullmatch(r"(\D*)(\d{1,9})", texts[0])
    if first is None or len(texts) < 3:
        return False
    return texts == [f"{first[1]}{int(first[2]) + step}" for step in range(len(texts))]
