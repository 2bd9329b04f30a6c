"""Numbers taken from each fit (measures) and from each data set (diagnostics)."""

from simstudy.measures import accuracy, bounds, eigenvalues, inference, recovery, standard, targets

__all__ = ["accuracy", "bounds", "eigenvalues", "inference", "recovery", "standard", "targets"]
