"""Putting the numbers behind a verdict into words."""

from collections.abc import Sequence

from simstudy.analysis.claims.comparisons import Comparison
from simstudy.analysis.claims.inequalities import Finding
from simstudy.analysis.claims.scopes import covered, setting_compared, terms_of
from simstudy.analysis.contrasts import Term
from simstudy.analysis.printed_tables import with_share_counted
from simstudy.analysis.scenario_sets import Setting, distinguishing, in_words
from simstudy.analysis.statistic_estimates import estimate_statistics
from simstudy.analysis.summary import Estimate, Summary
from simstudy.config.claims import Claim
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest

_USUAL_DIGITS, _MOST_DIGITS = 3, 6


class Witness:
    """Looks up and describes the two sides of comparisons."""

    def __init__(self, folder: Folder, manifest: Manifest, summary: Summary) -> None:
        self._folder, self._manifest, self._summary = folder, manifest, summary
        self._estimates = {row.key: row for row in summary.estimates}
        self._computed: dict[Term, Estimate] = {}
        self._scenarios = dict(zip(manifest.ids, manifest.scenarios, strict=True))
        self._unproven = summary.unproven_cells()

    def evidence(
        self, claim: Claim, comparisons: Sequence[Comparison], findings: Sequence[Finding]
    ) -> str:
        """The comparison that is least kind to the claim: what was found, and what was needed."""
        with_values = [index for index, finding in enumerate(findings) if finding.has_values]
        if not with_values:
            return "no stored replication has a value"
        worst = min(with_values, key=lambda index: findings[index])
        text = self._sentence(claim, comparisons[worst], covered(comparisons))
        if not findings[worst].has_interval:
            text += "; too few replications for an interval"
        if self._unproven and any(map(self._uses_unproven_fits, comparisons)):
            text += "; some subsets are not proven best"
        return text

    def value(self, side: list[Term] | float) -> float:
        if not isinstance(side, list):
            return side
        return sum(term.weight * self._estimate(term).estimate for term in side)

    def statistic_in_words(self, term: Term) -> str:
        """The mean of an event is a probability, and the mean of a count is no count."""
        name = term.statistic.name
        value_type = self._summary.value_types.get(name) if term.is_plain_mean else None
        return {"event": f"P({name})", "count": f"mean {name}"}.get(value_type or "", name)

    def _sentence(self, claim: Claim, comparison: Comparison, rows: list[Setting]) -> str:
        left, right, axes = comparison.left, comparison.right, self._manifest.axes
        compared = dict.fromkeys(term.scenario for term in terms_of(comparison))
        # The settings that differ between the terms go with each term, and the others in front.
        own = distinguishing([self._scenarios[name] for name in compared], axes)
        shared = [column for column in distinguishing(rows, axes) if column not in own]
        digits = _digits_to_tell_apart(self.value(left), self.value(right))
        if isinstance(right, list):
            other = f"{self._name(right, own)}, which is {self._figures(right, digits)}"
        elif setting := setting_compared(claim, comparison):
            other = f"the setting {setting}, which is {right:.{digits}g}"
        else:
            other = f"{right:.{_MOST_DIGITS}g}"
        found = f"{self._name(left, own)} is {self._figures(left, digits)}"
        if place := in_words(comparison.scenario, shared):
            found = f"for {place}, {found}"
        return f"{found}; the claim needs it {_requirement(claim, other)}"

    def _name(self, terms: list[Term], columns: list[str]) -> str:
        """Such as "lasso's risk at C = 2 minus lasso's risk at C = 1"."""
        parts = []
        for term in terms:
            name = self.statistic_in_words(term)
            if term.estimator:
                name = f"{term.estimator}'s {name}"
            if term.over:
                name += f" relative to {term.over}"
            if place := in_words(self._scenarios[term.scenario], columns):
                name += f" at {place}"
            parts.append(name)
        return _joined(terms, parts, "plus", "minus")

    def _figures(self, terms: list[Term], digits: int) -> str:
        rows = [self._estimate(term) for term in terms]
        parts = [
            with_share_counted(f"{row.estimate:.{digits}g}", row.replications, row.failed)
            for row in rows
        ]
        text = _joined(terms, parts, "+", "-")
        return text if len(terms) == 1 else f"{text} = {self.value(terms):.{digits}g}"

    def _uses_unproven_fits(self, comparison: Comparison) -> bool:
        return any(
            (term.scenario, label) in self._unproven
            for term in terms_of(comparison)
            for label in (term.estimator, term.over)
        )

    def _estimate(self, term: Term) -> Estimate:
        mean = self._estimates[term.scenario, term.estimator, term.statistic.measure]
        if term.is_plain_mean:
            return mean
        if term not in self._computed:
            wanted = [(term.statistic, mean)]
            (found,) = estimate_statistics(
                self._folder, self._manifest, self._summary, wanted, over=term.over
            )
            self._computed[term] = found.row
        return self._computed[term]


def _joined(terms: list[Term], parts: list[str], plus: str, minus: str) -> str:
    text = parts[0]
    for term, part in zip(terms[1:], parts[1:], strict=True):
        text += f" {plus if term.weight > 0 else minus} {part}"
    return text


def _digits_to_tell_apart(first: float, second: float) -> int:
    for digits in range(_USUAL_DIGITS, _MOST_DIGITS + 1):
        if f"{first:.{digits}g}" != f"{second:.{digits}g}":
            return digits
    return _USUAL_DIGITS


def _requirement(claim: Claim, other: str) -> str:
    """Such as "below 2 times 0.5, with a margin of 0.01"."""
    if claim.close_to and claim.ratio == 1:
        return f"within {claim.margin:g} of {other}"
    if claim.close_to:
        text = f"within a factor of {claim.ratio:g} of {other}"
    else:
        factor = "" if claim.ratio == 1 else f"{claim.ratio:g} times "
        text = f"{'above' if claim.above else 'below'} {factor}{other}"
    return f"{text}, allowing a margin of {claim.margin:g}" if claim.margin else text
