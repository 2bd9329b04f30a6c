"""Numbers taken from each fit (measures) and from each data set (diagnostics)."""

from simstudy.core.component import register_kinds

register_kinds(__name__)
