"""The values that a figure marks: those that it asks for, and those that a measure should have."""

from collections.abc import Sequence

from simstudy.config.figures import FigureSpec
from simstudy.config.statistics import Statistic
from simstudy.figures.source import Source

_SIGNED_ERRORS = ("target_error", "studentised")


def references_of(
    source: Source, figure: FigureSpec, statistics: Sequence[Statistic]
) -> tuple[float, ...]:
    """Unless the figure says otherwise, a ratio is marked at 1 and a signed error at 0."""
    if "reference" in figure.model_fields_set or not statistics:
        return figure.reference
    if figure.over:
        return () if any(statistic.kind == "sd" for statistic in statistics) else (1.0,)
    ideals = {_ideal(source, figure, statistic) for statistic in statistics}
    return tuple(sorted(value for value in ideals if value is not None))


def _ideal(source: Source, figure: FigureSpec, statistic: Statistic) -> float | None:
    kind = source.kind_name(statistic.measure)
    if kind == "studentised" and statistic.kind in ("sd", "rms"):
        return 1.0
    is_centre = statistic.kind in ("mean", "median") and figure.kind != "histogram"
    return 0.0 if kind in _SIGNED_ERRORS and is_centre and figure.scale != "log" else None


def nominal_level(
    source: Source, figure: FigureSpec, statistic: Statistic, scenario: str, estimator: str
) -> float | None:
    """What the estimator promises of the measure's mean. `reference: []` leaves it unmarked."""
    is_declined = "reference" in figure.model_fields_set and not figure.reference
    if is_declined or figure.over or statistic.kind != "mean" or not estimator:
        return None
    return source.summary.nominal_level(source.manifest, statistic.measure, estimator, scenario)
