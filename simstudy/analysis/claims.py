"""Verdicts on claims.

A claim stands for one comparison per scenario, measure, estimator and other side. Each is
supported, contradicted or too close to call, by intervals that all hold together with probability
1 - `level` (Bonferroni).
"""

from typing import NamedTuple

import numpy as np

from simstudy.analysis.comparisons import Comparison, Expander, Inequality, Unavailable, split_claim
from simstudy.analysis.contrasts import Term, estimate_contrasts
from simstudy.analysis.intervals import intervals
from simstudy.analysis.printed_tables import share_counted
from simstudy.analysis.scenario_sets import (
    Setting,
    describe_subset,
)
from simstudy.analysis.summary import Estimate, Summary
from simstudy.config.claims import Claim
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


def judge(folder: Folder, manifest: Manifest, summary: Summary) -> list[Verdict]:
    parts = [
        part for entry in manifest.claims for part in split_claim(Claim.build(entry), manifest)
    ]
    claims = [claim for claim, _ in parts]
    expander, reasons = Expander(manifest, summary), {}
    expanded: list[list[Comparison]] = []
    for index, (claim, scenarios) in enumerate(parts):
        try:
            expanded.append(list(expander.comparisons(claim, scenarios)))
        except Unavailable as reason:
            expanded.append([])
            reasons[index] = str(reason)
    tests = [
        (inequality, claim.level / (2 * len(comparisons)))
        for claim, comparisons in zip(claims, expanded, strict=True)
        for comparison in comparisons
        for inequality in comparison.inequalities
    ]
    outcomes = iter(_test(folder, manifest, summary, tests))
    estimates = {row[:3]: row for row in summary.estimates}
    verdicts = []
    for index, (claim, comparisons) in enumerate(zip(claims, expanded, strict=True)):
        results = [min(next(outcomes) for _ in one.inequalities) for one in comparisons]
        evidence = reasons.get(index) or _evidence(manifest, claim, comparisons, results, estimates)
        verdicts.append(_verdict(manifest, claim, comparisons, results, evidence))
    return verdicts


class _Result(NamedTuple):
    outcome: int  # 1 supported, 0 too close to call, -1 contradicted
    strength: float  # How far the estimate is on the claim's side, relative to the spread
    stored: bool


def _test(
    folder: Folder, manifest: Manifest, summary: Summary, tests: list[tuple[Inequality, float]]
) -> list[_Result]:
    if not tests:
        return []
    contrasts = estimate_contrasts(folder, manifest, summary, [test.terms for test, _ in tests])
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


def _covered(comparisons: list[Comparison]) -> list[Setting]:
    return list({one.scenario["scenario"]: one.scenario for one in comparisons}.values())


def _verdict(
    manifest: Manifest,
    claim: Claim,
    comparisons: list[Comparison],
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
    comparisons: list[Comparison],
    results: list[_Result],
    estimates: dict[tuple[str, str, str], Estimate],
) -> str:
    """The two sides of the comparison that is least kind to the claim."""
    stored = [index for index, result in enumerate(results) if result.stored]
    if not stored:
        return "no stored replication has a value"
    comparison = comparisons[min(stored, key=results.__getitem__)]

    def side(terms: list[Term] | float) -> str:
        if not isinstance(terms, list):
            return f"{terms:.3g}"
        value = sum(term.weight * estimates[term[1:]].estimate for term in terms)
        name = f"{terms[0].estimator} {terms[0].measure}".strip()
        text = f"{name if len(terms) == 1 else 'difference'} {value:.3g}"
        fewest = min((estimates[term[1:]] for term in terms), key=lambda row: row.replications)
        return f"{text} {share_counted(fewest.replications, fewest.failed)}".rstrip()

    place = describe_subset(_covered(comparisons), {comparison.scenario["scenario"]}, manifest.axes)
    times = f"{claim.ratio:g} times " * (claim.ratio != 1 and not claim.close_to)
    sides = f"{side(comparison.left)} against {times}{side(comparison.right)}"
    return f"{sides} ({place})" if place else sides
