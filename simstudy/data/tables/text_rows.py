"""The rows of a delimited text one at a time, for the guesses about its layout."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from simstudy.core.errors import InputError

SAMPLED_ROWS = 50


class TextRow(NamedTuple):
    line: int  # Where it ends, counted from 1
    cells: list[str]  # Without the empty ones at the end
    written: int  # The number of cells, with those

    @property
    def is_comment(self) -> bool:
        return self.cells[0].lower().startswith(("# ", "sep="))


def open_text(content: bytes, skipped_lines: int = 0) -> io.TextIOWrapper:
    text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig")
    for _ in range(skipped_lines):
        if not text.readline():
            break
    return text


def text_rows(content: bytes, separator: str, skipped_lines: int = 0) -> Iterator[TextRow]:
    """The rows that hold anything. The separator " " stands for any run of spaces and tabs."""
    lines: Iterator[str] = open_text(content, skipped_lines)
    if separator == " ":
        lines = (line.replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for written in reader:
            cells = [cell.strip() for cell in written]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                count = len(cells) if separator == " " else len(written)
                yield TextRow(skipped_lines + reader.line_num, cells, count)
    except csv.Error as error:
        raise InputError(f"line {skipped_lines + reader.line_num}: {error}") from None


def first_rows(content: bytes, separator: str, skipped_lines: int = 0) -> list[TextRow]:
    """A sample from the top, without comments."""
    sample = []
    for row in text_rows(content, separator, skipped_lines):
        if not row.is_comment:
            sample.append(row)
        if len(sample) == SAMPLED_ROWS:
            break
    return sample


def usual_width(rows: list[TextRow]) -> int:
    """The commonest number of cells. A tie goes to the later rows, since titles come first."""
    widths = Counter(len(row.cells) for row in reversed(rows))
    return widths.most_common(1)[0][0] if widths else 1
