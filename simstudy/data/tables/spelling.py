"""What the text of one cell looks like: a number, a gap, a quantity or a date."""

import re

TRUTH_VALUES = {"true": "1", "false": "0"}
_MISSING = {"", "na", "n/a", "nan", "#n/a", "<na>", "null", "none", ".", "-", "?"}

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
# Digits in threes, with a `mark` between them that cannot be a decimal mark
_GROUPED = [
    re.compile(r"[-+]?\d{1,3}(?P<mark>,)\d{3}(,\d{3})*(,\d{3}|\.\d+)"),
    re.compile(r"[-+]?\d{1,3}(?P<mark>\.)\d{3}(\.\d{3})*(\.\d{3}|,\d+)"),
    re.compile(r"[-+]?\d{1,3}(?P<mark>[\s'’])\d{3}((?P=mark)\d{3})*([.,]\d+)?"),
]

_DIGITS = r"[.,]?\d[\d\s.,']*(e[-+]?\d+)?"
_SYMBOLS = r"[^\w#\[\]]{0,4}"
_CURRENCY = r"(usd|eur|gbp|chf|jpy|cad|aud|inr|cny|sek|nok|dkk|kr|rs|zł|[a-z]{1,2}\$)"
_UNIT = r"([kmµ]?g|[kcm]?m|ml|lbs?|k|bn|ms|sec|min|hours?|days?|years?|yrs?|°[cf])"
_QUANTITY = re.compile(
    rf"""
    {_SYMBOLS} {_CURRENCY}? {_SYMBOLS} {_DIGITS} ({_CURRENCY}|{_UNIT})? {_SYMBOLS}  # $5, 5%, 5 kg
    | {_SYMBOLS} \d+[.,]\d+ \D.{{0,7}}  # A decimal number with any short ending
    """,
    re.VERBOSE | re.IGNORECASE,
)

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"""
    \d{{1,4}} (?P<mark>[-/.]) \d\d? (?P=mark) \d{{2,4}} ([ T].*)?  # 2020-01-31, 31.1.2020
    | \d{{4}} [-/] (0[1-9]|1[0-2]) | \d\d? / \d{{4}}  # 2020-01, 1/2020
    | (\d\d? \W{{0,2}})? {_MONTH} \W? \d\d (\d\d)?  # 31 Jan 2020, Jan-20
    | {_MONTH} \s \d\d? ,? \s \d{{4}}  # January 31, 2020
    | (.*\s)? \d\d? : \d\d (:\d\d.* | \s?[ap]m)?  # 12:30
    """,
    re.VERBOSE | re.IGNORECASE,
)


def plain_number(cell: str) -> str | None:
    """The number in the cell, without thousands separators. Its decimal mark stays as it is."""
    cell = TRUTH_VALUES.get(cell.lower(), cell).replace("\N{MINUS SIGN}", "-")
    if _NUMBER.fullmatch(cell):
        return cell
    for pattern in _GROUPED:
        if found := pattern.fullmatch(cell):
            return cell.replace(found["mark"], "")
    return None


def is_number(cell: str) -> bool:
    return plain_number(cell) is not None


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_text(cell: str) -> bool:
    return not is_number(cell) and not is_missing(cell)


def may_be_thousands(number: str) -> bool:
    """Whether it is like 1,234, which means one number in London and another in Paris."""
    return bool(_MAYBE_THOUSANDS.fullmatch(number))


def is_date(cell: str) -> bool:
    return len(cell) < 50 and bool(_DATE.fullmatch(cell))


def is_quantity(cell: str) -> bool:
    """Whether it is a number with a currency, a unit or another sign."""
    return len(cell) < 50 and bool(_QUANTITY.fullmatch(cell)) and not is_date(cell)


def are_labels(distinct_cells: list[str]) -> bool:
    """Whether a column's cells name things, and are not measurements that failed to parse."""
    filled = [cell for cell in distinct_cells if not is_missing(cell)]
    if not filled or any(map(is_number, filled)):
        return False
    return 2 * sum(map(is_quantity, filled)) < len(filled)
