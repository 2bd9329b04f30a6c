"""Judging a study's claims, and putting the verdicts into words."""
