"""Verdicts on claims.

A claim stands for one comparison per scenario, measure, estimator and other side. Each is
supported, contradicted or too close to call, by intervals that all hold together with probability
1 - `level` (Bonferroni).
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from simstudy.analysis.contrasts import Contrasts, Term, estimate_contrasts
from simstudy.analysis.selection import (
    Setting,
    describe_subset,
    distinguishing,
    grouped,
    in_words,
    is_numeric,
    matching,
)
from simstudy.analysis.summary import Summary
from simstudy.arrays import Bools, Floats
from simstudy.config.outputs import Claim, Quantity
from simstudy.core import names
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest


class Verdict(NamedTuple):
    claim: str
    source: str
    verdict: str  # holds, fails, partly or undecided
    comparisons: int
    supported: int
    contradicted: int
    holds_for: str
    fails_for: str
    evidence: str

    def details(self) -> list[str]:
        """What a reader needs beside the verdict."""
        if not self.comparisons:
            return [f"Not judged: {self.evidence}."]
        if self.comparisons == 1:
            return [f"Found: {self.evidence}."]
        counts = f"{self.supported} of {self.comparisons} comparisons supported"
        counts += f", {self.contradicted} contradicted" * bool(self.contradicted)
        lines = [f"{counts}. Least favourable: {self.evidence}."]
        for lead, places in (("Holds", self.holds_for), ("Fails", self.fails_for)):
            lines += [f"{lead} for {places}."] * (places not in ("", "all"))
        return lines


class _Inequality(NamedTuple):
    """Asks that the mean of the terms' sum be at most `limit` (or, if not `upper`, at least)."""

    terms: list[Term]
    limit: float
    upper: bool


class _Comparison(NamedTuple):
    scenario: Setting
    left: list[Term]
    right: list[Term] | float
    inequalities: list[_Inequality]


class _Unavailable(Exception):
    """The study lacks something that the claim is about."""


class _Expander:
    """Turns claims into comparisons between stored cells."""

    def __init__(self, manifest: Manifest, summary: Summary) -> None:
        self.manifest = manifest
        self.measures = list(dict.fromkeys(row.measure for row in summary.estimates))
        self._partners: dict[str, tuple[list[str], dict[tuple[Any, ...], list[Setting]]]] = {}

    def comparisons(self, claim: Claim, scenarios: list[Setting]) -> Iterator[_Comparison]:
        if not scenarios:
            raise _Unavailable("no scenario of this run is covered")
        for row, measure in itertools.product(scenarios, claim.measure):
            of_data = names.match(measure, self.manifest.diagnostics)
            labels = claim.estimator or ([""] if of_data else self.manifest.estimators)
            for estimator, other in itertools.product(labels, claim.others):
                subject = Quantity(measure=measure, estimator=estimator, minus=claim.minus)
                left = self._terms(subject, subject, row)
                right = self._other_side(other, subject, row)
                if right != left:
                    yield _Comparison(row, left, right, _inequalities(claim, left, right))

    def _other_side(
        self, other: Quantity | float, subject: Quantity, row: Setting
    ) -> list[Term] | float:
        if not isinstance(other, Quantity):
            return other
        if other.setting is None:
            return self._terms(other, subject, row)
        if not is_numeric([row], column := _find("setting", other.setting, list(row))):
            raise _Unavailable(f"the setting '{column}' is not a number")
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
            raise _Unavailable(f"`at: {dict(at)}` does not pick one scenario")
        return str(candidates[int(np.argmax(likeness))]["scenario"])


def _find(what: str, name: str | None, known: Sequence[str]) -> str:
    if found := names.match(name, known):
        return found
    raise _Unavailable(f"this run has no {what} '{name}'")


def _scaled(terms: list[Term], factor: float) -> list[Term]:
    return [term._replace(weight=term.weight * factor) for term in terms]


def _inequalities(claim: Claim, left: list[Term], right: list[Term] | float) -> list[_Inequality]:
    def against(factor: float, margin: float, upper: bool) -> _Inequality:
        if isinstance(right, list):
            return _Inequality(left + _scaled(right, -factor), margin, upper)
        return _Inequality(left, factor * right + margin, upper)

    if claim.above:
        return [against(claim.ratio, -claim.margin, upper=False)]
    below = [against(claim.ratio, claim.margin, upper=True)]
    return below + [against(1 / claim.ratio, -claim.margin, upper=False)] * bool(claim.close_to)


def intervals(contrasts: Contrasts, single: Bools, tail: Floats) -> tuple[Floats, Floats]:
    """Student's interval, but for events, which may be too rare to show any spread.

    One event's probability gets Clopper and Pearson's exact interval. A difference of several gets
    Agresti's adjustment: z^2 more replications, half on each side.
    """
    from scipy.special import betaincinv, ndtri, stdtrit

    mean, count = contrasts.mean, np.where(contrasts.size > 0, contrasts.size, np.nan)
    reach = -stdtrit(count - 1, tail) * contrasts.mcse
    hits, z = np.round(mean * count), -ndtri(tail)
    low = np.where(hits > 0, betaincinv(hits, count - hits + 1, tail), 0 * count)
    high = np.where(hits < count, betaincinv(hits + 1, count - hits, 1 - tail), count / count)
    squares = count * ((count - 1) * contrasts.mcse**2 + mean**2)
    centre = mean * count / (count + z**2)
    spread = z * np.sqrt(((squares + z**2) / (count + z**2) - centre**2) / (count + z**2))
    kinds = [contrasts.events & single, contrasts.events & (contrasts.terms > 1)]
    return np.select(kinds, [low, centre - spread], mean - reach), np.select(
        kinds, [high, centre + spread], mean + reach
    )


