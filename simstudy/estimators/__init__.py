"""Estimators: a selector, a rule for its penalty, and a refit."""

from simstudy.core.component import register_kinds

register_kinds(__name__)
