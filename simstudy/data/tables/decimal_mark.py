"""Finding whether the numbers in a text have decimal points or decimal commas."""

import re

from simstudy.core import names
from simstudy.core.errors import InputError
from simstudy.data.tables.header import Header
from simstudy.data.tables.options import DECIMAL_MARKS, TableOptions
from simstudy.data.tables.spelling import may_be_thousands, plain_number
from simstudy.data.tables.text_rows import text_rows

_MOST_DOUBTFUL_CELLS = 100_000  # After so many, no later cell is likely to settle it.


def find_decimal_mark(content: bytes, separator: str, header: Header, options: TableOptions) -> str:
    """The mark of the first number that leaves no doubt. Where all are like 1,234, ask."""
    if options.decimal:
        return DECIMAL_MARKS[options.decimal]
    if not _needs_a_look(content, separator):
        return "."
    not_numbers = (*options.drop, *options.categories, options.row_names)
    ignored = {names.match(name, header.names) for name in not_numbers}
    doubtful = []
    has_commas = False
    for row in text_rows(content, separator, header.lines_above_data):
        for name, cell in zip(header.names, row.cells, strict=False):
            if name in ignored or ("," not in cell and "." not in cell):
                continue
            number = plain_number(cell)
            if number is None or ("," not in number and "." not in number):
                continue
            if not may_be_thousands(number):
                return "," if "," in number else "."
            doubtful.append(f"line {row.line}, column '{name}': '{cell}'")
            has_commas = has_commas or "," in number
        if len(doubtful) > _MOST_DOUBTFUL_CELLS:
            break
    if doubtful and (has_commas or separator == ";"):
        raise InputError(
            f"{doubtful[0]} could hold a decimal mark or a thousands separator; "
            "set `decimal` to point or comma"
        )
    return "."


def _needs_a_look(content: bytes, separator: str) -> bool:
    """A quick search spares most files the walk through their cells."""
    if separator == ",":  # A number can hold a comma only inside quotes.
        return bool(re.search(rb'"(?:[^",\r\n]*\d,\d|-?,\d+")', content))
    if separator == ";":  # Programs that write semicolons may put points between thousands.
        return b"," in content or b"." in content
    return b"," in content
