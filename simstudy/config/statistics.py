"""Statistics of a measure, as people write them: `risk`, `median(risk)`, `quantile(risk, 0.9)`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from simstudy.core import names
from simstudy.core.errors import InputError
from simstudy.core.result_names import POOLED

STATISTICS = ("mean", "median", "quantile", "sd", "rms")
_CALL = re.compile(r"\s*(?P<function>\w+)\s*\((?P<arguments>.*)\)\s*")


class Statistic(NamedTuple):
    """One number made from a measure's values in all the replications."""

    measure: str
    kind: str = "mean"  # One of STATISTICS
    level: float = 0.5  # Of a quantile

    @property
    def name(self) -> str:
        """Its proper spelling, which tables show."""
        if self.kind == "mean":
            return self.measure
        if self.kind == "quantile":
            return f"quantile({self.measure}, {self.level})"
        return f"{self.kind}({self.measure})"

    @property
    def is_quantile(self) -> bool:
        return self.kind in ("median", "quantile")


def read_statistic(text: str, measures: Sequence[str], others_exist: bool = False) -> Statistic:
    """The statistic that `text` names, of one of the `measures`.

    With `others_exist` any other name passes as a measure too, since the numbers that a user's
    estimator returns are not known until it has run.
    """
    if label := names.match(text, measures):  # A label may itself have brackets.
        return Statistic(label)
    if text.count("(") != text.count(")") and not others_exist:
        raise InputError(f"'{text}' has a bracket without its partner")
    call = _CALL.fullmatch(text)
    if call is None:
        return Statistic(_measure_named(text, measures, others_exist))
    first, *rest = split_at_commas(call["arguments"])
    kind = names.match(call["function"], STATISTICS)
    is_known_measure = names.match(first, measures) is not None
    if kind is None and is_known_measure:
        choices = names.listing(STATISTICS)
        raise InputError(f"unknown statistic '{call['function']}'; choose from {choices}")
    # An option with several values makes labels such as coverage(level=0.9).
    has_options = not is_known_measure and re.match(r"\w+=", first)
    if kind is None or has_options:
        return Statistic(_measure_named(text, measures, others_exist))
    if not first:
        raise InputError(f"'{text}' names no measure; write it as in median(risk)")
    inner = read_statistic(first, measures, others_exist)
    if inner.kind != "mean":
        raise InputError(f"'{text}' is a statistic of a statistic; use just one")
    refuse_pooled(inner.measure, f"has no {kind}")
    if kind == "quantile":
        return Statistic(inner.measure, kind, _quantile_level(text, rest))
    if rest:
        raise InputError(f"'{text}': {kind} takes one measure and nothing else")
    return Statistic(inner.measure, kind)


def find_statistic(text: str, measures: Sequence[str]) -> Statistic | None:
    """None if this run lacks the measure, as it may after --set."""
    try:
        return read_statistic(text, measures)
    except InputError:
        return None


def refuse_pooled(measure: str, consequence: str) -> None:
    """Raise if the measure has no value in a single replication."""
    if names.match(measure, POOLED):
        raise InputError(
            f"{measure} is one number for all the replications together, so it {consequence}"
        )


def check_divisible(measure: str, diagnostics: Sequence[str]) -> None:
    """Raise unless each estimator has its own value of the measure in each replication."""
    refuse_pooled(measure, "cannot be divided replication by replication")
    if names.match(measure, diagnostics):
        raise InputError(f"{measure} is a diagnostic, so no estimator has a value to divide it by")


def split_at_commas(text: str) -> list[str]:
    """The parts between the commas that stand outside all brackets."""
    parts = [""]
    depth = 0
    for character in text:
        if character == "(":
            depth += 1
        elif character == ")":
            depth -= 1
        if character == "," and depth <= 0:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts]


def _measure_named(text: str, measures: Sequence[str], others_exist: bool) -> str:
    if others_exist:
        return text.strip()
    raise InputError(names.unknown("measure", text, measures))


def _quantile_level(text: str, arguments: list[str]) -> float:
    problem = InputError(f"'{text}' needs one level between 0 and 1, as in quantile(risk, 0.9)")
    if len(arguments) != 1:
        raise problem
    try:
        level = float(arguments[0])
    except ValueError:
        raise problem from None
    if not 0 < level < 1:
        raise problem
    return level
