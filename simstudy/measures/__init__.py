"""Numbers taken from each fit (measures) and from each data set (diagnostics)."""

from simstudy.measures import (
    accuracy,
    bounds,
    eigenvalues,
    inference,
    oracle_model,
    recovery,
    standard,
)

__all__ = ["accuracy", "bounds", "eigenvalues", "inference", "oracle_model", "recovery", "standard"]
