"""The sentences under a figure that say what its estimates leave out."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from simstudy.analysis.scenario_sets import Setting
from simstudy.analysis.summary import Estimate
from simstudy.config.figures import FigureSpec
from simstudy.config.statistics import Statistic
from simstudy.core import names
from simstudy.core.result_names import infinite_share
from simstudy.figures.source import Source
from simstudy.figures.wording import Wording


class Shown(NamedTuple):
    """One statistic, as some panels show it."""

    spec: FigureSpec
    statistic: Statistic
    scenarios: Sequence[Setting]


def footnotes(source: Source, figure: FigureSpec, shown: Sequence[Shown]) -> list[str]:
    notes = [_left_out_note(source, figure, shown), *no_values_notes(source, figure, shown)]
    notes.append(infinite_note(source, figure, shown))
    if any(math.isinf(row.estimate) for one in shown for row in _rows(source, one)):
        what = "values" if figure.kind == "box" else "estimates"
        notes.append(f"Infinite {what} have no place on the scale.")
    return notes


def _rows(source: Source, shown: Shown) -> list[Estimate]:
    estimates = source.estimates(shown.spec, shown.statistic)
    owners = source.owners(shown.spec, shown.statistic)
    cells = [(row["scenario"], label) for row in shown.scenarios for label in owners]
    return [estimates[cell].row for cell in cells if cell in estimates]


def _listed(labels: Iterable[str], wording: Wording) -> str:
    return names.listing([wording.estimator(label) for label in dict.fromkeys(labels) if label])


def _left_out_note(source: Source, figure: FigureSpec, shown: Sequence[Shown]) -> str:
    wording = source.wording(figure)
    short = [(one, row) for one in shown for row in _rows(source, one) if row.failed]
    if not short:
        return ""
    worst = max((row for _, row in short), key=lambda row: row.failed)
    total = worst.failed + worst.replications
    note = f"Leaves out up to {worst.failed:,} of {total:,} replications that gave no value"
    if whose := _listed((row.estimator for _, row in short), wording):
        note += f" for {whose}"
    return _naming_measures(note, [one.statistic.measure for one, _ in short], shown, wording)


def _naming_measures(
    note: str, measures: Sequence[str], shown: Sequence[Shown], wording: Wording
) -> str:
    """A note that is true of only some of the figure's measures says which."""
    if set(measures) == {one.statistic.measure for one in shown}:
        return f"{note}."
    return f"{note}: {'; '.join(map(wording.heading, dict.fromkeys(measures)))}."


def no_values_notes(source: Source, figure: FigureSpec, shown: Sequence[Shown]) -> list[str]:
    """On estimators that were run, but lack a measure or failed throughout a scenario."""
    wording, manifest = source.wording(figure), source.manifest
    expected: dict[tuple[str, str], list[str]] = {}  # Scenarios, by estimator and measure
    for one in shown:
        if one.statistic.measure not in manifest.diagnostics:
            ids = [row["scenario"] for row in one.scenarios]
            for label in source.estimators(one.spec):
                run = [scenario for scenario in ids if manifest.runs(label, scenario)]
                expected.setdefault((label, one.statistic.measure), []).extend(run)
    lacking: dict[str, list[str]] = {}  # Measures, by estimator
    with_gaps = []
    for (label, measure), scenarios in expected.items():
        keys = [(scenario, label, measure) for scenario in scenarios]
        if keys and not any(key in source.means for key in keys):
            lacking.setdefault(label, []).append(measure)
        elif any(key in source.voids for key in keys):
            with_gaps.append((label, measure))
    alike: dict[tuple[str, ...], list[str]] = {}
    for label, measures in lacking.items():
        alike.setdefault(tuple(measures), []).append(label)
    notes = [
        _naming_measures(f"No values for {_listed(labels, wording)}", measures, shown, wording)
        for measures, labels in alike.items()
    ]
    if with_gaps:
        whose, measures_with_gaps = zip(*with_gaps, strict=True)
        note = "No values in some scenarios"
        if set(whose) != {label for label, _ in expected}:
            note += f" for {_listed(whose, wording)}"
        notes.append(_naming_measures(note, measures_with_gaps, shown, wording))
    return notes


def infinite_note(source: Source, figure: FigureSpec, shown: Sequence[Shown]) -> str:
    shares = [
        source.means.get((row.scenario, row.estimator, infinite_share(one.statistic.measure)))
        for one in shown
        for row in _rows(source, one)
    ]
    positive = [share for share in shares if share and share.estimate > 0]
    if not positive:
        return ""
    largest = max(0.001, *(share.estimate for share in positive))
    whose = _listed((share.estimator for share in positive), source.wording(figure))
    return f"Up to {largest:.1%} of the intervals are infinite for {whose}."
