"""Columns of categories, and the indicator columns that stand for them."""

from typing import NamedTuple

import numpy as np

from simstudy.arrays import Bools, Floats
from simstudy.core import names
from simstudy.core.errors import InputError
from simstudy.data.tables import spelling
from simstudy.data.tables.cells import FileCells, FileColumn

_FEW_LEVELS = 20  # More than these must each have two rows on average.


class Categories(NamedTuple):
    levels: list[str]
    codes: Floats  # Each row's position in `levels`, or NaN where it is missing

    def used_in(self, rows: Bools) -> list[int]:
        return np.unique(self.codes[rows]).astype(int).tolist()


def holds_categories(column: FileColumn) -> bool:
    """Whether it is text, and not numbers with a stray word, money, percentages or dates."""
    if column.text is None or spelling.is_number(column.text[0].as_py()):
        return False
    distinct = column.text.unique().to_pylist()
    return spelling.are_labels(distinct) and not any(map(spelling.is_date, distinct))


def declared_categories(column: FileColumn) -> Categories:
    """For a column that the user calls categories. Only an empty cell is missing."""
    cells = column.as_text()
    levels = set(cells) - {""}
    return _coded(cells, sorted(levels, key=str if column.numbers is None else float))


def guessed_categories(column: FileColumn, cells: FileCells) -> Categories:
    text = column.as_text()
    # "None" is a level beside "mild" and "severe", though among numbers it is a gap.
    levels = [
        cell
        for cell in dict.fromkeys(text)
        if not spelling.is_missing(cell) or cell.lower() == "none"
    ]
    if len(levels) == len(text) or len(levels) > max(_FEW_LEVELS, len(text) / 2):
        raise InputError(
            f"{cells.where(text.index(levels[0]), column.name)}: '{levels[0][:40]}' is not a "
            f"number, and {len(levels):,} different texts in {len(text):,} rows are too many for "
            "categories; drop the column, or name it in `row_names` or `categories`"
        )
    spellings: dict[str, str] = {}
    for level in levels:
        earlier = spellings.setdefault(" ".join(level.casefold().split()), level)
        if earlier != level and len(level) > 2:  # The genotypes AA, Aa and aa do differ.
            raise InputError(
                f"{cells.where(text.index(level), column.name)}: '{level}' is also spelt "
                f"'{earlier}'; use one spelling, or name the column in `categories`"
            )
    return _coded(text, sorted(levels))


def _coded(cells: list[str], levels: list[str]) -> Categories:
    positions = {level: float(position) for position, level in enumerate(levels)}
    return Categories(levels, np.array([positions.get(cell, np.nan) for cell in cells]))


def indicators(name: str, categories: Categories, rows: Bools) -> tuple[dict[str, Bools], str]:
    """A column for each level in those rows but the first, and a note that says so."""
    baseline, *others = categories.used_in(rows)
    codes, levels = categories.codes[rows], categories.levels
    columns = {names.indicator_name(name, levels[code]): codes == code for code in others}
    if not others:
        return columns, f"Column '{name}' is left out, since it is always '{levels[baseline]}'."
    return columns, (
        f"Column '{name}' holds categories. Against the baseline '{levels[baseline]}', "
        f"its indicators are {names.listing(list(columns))}."
    )
