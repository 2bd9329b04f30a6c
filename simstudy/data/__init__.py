"""Drawing data: designs, models and noise."""

from simstudy.data import designs, file_designs, models, noise

__all__ = ["designs", "file_designs", "models", "noise"]
