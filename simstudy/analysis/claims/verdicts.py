"""A verdict on a claim, as a reader and claims.csv get it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from simstudy.analysis.claims.inequalities import CONTRADICTED, SUPPORTED
from simstudy.core.names import counted

MEANING = (
    "A claim holds if all its comparisons support it, fails if some contradict it and none support "
    "it, and holds partly if both happen. Otherwise it is undecided, which more replications may "
    "settle."
)
EVERYWHERE = "all"
_IN_A_TALLY = {  # For one verdict, and for several
    "holds": ("holds", "hold"),
    "partly": ("holds partly", "hold partly"),
    "fails": ("fails", "fail"),
    "undecided": ("undecided", "undecided"),
}
_LONGEST_PLACES = 600


class Verdict(NamedTuple):
    claim: str
    source: str
    verdict: str  # holds, fails, partly or undecided
    comparisons: int
    supported: int
    contradicted: int
    holds_for: str  # EVERYWHERE, nothing, or some of the scenarios covered
    fails_for: str
    evidence: str
    covers: str
    undecided_for: str

    def details(self) -> list[str]:
        """What a reader needs beside the verdict."""
        if not self.comparisons:
            return [f"Not judged: {self.evidence}."]
        if self.comparisons == 1:
            return [f"Covers {self.covers}.", f"Found: {self.evidence}."]
        lines = [f"Covers {self.covers}. {self._counts()}."]
        if self.verdict == "partly":
            lines.append(f"The claim is contradicted for {_shortened(self.fails_for)}.")
            lines.append(f"It is supported for {_shortened(self.holds_for)}.")
        elif self.verdict == "fails" and self.fails_for != EVERYWHERE:
            lines.append(f"The claim is contradicted for {_shortened(self.fails_for)}.")
        elif self.verdict == "undecided" and self.undecided_for != EVERYWHERE:
            lines.append(f"It is too close to call for {_shortened(self.undecided_for)}.")
        return [*lines, f"Least favourable: {self.evidence}."]

    def _counts(self) -> str:
        counts = {
            "supported": self.supported,
            "contradicted": self.contradicted,
            "too close to call": self.comparisons - self.supported - self.contradicted,
        }
        parts = [f"{outcome} in {count:,}" for outcome, count in counts.items() if count]
        if len(parts) == 1:
            outcome = max(counts, key=lambda name: counts[name])
            return f"{outcome.capitalize()} in {every(self.comparisons, 'comparison')}"
        return f"{', '.join(parts).capitalize()} of {self.comparisons:,} comparisons"


def every(count: int, noun: str) -> str:
    return {1: f"the only {noun}", 2: f"both {noun}s"}.get(count, f"all {count:,} {noun}s")


def _shortened(places: str) -> str:
    if len(places) <= _LONGEST_PLACES:
        return places
    return f"{places[:_LONGEST_PLACES].rpartition(' ')[0]} ... (claims.csv has the rest)"


def verdict_from(outcomes: Collection[int]) -> str:
    if CONTRADICTED in outcomes:
        return "partly" if SUPPORTED in outcomes else "fails"
    return "holds" if set(outcomes) == {SUPPORTED} else "undecided"


def tally(verdicts: Sequence[Verdict], marks: Mapping[str, str] | None = None) -> str:
    """Such as "3 verdicts: 2 hold, 0 hold partly, ...". `marks` stand for verdicts in a grid."""
    counts = Counter(one.verdict for one in verdicts)
    parts = []
    for name, (singular, plural) in _IN_A_TALLY.items():
        mark = f" ({marks[name]})" if marks and name in marks else ""
        parts.append(f"{counts[name]:,} {singular if counts[name] == 1 else plural}{mark}")
    return f"{counted(len(verdicts), 'verdict')}: {', '.join(parts)}."
