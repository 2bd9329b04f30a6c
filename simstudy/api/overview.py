"""The verdicts on the bundled papers, arranged for one screen."""

from collections.abc import Sequence
from typing import NamedTuple

from simstudy.analysis.claims.evidence import Witness
from simstudy.analysis.claims.grids import ClaimGrid, JudgedStudy, claim_grid
from simstudy.analysis.claims.main_findings import MainFinding, main_findings
from simstudy.analysis.claims.verdicts import MEANING, Verdict, tally
from simstudy.api.results import Results
from simstudy.config.papers import papers

__all__ = ["MEANING", "ClaimGrid", "MainFinding", "Overview", "Verdict", "overview", "tally"]


class Overview(NamedTuple):
    grids: list[ClaimGrid]
    findings: list[MainFinding]
    verdicts: list[Verdict]


def overview(studies: Sequence[Results]) -> Overview:
    """Judge the papers' studies, and write each one's claims.csv."""
    by_name = {study.name: study for study in studies}
    found = Overview([], [], [verdict for study in studies for verdict in study.check()])
    for paper in papers():
        judged = [
            _judged(heading, by_name[name])
            for heading, names in paper.studies.items()
            for name in names
        ]
        found.grids.append(claim_grid(paper, judged))
        found.findings.extend(main_findings(paper, judged))
    return found


def _judged(heading: str, study: Results) -> JudgedStudy:
    witness = Witness(study.folder, study.manifest, study.totals)
    return JudgedStudy(heading, study.manifest, study.judgements, witness)
