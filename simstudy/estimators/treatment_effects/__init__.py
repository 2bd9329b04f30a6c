"""Estimators of one coefficient among many controls."""
