"""Selectors: first steps that choose columns at a given penalty."""
