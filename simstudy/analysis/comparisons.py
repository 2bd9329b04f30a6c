"""The comparisons between stored cells that a claim stands for."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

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
from simstudy.core import names
from simstudy.store.manifest import Manifest


class Inequality(NamedTuple):
    """Asks that the mean of the terms' sum be at most `limit` (or, if not `upper`, at least)."""

    terms: list[Term]
    limit: float
    upper: bool


class Comparison(NamedTuple):
    scenario: Setting
    left: list[Term]
    right: list[Term] | float
    inequalities: list[Inequality]


class Unavailable(Exception):
    """The study lacks something that the claim is about."""


class Expander:
    """Turns claims into comparisons between stored cells."""

    def __init__(self, manifest: Manifest, summary: Summary) -> None:
        self.manifest = manifest
        self.measures = list(dict.fromkeys(row.measure for row in summary.estimates))
        self._partners: dict[str, tuple[list[str], dict[tuple[Any, ...], list[Setting]]]] = {}

    def comparisons(self, claim: Claim, scenarios: list[Setting]) -> Iterator[Comparison]:
        if not scenarios:
            raise Unavailable("no scenario of this run is covered")
        for row, measure in itertools.product(scenarios, claim.measure):
            of_data = names.match(measure, self.manifest.diagnostics)
            labels = claim.estimator or ([""] if of_data else self.manifest.estimators)
            for estimator, other in itertools.product(labels, claim.others):
                subject = Quantity(measure=measure, estimator=estimator, minus=claim.minus)
                left = self._terms(subject, subject, row)
                right = self._other_side(other, subject, row)
                if right != left:
                    yield Comparison(row, left, right, _inequalities(claim, left, right))

    def _other_side(
        self, other: Quantity | float, subject: Quantity, row: Setting
    ) -> list[Term] | float:
        if not isinstance(other, Quantity):
            return other
        if other.setting is None:
            return self._terms(other, subject, row)
        if not is_numeric([row], column := _find("setting", other.setting, list(row))):
            raise Unavailable(f"the setting '{column}' is not a number")
        return float(row[column])

    def _terms(self, side: Quantity, subject: Quantity, row: Setting) -> list[Term]:
        terms = []
        for sign, part in side.terms():
            measure = _find("measure", part.measure or subject.measure, self.measures)
            estimator = ""
            if measure not in self.manifest.diagnostics:
                label = part.estimator or subject.estimator
                estimator = _find("estimator", label, self.manifest.estimators)
            terms.append(Term(sign, self._partner(row, part.at), estimator, measure))
        return terms

    def _partner(self, row: Setting, at: Setting) -> str:
        """The scenario with the settings `at` that is otherwise most like this one."""
        if not at:
            return str(row["scenario"])
        if repr(at) not in self._partners:
            found = matching(self.manifest.scenarios, at)
            columns = distinguishing(found, self.manifest.axes)
            self._partners[repr(at)] = columns, grouped(found, columns)
        columns, groups = self._partners[repr(at)]
        candidates = groups.get(tuple(map(row.get, columns))) or [g[0] for g in groups.values()]
        likeness = [sum(other.get(key) == row[key] for key in row) for other in candidates]
        if likeness.count(max(likeness, default=None)) != 1:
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
    below = [against(claim.ratio, claim.margin, upper=True)]
    return below + [against(1 / claim.ratio, -claim.margin, upper=False)] * bool(claim.close_to)


def split_claim(claim: Claim, manifest: Manifest) -> list[tuple[Claim, list[Setting]]]:
    """One claim for each value of its `by` setting, with the scenarios that it covers."""
    scenarios = matching(manifest.scenarios, claim.where)
    column = names.match(claim.by, manifest.settings)
    if not column or not scenarios:
        return [(claim, scenarios)]
    return [
        (claim.model_copy(update={"says": f"{claim.says} ({in_words(rows[0], [column])})"}), rows)
        for rows in grouped(scenarios, [column]).values()
    ]
