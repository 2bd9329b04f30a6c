"""Estimators: a selector, a rule for its penalty, and a refit."""

from simstudy.estimators import (
    concave,
    dantzig,
    double_selection,
    lasso,
    oracle,
    penalties,
    stepwise,
    tuning,
    variants,
)

__all__ = [
    "concave",
    "dantzig",
    "double_selection",
    "lasso",
    "oracle",
    "penalties",
    "stepwise",
    "tuning",
    "variants",
]
