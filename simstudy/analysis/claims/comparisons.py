"""The comparisons between stored cells that a claim stands for."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from simstudy.analysis.claims.inequalities import Inequality
from simstudy.analysis.contrasts import Term
from simstudy.analysis.scenario_sets import (
    Setting,
    distinguishing,
    grouped,
    in_words,
    is_numeric,
    matching,
)
from simstudy.analysis.summary import Summary
from simstudy.config.claims import Claim, Quantity
from simstudy.config.statistics import Statistic, check_divisible, find_statistic
from simstudy.core import names
from simstudy.core.errors import InputError
from simstudy.store.manifest import Manifest


class Comparison(NamedTuple):
    scenario: Setting
    left: list[Term]
    right: list[Term] | float
    inequalities: list[Inequality]


class Unavailable(Exception):
    """The study lacks something that the claim is about."""


class _Partners(NamedTuple):
    """The scenarios that have the settings of one `at`."""

    columns: list[str]  # Those that tell them apart
    groups: dict[tuple[Any, ...], list[Setting]]  # By their values in these columns


class Expander:
    """Turns claims into comparisons between stored cells."""

    def __init__(self, manifest: Manifest, summary: Summary) -> None:
        self.manifest = manifest
        self.measures = summary.measures()
        self._measures_of: dict[str, set[str]] = {}  # By estimator, for those with stored rows
        for row in summary.estimates:
            self._measures_of.setdefault(row.estimator, set()).add(row.measure)
        self._partners: dict[str, _Partners] = {}  # By the text of an `at`

    def comparisons(self, claim: Claim, scenarios: list[Setting]) -> Iterator[Comparison]:
        if not scenarios:
            raise Unavailable("no scenario of this run is covered")
        over = _find("estimator", claim.over, self.manifest.estimators) if claim.over else None
        for row, measure in itertools.product(scenarios, claim.measure):
            labels = claim.estimator or self._default_subjects(measure, over)
            for estimator, other in itertools.product(labels, claim.others):
                subject = Quantity(measure=measure, estimator=estimator, minus=claim.minus)
                left = self._terms(subject, subject, row, over)
                right = self._other_side(other, subject, row, over)
                if right != left and self._are_run(left) and self._are_run(right):
                    yield Comparison(row, left, right, _inequalities(claim, left, right))

    def _are_run(self, side: list[Term] | float) -> bool:
        """A claim does not cover the cases that an estimator is left out of."""
        terms = side if isinstance(side, list) else []
        return all(
            self.manifest.runs(label, term.scenario)
            for term in terms
            for label in (term.estimator, term.over or "")
        )

    def _default_subjects(self, text: str, over: str | None) -> list[str]:
        """Every estimator but the baseline, and those whose stored rows lack the measure."""
        measure = self._statistic(text, over).measure
        if measure in self.manifest.diagnostics:
            return [""]
        lacking = {label for label, own in self._measures_of.items() if measure not in own}
        return [label for label in self.manifest.estimators if label not in {over, *lacking}]

    def _statistic(self, text: str | None, over: str | None) -> Statistic:
        statistic = find_statistic(text or "", self.measures)
        if statistic is None:
            raise Unavailable(f"this run has no measure '{text}'")
        if over:
            try:
                check_divisible(statistic.measure, self.manifest.diagnostics)
            except InputError as error:
                raise Unavailable(str(error)) from None
        return statistic

    def _other_side(
        self, other: Quantity | float, subject: Quantity, row: Setting, over: str | None
    ) -> list[Term] | float:
        if not isinstance(other, Quantity):
            return other
        if other.setting is None:
            return self._terms(other, subject, row, over)
        column = _find("setting", other.setting, list(row))
        if not is_numeric([row], column):
            raise Unavailable(f"the setting '{column}' is not a number")
        return float(row[column])

    def _terms(
        self, side: Quantity, subject: Quantity, row: Setting, over: str | None
    ) -> list[Term]:
        terms = []
        for sign, part in side.terms():
            statistic = self._statistic(part.measure or subject.measure, over)
            estimator = ""
            if statistic.measure not in self.manifest.diagnostics:
                label = part.estimator or subject.estimator
                estimator = _find("estimator", label, self.manifest.estimators)
            terms.append(Term(sign, self._partner(row, part.at), estimator, statistic, over))
        return terms

    def _partner(self, row: Setting, at: Setting) -> str:
        """The scenario with the settings `at` that is otherwise most like this one."""
        if not at:
            return str(row["scenario"])
        if repr(at) not in self._partners:
            found = matching(self.manifest.scenarios, at)
            columns = distinguishing(found, self.manifest.axes)
            self._partners[repr(at)] = _Partners(columns, grouped(found, columns))
        columns, groups = self._partners[repr(at)]
        candidates = groups.get(tuple(map(row.get, columns)))
        if candidates is None:  # None shares those settings, so the nearest must do.
            candidates = [group[0] for group in groups.values()]
        likeness = [sum(other.get(key) == row[key] for key in row) for other in candidates]
        if not likeness or likeness.count(max(likeness)) > 1:
            raise Unavailable(f"`at: {dict(at)}` does not pick one scenario")
        return str(candidates[int(np.argmax(likeness))]["scenario"])


def _find(what: str, name: str | None, known: Sequence[str]) -> str:
    if found := names.match(name, known):
        return found
    raise Unavailable(f"this run has no {what} '{name}'")


def _scaled(terms: list[Term], factor: float) -> list[Term]:
    return [term._replace(weight=term.weight * factor) for term in terms]


def _inequalities(claim: Claim, left: list[Term], right: list[Term] | float) -> list[Inequality]:
    def against(factor: float, margin: float, upper: bool) -> Inequality:
        if isinstance(right, list):
            return Inequality(left + _scaled(right, -factor), margin, upper)
        return Inequality(left, factor * right + margin, upper)

    if claim.above:
        return [against(claim.ratio, -claim.margin, upper=False)]
    inequalities = [against(claim.ratio, claim.margin, upper=True)]
    if claim.close_to:
        inequalities.append(against(1 / claim.ratio, -claim.margin, upper=False))
    return inequalities


def split_claim(claim: Claim, manifest: Manifest) -> list[tuple[Claim, list[Setting]]]:
    """One claim for each value of its `by` setting, with the scenarios that it covers."""
    scenarios = matching(manifest.scenarios, claim.where)
    column = names.match(claim.by, manifest.settings)
    if not column or not scenarios:
        return [(claim, scenarios)]
    parts = []
    for rows in grouped(scenarios, [column]).values():
        says = f"{claim.says} ({in_words(rows[0], [column])})"
        parts.append((claim.model_copy(update={"says": says}), rows))
    return parts
