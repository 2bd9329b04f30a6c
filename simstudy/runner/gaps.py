"""Measures that a run leaves empty, and how it says so."""

from typing import NamedTuple

from simstudy.core.names import listing
from simstudy.core.needs import in_words


class Gap(NamedTuple):
    """A measure that was left empty, for lack of something that it needs."""

    measure: str
    need: str
    estimator: str | None  # The one that lacks it, if it is not the data


def gap_notes(gaps: set[Gap]) -> list[str]:
    """One for each thing that is lacking."""
    notes = []
    for need in sorted({gap.need for gap in gaps}):
        measures = sorted({gap.measure for gap in gaps if gap.need == need})
        estimators = sorted({gap.estimator for gap in gaps if gap.need == need and gap.estimator})
        where = f"for {listing(estimators)}, with no" if estimators else "where the data give no"
        notes.append(f"Left empty {where} {in_words(need)}: {listing(measures, 12)}.")
    return notes
