"""Saying which scenarios a claim covers, and in which of them it has each outcome."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

from simstudy.analysis.claims.comparisons import Comparison
from simstudy.analysis.claims.inequalities import SUPPORTED
from simstudy.analysis.claims.verdicts import EVERYWHERE, every
from simstudy.analysis.contrasts import Term
from simstudy.analysis.scenario_sets import (
    Setting,
    describe_subset,
    distinct,
    distinguishing,
    is_numeric,
    shown,
    spans,
    values_in_words,
)
from simstudy.config.claims import Claim, Quantity
from simstudy.core import names
from simstudy.store.manifest import Manifest


def covered(comparisons: Sequence[Comparison]) -> list[Setting]:
    """The scenarios of these comparisons, once each."""
    return list({one.scenario["scenario"]: one.scenario for one in comparisons}.values())


def terms_of(comparison: Comparison) -> list[Term]:
    return comparison.left + (comparison.right if isinstance(comparison.right, list) else [])


class Scopes:
    """Describes the parts of one study that its claims are about."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._varying = distinguishing(manifest.scenarios, manifest.axes)
        self._places = {name: place for place, name in enumerate(manifest.ids)}
        self._numbers: dict[str, list[float]] = {}  # The values of each numeric setting

    def in_full(self, claim: Claim, comparisons: Sequence[Comparison]) -> str:
        """Such as "32 of 42 scenarios (parametric, nonparametric; C 0.5 to 2)"."""
        rows, total = covered(comparisons), len(self._manifest.scenarios)
        if not rows:
            return ""
        is_part = len(rows) < total
        text = f"{len(rows):,} of {total:,} scenarios" if is_part else every(total, "scenario")
        if ranges := self._ranges(claim, rows):
            text += f" ({'; '.join(ranges.values())})"
        if others := self._reached_by_at(comparisons):
            text += f", compared with {'; '.join(self._ranges(claim, others).values())}"
        return text

    def in_brief(self, claim: Claim, comparisons: Sequence[Comparison], omit: str | None) -> str:
        """Without the setting `omit`, and the categories of which it covers every one."""
        everything = self._manifest.scenarios
        if not comparisons:
            return "not judged"
        involved = {term.scenario for one in comparisons for term in terms_of(one)}
        rows = self._in_order(involved)
        parts = [
            text
            for column, text in self._ranges(claim, rows).items()
            if column != omit
            and (is_numeric(rows, column) or _values(rows, column) < _values(everything, column))
        ]
        return " ".join(parts) or f"all {len(rows):,}"

    def _ranges(self, claim: Claim, rows: Sequence[Setting]) -> dict[str, str]:
        """The values of each setting that varies in the study, or that the claim restricts."""
        named = (names.match(key, self._manifest.settings) for key in claim.where)
        columns = dict.fromkeys([*self._varying, *filter(None, named)])
        values = {column: _values(rows, column) for column in columns}
        ranges = {}
        for column in columns:
            having = [row for row in rows if row.get(column) is not None]
            if having and is_numeric(having, column):
                ranges[column] = f"{column} {self._spans(column, values)}"
            elif having:
                ranges[column] = values_in_words(column, distinct(having, column))
        return ranges

    def _spans(self, column: str, values: Mapping[str, set[Any]]) -> str:
        """A span has a gap only for a value that occurs beside these values of the others."""
        chosen = values[column] - {None}
        if len(chosen) <= 2:  # "0 to 0.7" would suggest values in between.
            return ", ".join(map(shown, sorted(chosen)))
        if column not in self._numbers:
            self._numbers[column] = _numbers_in(self._manifest.scenarios, column)
        low, high = min(chosen), max(chosen)
        if all(value in chosen for value in self._numbers[column] if low < value < high):
            return spans(chosen, chosen)
        others = [name for name in values if name != column and name in self._varying]
        alike = [
            row
            for row in self._manifest.scenarios
            if all(row.get(name) in values[name] for name in others)
        ]
        return spans(_numbers_in(alike, column), chosen)

    def _reached_by_at(self, comparisons: Sequence[Comparison]) -> list[Setting]:
        reached = {term.scenario for one in comparisons for term in terms_of(one)}
        reached -= {row["scenario"] for row in covered(comparisons)}
        return self._in_order(reached)

    def _in_order(self, ids: set[str]) -> list[Setting]:
        return [
            self._manifest.scenarios[place] for place in sorted(map(self._places.__getitem__, ids))
        ]

    def places(
        self, claim: Claim, comparisons: Sequence[Comparison], outcomes: list[int], wanted: int
    ) -> str:
        """Where the comparisons have the outcome `wanted`.

        A scenario counts under its least favourable outcome. Where that tells nothing apart, the
        estimators, measures or other sides are named too.
        """
        found = [
            one for one, outcome in zip(comparisons, outcomes, strict=True) if outcome == wanted
        ]
        if len(found) in (0, len(comparisons)):
            return EVERYWHERE if found else ""
        rows, worst = covered(comparisons), worst_outcomes(comparisons, outcomes)
        chosen = {scenario for scenario, outcome in worst.items() if outcome == wanted}
        if 0 < len(chosen) < len(rows):
            return describe_subset(rows, chosen, self._manifest.axes)
        subjects: dict[str, list[str]] = {}  # By their places
        for subject, chosen in _scenarios_by_subject(claim, comparisons, found).items():
            if len(chosen) < len(rows):
                place = f" at {describe_subset(rows, chosen, self._manifest.axes)}"
            else:
                place = " throughout" if len(rows) > 1 else ""
            subjects.setdefault(place, []).append(subject)
        return "; ".join(" and ".join(named) + place for place, named in subjects.items())