def _split(claim: Claim, manifest: Manifest) -> list[tuple[Claim, list[Setting]]]:
    """One claim for each value of its `by` setting, with the scenarios that it covers."""
    scenarios, column = (
        matching(manifest.scenarios, claim.where),
        names.match(claim.by, manifest.settings),
    )
    if not column or not scenarios:
        return [(claim, scenarios)]
    return [
        (claim.model_copy(update={"says": f"{claim.says} ({in_words(rows[0], [column])})"}), rows)
        for rows in grouped(scenarios, [column]).values()
    ]


def judge(folder: Folder, manifest: Manifest, summary: Summary) -> list[Verdict]:
    parts = [part for entry in manifest.claims for part in _split(Claim.build(entry), manifest)]
    claims = [claim for claim, _ in parts]
    expander, reasons = _Expander(manifest, summary), {}
    expanded: list[list[_Comparison]] = []
    for index, (claim, scenarios) in enumerate(parts):
        try:
            expanded.append(list(expander.comparisons(claim, scenarios)))
        except _Unavailable as reason:
            expanded.append([])
            reasons[index] = str(reason)
    tests = [
        (inequality, claim.level / (2 * len(comparisons)))
        for claim, comparisons in zip(claims, expanded, strict=True)
        for comparison in comparisons
        for inequality in comparison.inequalities
    ]
    outcomes = iter(_test(folder, manifest, tests))
    means = {row[:3]: row.estimate for row in summary.estimates}
    verdicts = []
    for index, (claim, comparisons) in enumerate(zip(claims, expanded, strict=True)):
        results = [min(next(outcomes) for _ in one.inequalities) for one in comparisons]
        evidence = reasons.get(index) or _evidence(manifest, claim, comparisons, results, means)
        verdicts.append(_verdict(manifest, claim, comparisons, results, evidence))
    return verdicts


class _Result(NamedTuple):
    outcome: int  # 1 supported, 0 too close to call, -1 contradicted
    strength: float  # How far the estimate is on the claim's side, relative to the spread
    stored: bool


def _test(
    folder: Folder, manifest: Manifest, tests: list[tuple[_Inequality, float]]
) -> list[_Result]:
    if not tests:
        return []
    contrasts = estimate_contrasts(folder, manifest, [test.terms for test, _ in tests])
    # A limit of 0 or 1, give or take rounding, is not about a probability.
    single = np.array([len(test.terms) == 1 and 1e-4 < test.limit < 1 - 1e-8 for test, _ in tests])
    lows, highs = intervals(contrasts, single, np.array([tail for _, tail in tests]))
    results = []
    for (test, _), low, high, mean in zip(tests, lows, highs, contrasts.mean, strict=True):
        side = 1 if test.upper else -1
        outcome = side * (int(high < test.limit) - int(low > test.limit))
        strength = side * (test.limit - mean) / ((high - low) or 1e-300)
        results.append(_Result(outcome, float(np.nan_to_num(strength)), not np.isnan(mean)))
    return results


def _covered(comparisons: list[_Comparison]) -> list[Setting]:
    return list({one.scenario["scenario"]: one.scenario for one in comparisons}.values())


def _verdict(
    manifest: Manifest,
    claim: Claim,
    comparisons: list[_Comparison],
    results: list[_Result],
    evidence: str,
) -> Verdict:
    outcomes = [result.outcome for result in results]
    supported, contradicted = outcomes.count(1), outcomes.count(-1)
    if contradicted:
        verdict = "partly" if supported else "fails"
    else:
        verdict = "holds" if outcomes and supported == len(outcomes) else "undecided"
    worst: dict[str, int] = {}
    for comparison, outcome in zip(comparisons, outcomes, strict=True):
        name = comparison.scenario["scenario"]
        worst[name] = min(outcome, worst.get(name, 1))
    covered = _covered(comparisons)

    def described(outcome: int) -> str:
        chosen = {scenario for scenario, found in worst.items() if found == outcome}
        if chosen and len(chosen) == len(covered):
            return "all"
        return describe_subset(covered, chosen, manifest.axes) if chosen else ""

    counts = len(outcomes), supported, contradicted
    return Verdict(
        claim.says, claim.source, verdict, *counts, described(1), described(-1), evidence
    )


def _evidence(
    manifest: Manifest,
    claim: Claim,
    comparisons: list[_Comparison],
    results: list[_Result],
    means: dict[tuple[str, str, str], float],
) -> str:
    """The two sides of the comparison that is least kind to the claim."""
    stored = [index for index, result in enumerate(results) if result.stored]
    if not stored:
        return "no stored replication has a value"
    comparison = comparisons[min(stored, key=results.__getitem__)]

    def side(terms: list[Term] | float) -> str:
        if not isinstance(terms, list):
            return f"{terms:.3g}"
        value = sum(term.weight * means[term[1:]] for term in terms)
        name = f"{terms[0].estimator} {terms[0].measure}".strip()
        return f"{name if len(terms) == 1 else 'difference'} {value:.3g}"

    place = describe_subset(_covered(comparisons), {comparison.scenario["scenario"]}, manifest.axes)
    times = f"{claim.ratio:g} times " * (claim.ratio != 1 and not claim.close_to)
    sides = f"{side(comparison.left)} against {times}{side(comparison.right)}"
    return f"{sides} ({place})" if place else sides
