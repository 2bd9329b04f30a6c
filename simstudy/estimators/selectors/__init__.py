"""Selectors: first steps that choose or shrink columns at a given penalty.

In their objectives, b is on the scaled columns with `standardize`, and on the columns as given
without it.
"""
