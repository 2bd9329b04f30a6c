"""Drawing data: designs, models and noise."""

from simstudy.data import designs, matrices, models, noise

__all__ = ["designs", "matrices", "models", "noise"]
