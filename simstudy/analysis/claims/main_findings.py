"""A sentence for each claim that has a `headline`, over all the studies that make it."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from simstudy.analysis.claims.grids import JudgedStudy, abbreviated
from simstudy.analysis.claims.inequalities import CONTRADICTED, SUPPORTED, TOO_CLOSE
from simstudy.analysis.claims.judging import Judgement
from simstudy.analysis.claims.scopes import Scopes, worst_outcomes
from simstudy.analysis.claims.verdicts import every, verdict_from
from simstudy.config.papers import Paper

_Parts = list[tuple[JudgedStudy, Judgement]]
_OUTCOMES = {SUPPORTED: "supported", CONTRADICTED: "contradicted", TOO_CLOSE: "undecided"}


class MainFinding(NamedTuple):
    verdict: str
    headline: str
    grounds: str


def main_findings(paper: Paper, studies: Sequence[JudgedStudy]) -> list[MainFinding]:
    claims: dict[str, _Parts] = {}
    for study in studies:
        for judgement in study.judgements:
            if judgement.claim.headline and judgement.comparisons:
                claims.setdefault(judgement.claim.headline, []).append((study, judgement))
    findings = []
    for headline, parts in claims.items():
        verdict = verdict_from([outcome for _, one in parts for outcome in one.outcomes])
        grounds = f"{_counts(parts)} ({_scope(paper, parts)})"
        if sizes := _sizes(parts):
            grounds += f"; {abbreviated(sizes, paper)}"
        findings.append(MainFinding(verdict, headline, grounds))
    return findings


def _counts(parts: _Parts) -> str:
    counts: Counter[int] = Counter()
    for _, one in parts:
        counts.update(worst_outcomes(one.comparisons, one.outcomes).values())
    if len(counts) == 1:
        return f"{_OUTCOMES[min(counts)]} in {every(counts.total(), 'scenario')}"
    shown = [outcome for outcome in (SUPPORTED, CONTRADICTED) if counts[outcome]]
    text = " and ".join(f"{_OUTCOMES[outcome]} in {counts[outcome]:,}" for outcome in shown)
    return f"{text} of {counts.total():,} scenarios"


def _scope(paper: Paper, parts: _Parts) -> str:
    scopes = (
        Scopes(study.manifest).in_brief(one.claim, one.comparisons, omit=paper.across)
        for study, one in parts
    )
    return abbreviated("; ".join(dict.fromkeys(scopes)), paper)


def _sizes(parts: _Parts) -> str:
    """The range of the subject, or of its ratio to the other estimator. Other claims get none."""
    values, templates = [], set()
    for study, judgement in parts:
        for comparison in judgement.comparisons:
            left, right = comparison.left, comparison.right
            if len(left) > 1 or left[0].over:
                return ""
            value, subject = study.witness.value(left), study.witness.statistic_in_words(left[0])
            if not isinstance(right, list):
                values.append(value)
                templates.add((subject, ""))
            elif right != [left[0]._replace(estimator=right[0].estimator)]:
                return ""
            elif (other := study.witness.value(right)) > 0:
                values.append(value / other)
                templates.add((subject, f" times {right[0].estimator}'s"))
    values = list(filter(math.isfinite, values))
    if len(templates) != 1 or not values:
        return ""
    ((subject, unit),) = templates
    ends = dict.fromkeys(f"{end:.3g}" for end in (min(values), max(values)))
    return f"{subject} is {' to '.join(ends)}{unit}"