def worst_outcomes(comparisons: Sequence[Comparison], outcomes: Sequence[int]) -> dict[str, int]:
    """For each scenario."""
    worst: dict[str, int] = {}
    for comparison, outcome in zip(comparisons, outcomes, strict=True):
        scenario = comparison.scenario["scenario"]
        worst[scenario] = min(outcome, worst.get(scenario, SUPPORTED))
    return worst


def _numbers_in(rows: Sequence[Setting], column: str) -> list[float]:
    return [value for value in distinct(rows, column) if isinstance(value, int | float)]


def _values(rows: Sequence[Setting], column: str) -> set[Any]:
    return set(distinct(rows, column))


def _scenarios_by_subject(
    claim: Claim, comparisons: Sequence[Comparison], found: list[Comparison]
) -> dict[str, set[str]]:
    """Each subject is named by the parts in which the claim's comparisons differ."""
    everything = [_subject(claim, one) for one in comparisons]
    varies = [len(set(parts)) > 1 for parts in zip(*everything, strict=True)]
    scenarios: dict[str, set[str]] = {}
    for one in found:
        name = " ".join(filter(None, compress(_subject(claim, one), varies)))
        if not name or name.startswith("against"):
            name = f"the comparison {name or 'against one of its other sides'}"
        scenarios.setdefault(name, set()).add(one.scenario["scenario"])
    return scenarios


def _subject(claim: Claim, comparison: Comparison) -> tuple[str, str, str]:
    """Its estimator, measure and other side."""
    left, right = comparison.left[0], comparison.right
    if not isinstance(right, list):
        other = setting_compared(claim, comparison) or shown(right)
    elif right[0].estimator not in ("", left.estimator):
        other = right[0].estimator
    else:
        other = "" if right[0].statistic == left.statistic else right[0].statistic.name
    return left.estimator, left.statistic.name, other and f"against {other}"


def setting_compared(claim: Claim, comparison: Comparison) -> str | None:
    """The setting whose value is the comparison's other side, if there is one."""
    for other in claim.others:
        column = isinstance(other, Quantity) and names.match(other.setting, comparison.scenario)
        if column and comparison.scenario[column] == comparison.right:
            return column
    return None
