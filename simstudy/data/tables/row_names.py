"""Finding the columns that only name or number the rows."""

import re

import numpy as np

from simstudy.core import names
from simstudy.data.tables.cells import FileCells, FileColumn
from simstudy.data.tables.options import TableOptions
from simstudy.data.tables.spelling import are_labels

# What pandas and R write above their row numbers
_NO_NAME = {"", "unnamed: 0", "rownames", "row.names", "row_names"}
# These are matched against a name's words, in lower case.
_IDENTIFIER = re.compile(
    r"(.* )?(id|identifier)( no| nr| number| code)?|id .*|unnamed \d+( \d+)?|row ?names?|seqn"
    r"|index|idx|level 0|(row|case|obs|user|subj|subject|patient|person|sample|record)id"
    r"|(row|obs|observation|subj|subject|patient|participant|respondent|record|serial)"
    r"( ?(no|nr|num|number|index))?"
)
_COUNTER = re.compile(
    r"|i|n|[a-z]id|key|seq|case|sample|unit|person|individual|student|item|entry|line|rec|code"
    r"|(.* )?(no|nr|num|number)|s ?no?|nummer|numero"
)
_SHORTEST_COUNT = 5  # Fewer whole numbers are often consecutive by chance.


def find_row_names(
    columns: list[FileColumn], cells: FileCells, options: TableOptions, response: str | None
) -> list[FileColumn]:
    """Those of `columns` that are not data. Each guess adds a note to `cells`."""
    if options.row_names is not None:
        return _chosen(options.row_names, cells.columns)
    if len(columns) < 2:
        return []
    header = [column.name for column in columns]
    wanted = {response, *(names.match(name, header) for name in options.categories)}
    found = []
    for column in columns:
        if column.name in wanted:
            continue
        is_first = column is columns[0]
        if is_first and _names_rows(column, cells.free_form):
            found.append(column)
            cells.notes.append("The first column is taken as row names.")
        elif options.keep_ids:
            continue
        elif _is_identifier(column, is_first, header):
            found.append(column)
            cells.notes.append(
                f"Column '{column.name}' is taken as row names. Set `keep_ids` to true if it is "
                "a variable."
            )
        elif is_first and _is_consecutive(column):
            cells.notes.append(
                f"Column '{column.name}' counts the rows, and is used as a variable. Drop it if "
                "it is not one."
            )
    return found


def _chosen(choice: str, columns: list[FileColumn]) -> list[FileColumn]:
    header = [column.name for column in columns]
    if choice not in header and choice.lower() == "true":
        return columns[:1]
    if choice not in header and choice.lower() in ("false", "none"):
        return []
    return [columns[header.index(names.choose("column", choice, header))]]


def _names_rows(column: FileColumn, free_form: bool) -> bool:
    """Whether it holds distinct labels, or row numbers with no name of their own."""
    if free_form and column.name.lower() in _NO_NAME and _is_distinct_and_whole(column):
        return True
    return _is_distinct_text(column) and are_labels(column.as_text())


def _is_identifier(column: FileColumn, is_first: bool, header: list[str]) -> bool:
    """Values alone cannot tell, since a time or a dose may count the rows too."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name)
    words = " ".join(re.findall(r"[^\W_]+", spaced.lower()))
    if _IDENTIFIER.fullmatch(words):
        if _is_distinct_text(column) and are_labels(column.as_text()):
            return True
        return _is_distinct_and_whole(column)
    # R calls a column of row numbers X when it reads its own CSV.
    is_from_r = column.name == "X" and len(header) > 2 and "Y" not in header
    return is_first and bool(is_from_r or _COUNTER.fullmatch(words)) and _is_consecutive(column)


def _is_distinct_text(column: FileColumn) -> bool:
    return column.text is not None and len(column.text.unique()) == len(column.text)


def _is_distinct_and_whole(column: FileColumn) -> bool:
    if column.numbers is None:
        return _is_distinct_text(column) and all(map(str.isdigit, column.as_text()))
    numbers = column.numbers[~np.isnan(column.numbers)]  # A gap does not make it a variable.
    is_whole = np.isfinite(numbers) & (numbers >= 0) & (numbers == numbers.round())
    return bool(is_whole.all()) and 0 < len(numbers) == len(np.unique(numbers))


def _is_consecutive(column: FileColumn) -> bool:
    """Whether the values are whole numbers with no gap, in any order."""
    numbers = column.numbers
    if numbers is None or len(numbers) < _SHORTEST_COUNT or not _is_distinct_and_whole(column):
        return False
    return bool(np.nanmax(numbers) - np.nanmin(numbers) <= len(numbers) - 1)
