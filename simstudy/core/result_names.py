"""Names and marks in the results' own columns."""

from collections.abc import Iterable
from typing import Literal

ValueType = Literal["number", "count", "event", "share"]  # An event is 0 or 1; a share, between.

POOLED = ("bias", "bias_corrected")  # Measures of all the replications together
FIGURES = ("estimate", "mcse", "replications", "failed")  # What a summary has for each measure

UNPROVEN = "unproven"  # The column that is 1 where a search for the best subset ended early
UNDEFINED = "undefined: "  # Starts an `error` that explains a missing value but is no failure

# A measure's companions are further columns, which are stored and never summarised by themselves.
# With TOTAL and COUNT, its estimate is a ratio: all the totals over all the counts.
TOTAL, COUNT = "total", "count"
INFINITE = "infinite"  # How many of its values in the replication are; it may then be so itself
LOWER, UPPER = "lower", "upper"  # An interval's limits, less the truth


def companion(measure: str, name: str) -> str:
    return f"{measure}.{name}"


def possible_companions(measures: Iterable[str]) -> list[str]:
    names = (TOTAL, COUNT, INFINITE, LOWER, UPPER)
    return [companion(measure, name) for measure in measures for name in names]


def infinite_share(measure: str) -> str:
    """The summary's row for the share of a measure's values that are infinite."""
    return f"{measure}_infinite"
