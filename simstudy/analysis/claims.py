"""Verdicts on claims.

A claim stands for one comparison per scenario, measure, estimator and other side. Each is
supported, contradicted or too close to call, by intervals that all hold together with probability
1 - `level` (Bonferroni).
"""

from typing import NamedTuple

from simstudy.analysis.comparisons import Comparison, Expander, Unavailable, split_claim
from simstudy.analysis.contrasts import Term
from simstudy.analysis.inequalities import CONTRADICTED, SUPPORTED, Finding, findings_on
from simstudy.analysis.printed_tables import with_share_counted
from simstudy.analysis.scenario_sets import Setting, describe_subset
from simstudy.analysis.statistic_estimates import estimate_statistics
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
        if self.contradicted:
            counts += f", {self.contradicted} contradicted"
        lines = [f"{counts}. Least favourable: {self.evidence}."]
        for lead, places in (("Holds", self.holds_for), ("Fails", self.fails_for)):
            if places not in ("", "all"):
                lines.append(f"{lead} for {places}.")
        return lines


class _ExpandedClaim(NamedTuple):
    claim: Claim
    comparisons: list[Comparison]
    obstacle: str = ""  # Why there are no comparisons


def judge(folder: Folder, manifest: Manifest, summary: Summary) -> list[Verdict]:
    expanded = _expanded_claims(manifest, summary)
    # All the claims are tested together, so that they share the passes over the rows.
    tests = [
        (inequality, claim.level / (2 * len(comparisons)))
        for claim, comparisons, _ in expanded
        for comparison in comparisons
        for inequality in comparison.inequalities
    ]
    all_findings = iter(findings_on(folder, manifest, summary, tests))
    witness = _Witness(folder, manifest, summary)
    verdicts = []
    for claim, comparisons, obstacle in expanded:
        # `close_to` makes two inequalities, and the less favourable one counts.
        findings = [min(next(all_findings) for _ in one.inequalities) for one in comparisons]
        evidence = obstacle or witness.evidence(claim, comparisons, findings)
        verdicts.append(_verdict(manifest, claim, comparisons, findings, evidence))
    return verdicts


def _expanded_claims(manifest: Manifest, summary: Summary) -> list[_ExpandedClaim]:
    expander = Expander(manifest, summary)
    expanded = []
    for entry in manifest.claims:
        for claim, scenarios in split_claim(Claim.build(entry), manifest):
            try:
                expanded.append(_ExpandedClaim(claim, list(expander.comparisons(claim, scenarios))))
            except Unavailable as obstacle:
                expanded.append(_ExpandedClaim(claim, [], str(obstacle)))
    return expanded


def _covered(comparisons: list[Comparison]) -> list[Setting]:
    """The scenarios of these comparisons, once each."""
    by_id = {one.scenario["scenario"]: one.scenario for one in comparisons}
    return list(by_id.values())


def _verdict(
    manifest: Manifest,
    claim: Claim,
    comparisons: list[Comparison],
    findings: list[Finding],
    evidence: str,
) -> Verdict:
    outcomes = [finding.outcome for finding in findings]
    supported, contradicted = outcomes.count(SUPPORTED), outcomes.count(CONTRADICTED)
    if contradicted:
        verdict = "partly" if supported else "fails"
    else:
        verdict = "holds" if outcomes and supported == len(outcomes) else "undecided"
    worst: dict[str, int] = {}  # For each scenario
    for comparison, outcome in zip(comparisons, outcomes, strict=True):
        name = comparison.scenario["scenario"]
        worst[name] = min(outcome, worst.get(name, SUPPORTED))
    covered = _covered(comparisons)

    def scenarios_with(outcome: int) -> str:
        chosen = {scenario for scenario, found in worst.items() if found == outcome}
        if not chosen:
            return ""
        if len(chosen) == len(covered):
            return "all"
        return describe_subset(covered, chosen, manifest.axes)

    return Verdict(
        claim=claim.says,
        source=claim.source,
        verdict=verdict,
        comparisons=len(outcomes),
        supported=supported,
        contradicted=contradicted,
        holds_for=scenarios_with(SUPPORTED),
        fails_for=scenarios_with(CONTRADICTED),
        evidence=evidence,
    )


class _Witness:
    """Puts the numbers behind a verdict into words."""

    def __init__(self, folder: Folder, manifest: Manifest, summary: Summary) -> None:
        self.folder, self.manifest, self.summary = folder, manifest, summary
        self.means = {row.key: row for row in summary.estimates}
        self.unproven = summary.unproven_cells()

    def evidence(self, claim: Claim, comparisons: list[Comparison], findings: list[Finding]) -> str:
        """The two sides of the comparison that is least kind to the claim."""
        with_values = [index for index, finding in enumerate(findings) if finding.has_values]
        if not with_values:
            return "no stored replication has a value"
        worst = min(with_values, key=lambda index: findings[index])
        comparison = comparisons[worst]
        right = self._side(comparison.right)
        if claim.ratio != 1 and not claim.close_to:
            right = f"{claim.ratio:g} times {right}"
        text = f"{self._side(comparison.left)} against {right}"
        scenario = comparison.scenario["scenario"]
        if place := describe_subset(_covered(comparisons), {scenario}, self.manifest.axes):
            text += f" ({place})"
        if not findings[worst].has_interval:
            text += "; too few replications for an interval"
        if self.unproven and any(map(self._uses_unproven_fits, comparisons)):
            text += "; some subsets are not proven best"
        return text

    def _uses_unproven_fits(self, comparison: Comparison) -> bool:
        right = comparison.right if isinstance(comparison.right, list) else []
        return any(
            (term.scenario, label) in self.unproven
            for term in [*comparison.left, *right]
            for label in (term.estimator, term.over)
        )

    def _side(self, terms: list[Term] | float) -> str:
        if not isinstance(terms, list):
            return f"{terms:.3g}"
        rows = [self._estimate(term) for term in terms]
        value = sum(term.weight * row.estimate for term, row in zip(terms, rows, strict=True))
        name = f"{rows[0].estimator} {rows[0].measure}".strip() if len(rows) == 1 else "difference"
        if terms[0].over:
            name += f" over {terms[0].over}"
        fewest = min(rows, key=lambda row: row.replications)
        return with_share_counted(f"{name} {value:.3g}", fewest.replications, fewest.failed)

    def _estimate(self, term: Term) -> Estimate:
        mean = self.means[term.scenario, term.estimator, term.statistic.measure]
        if term.is_plain_mean:
            return mean
        (found,) = estimate_statistics(
            self.folder, self.manifest, self.summary, [(term.statistic, mean)], over=term.over
        )
        return found.row
