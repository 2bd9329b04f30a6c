"""Judging claims.

A claim stands for one comparison per scenario, measure, estimator and other side. Each is
supported, contradicted or too close to call, by intervals that all hold together with probability
1 - `level` (Bonferroni).
"""

from typing import NamedTuple

from simstudy.analysis.claims.comparisons import Comparison, Expander, Unavailable, split_claim
from simstudy.analysis.claims.evidence import Witness
from simstudy.analysis.claims.inequalities import CONTRADICTED, SUPPORTED, TOO_CLOSE, findings_on
from simstudy.analysis.claims.scopes import Scopes
from simstudy.analysis.claims.verdicts import Verdict, verdict_from
from simstudy.analysis.summary import Summary
from simstudy.config.claims import Claim
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest


class Judgement(NamedTuple):
    """A verdict, with all that it rests on."""

    claim: Claim  # As the config has it, before `by` split it
    comparisons: list[Comparison]
    outcomes: list[int]
    verdict: Verdict


class _ExpandedClaim(NamedTuple):
    claim: Claim
    says: str  # With the value of `by`
    comparisons: list[Comparison]
    obstacle: str = ""  # Why there are no comparisons


def judge(folder: Folder, manifest: Manifest, summary: Summary) -> list[Judgement]:
    expanded = _expanded_claims(manifest, summary)
    if not expanded:
        return []
    # All the claims are tested together, so that they share the passes over the rows.
    tests = [
        (inequality, claim.level / (2 * len(comparisons)))
        for claim, _, comparisons, _ in expanded
        for comparison in comparisons
        for inequality in comparison.inequalities
    ]
    all_findings = iter(findings_on(folder, manifest, summary, tests))
    witness, scopes = Witness(folder, manifest, summary), Scopes(manifest)
    judgements = []
    for claim, says, comparisons, obstacle in expanded:
        # `close_to` makes two inequalities, and the less favourable one counts.
        findings = [min(next(all_findings) for _ in one.inequalities) for one in comparisons]
        outcomes = [finding.outcome for finding in findings]
        verdict = Verdict(
            claim=says,
            source=claim.source,
            verdict=verdict_from(outcomes),
            comparisons=len(outcomes),
            supported=outcomes.count(SUPPORTED),
            contradicted=outcomes.count(CONTRADICTED),
            holds_for=scopes.places(claim, comparisons, outcomes, SUPPORTED),
            fails_for=scopes.places(claim, comparisons, outcomes, CONTRADICTED),
            evidence=obstacle or witness.evidence(claim, comparisons, findings),
            covers=scopes.in_full(claim, comparisons),
            undecided_for=scopes.places(claim, comparisons, outcomes, TOO_CLOSE),
        )
        judgements.append(Judgement(claim, comparisons, outcomes, verdict))
    return judgements


def _expanded_claims(manifest: Manifest, summary: Summary) -> list[_ExpandedClaim]:
    expander = Expander(manifest, summary)
    expanded = []
    for claim in map(Claim.build, manifest.claims):
        for part, scenarios in split_claim(claim, manifest):
            try:
                comparisons = list(expander.comparisons(part, scenarios))
                expanded.append(_ExpandedClaim(claim, part.says, comparisons))
            except Unavailable as obstacle:
                expanded.append(_ExpandedClaim(claim, part.says, [], str(obstacle)))
    return expanded
