"""Drivers of the compiled solvers: which route a lasso or a path takes."""
