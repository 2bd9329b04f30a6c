"""What the columns of a study's results hold. Readers of results learn about measures only here."""

from collections.abc import Mapping
from typing import Any

from simstudy.core.result_names import FIGURES, POOLED, companion
from simstudy.measures.base import Diagnostic, Measure, Measurement
from simstudy.measures.standard import StandardMeasure

STANDARD_MEASURES = {
    name: kind for name, kind in Measure.kinds.items() if issubclass(kind, StandardMeasure)
}
_KEYS = ("scenario", "case", "replication", "estimator", "measure")
_OF_EVERY_FIT = ("offset", "support", "coef", "true_support", "true_coef", "error", "warning")


def is_reserved(name: str) -> bool:
    return name in (*STANDARD_MEASURES, *POOLED, *FIGURES, *_KEYS, *_OF_EVERY_FIT)


def kind_of(name: str, definitions: Mapping[str, Mapping[str, Any]]) -> type[Measurement] | None:
    """The built-in measure or diagnostic behind a column; None for one of the user's."""
    for key, family in (("measures", Measure), ("diagnostics", Diagnostic)):
        if name in definitions[key]:
            return family.kinds.get(definitions[key][name]["kind"])
    return STANDARD_MEASURES.get(name)


def companions_of(label: str, definition: Mapping[str, Any]) -> list[str]:
    """The names of a measure's further columns, from its definition in study.json."""
    kind = Measure.kinds.get(definition["kind"], Measure)
    return [companion(label, which) for which in kind.companions(definition)]
