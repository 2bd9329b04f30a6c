"""Finding what separates the cells of a text."""

from contextlib import suppress

from simstudy.core.errors import InputError
from simstudy.data.tables.options import SEPARATORS
from simstudy.data.tables.spelling import is_number
from simstudy.data.tables.text_rows import TextRow, first_rows, usual_width

_SAMPLED_CELLS = 50  # Of each row
_NO_MERIT = (0, 0.0)


def find_separator(content: bytes, skipped_lines: int) -> str:
    """The separator that makes the most regular table, and then the one with the most numbers.

    Where none makes a table, the first is returned, and the text is read as one column.
    """
    samples = {}
    for separator in SEPARATORS.values():
        with suppress(InputError):  # Under the wrong separator, a wide row is one overlong cell.
            samples[separator] = first_rows(content, separator, skipped_lines)
    if _tabs_suffice(samples.get("\t", [])):
        samples.pop(" ", None)  # It would split at the tabs too, and also between words.
    return max(samples, key=lambda one: _merit(samples[one], one), default=",")


def _tabs_suffice(rows: list[TextRow]) -> bool:
    """Whether tabs make a table, in which no cell holds several numbers."""
    width = usual_width(rows)
    if width == 1:
        return False
    for row in rows:
        if len(row.cells) == 1:  # A title
            continue
        for cell in row.cells[:_SAMPLED_CELLS]:
            if not is_number(cell) and sum(map(is_number, cell.split())) > 1:
                return False
    return True


def _merit(rows: list[TextRow], separator: str) -> tuple[int, float]:
    rows = [row for row in rows if row.cells[0] != "#"]  # A comment, split at its spaces
    width = usual_width(rows)
    if width == 1 or (separator == "," and _is_one_column_of_decimals(rows, width)):
        return _NO_MERIT
    full = [row for row in rows if len(row.cells) == width]
    if separator == " " and any(cell.endswith((",", ";", "|")) for cell in full[-1].cells):
        return _NO_MERIT  # The spaces only pad another separator.
    cells = [cell for row in full[-10:] for cell in row.cells[:_SAMPLED_CELLS]]
    share_of_numbers = sum(map(is_number, cells)) / len(cells)
    return _regular_rows(rows, width), round(share_of_numbers, 1)


def _regular_rows(rows: list[TextRow], width: int) -> int:
    fits = [len(row.cells) <= width <= row.written for row in rows]
    first = fits.index(True)
    # R's header has no cell above the row names.
    is_short_header = first > 0 and len(rows[first - 1].cells) == width - 1
    if is_short_header and any(map(is_number, rows[first].cells)):
        fits[first - 1] = True
    return sum(fits)


def _is_one_column_of_decimals(rows: list[TextRow], width: int) -> bool:
    """Whether pairs of numbers stand under a single name."""
    headers = [rows[0], *(row for row in rows if not is_number(row.cells[-1]))]
    return width == 2 and all(len(row.cells) == 1 for row in headers)
