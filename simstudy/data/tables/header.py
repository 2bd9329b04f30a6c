"""Finding the row of column names in a text, below any titles."""

from typing import NamedTuple

from simstudy.core.errors import InputError
from simstudy.data.tables.options import TableOptions
from simstudy.data.tables.spelling import are_labels, is_number, is_text
from simstudy.data.tables.text_rows import TextRow, first_rows, text_rows, usual_width


class Header(NamedTuple):
    names: list[str]
    lines_above_data: int
    notes: list[str]


def find_header(content: bytes, separator: str, options: TableOptions) -> Header:
    if type(options.header) is int:
        row = next(text_rows(content, separator, options.header - 1), None)
        if row is None:
            raise InputError(f"`header` is {options.header}, but the table ends before that line")
        row.cells[0] = row.cells[0].removeprefix("# ")
        if row.cells[0] == "#" and separator == " ":
            del row.cells[0]
        return Header(_names(row, first_rows(content, separator, row.line), options), row.line, [])

    rows = first_rows(content, separator)
    width = usual_width(rows)
    start = _start_of_table(rows, width, options.header)
    titles, top, below = rows[:start], rows[start], rows[start + 1 :]
    notes = [f"Line {row.line} is taken as a title." for row in titles]
    if options.header or (options.header is None and _is_header(top, below)):
        return Header(_names(top, below, options), top.line, notes)

    if options.header is None:
        if stray := [row for row in titles if len(row.cells) > 1]:
            raise InputError(
                f"line {stray[-1].line} has {len(stray[-1].cells)} cells but the rows below have "
                f"{width}; is the separator also used inside numbers? If not, set `header`"
            )
        notes.append(f"Line {top.line} is taken as data. Set `header` if it names the columns.")
    width = max(width, len(top.cells))
    return Header([f"X{index + 1}" for index in range(width)], top.line - 1, notes)


def _start_of_table(rows: list[TextRow], width: int, has_header: int | None) -> int:
    """The position of the first row that is not a title."""
    full = [index for index, row in enumerate(rows) if _is_full(row, width)]
    if not full:
        raise InputError("the table has no rows")
    if width == 1:
        first_number = next((index for index in full if is_number(rows[index].cells[0])), 0)
        return first_number if has_header is False else max(first_number - 1, 0)
    # A title may have one cell fewer than the table, as R's header has.
    if len(full) > 2 and len(rows[full[0]].cells) < width:
        second = rows[full[1]].cells
        if all(is_text(cell) for cell in second):
            return full[1]
    return full[0]


def _is_full(row: TextRow, width: int) -> bool:
    filled = sum(cell != "" for cell in row.cells)
    return len(row.cells) >= width - 1 and (filled > 1 or width == 1 or len(row.cells) == width)


def _is_header(row: TextRow, below: list[TextRow]) -> bool:
    words = [index for index, cell in enumerate(row.cells) if is_text(cell)]
    numbers = [cell for cell in row.cells if is_number(cell)]
    could_be_labels = all(map(str.isdigit, numbers)) and len(set(numbers)) == len(numbers)
    # A word above a column of other words may be a row's name or category.
    only_above_words = all(_stands_above_words(index, below) for index in words)
    if words and not (numbers and only_above_words):
        return could_be_labels or 2 * len(words) >= len(row.cells)
    if not could_be_labels or any(_recurs(row.cells[index], index, below) for index in words):
        return False
    if words and words != [0]:
        return True
    if len(numbers) < 2 or _holds_only_whole_numbers(below):
        return False
    if words or not row.cells[0] or (_counts_rows(numbers) and len(numbers) > 2):
        return True
    raise InputError(
        f"line {row.line} could be data or numbered columns; set `header` to true or false"
    )


def _column(index: int, rows: list[TextRow]) -> list[str]:
    return [row.cells[index] for row in rows if index < len(row.cells)]


def _stands_above_words(index: int, below: list[TextRow]) -> bool:
    cells = _column(index, below)
    return bool(cells) and not any(map(is_number, cells))


def _recurs(word: str, index: int, below: list[TextRow]) -> bool:
    return word in _column(index, below)


def _holds_only_whole_numbers(rows: list[TextRow]) -> bool:
    return all(cell.lstrip("-").isdigit() for row in rows for cell in row.cells[1:])


def _counts_rows(cells: list[str]) -> bool:
    return any(cells == [str(start + step) for step in range(len(cells))] for start in (0, 1))


def _names(header: TextRow, below: list[TextRow], options: TableOptions) -> list[str]:
    """The header's cells, and an empty one above row names where R leaves it out."""
    if not below:
        raise InputError("the table has a header but no rows")
    width = usual_width([header, *below])
    if len(header.cells) != width - 1:
        return header.cells
    firsts = _column(0, below)
    if not (options.row_names or are_labels(firsts) or _counts_rows(firsts)):
        raise InputError(
            f"line {header.line} names {len(header.cells)} columns but the rows have {width}; "
            "if the first holds row names, set `row_names` to true"
        )
    return ["", *header.cells]
