"""The law of the rows of X, for the estimators that are meant to know it."""

from typing import Protocol

from simstudy.arrays import Floats


class RowLaw(Protocol):
    """Copies of one law are equal, even in other processes, so it can be the key of a cache."""

    @property
    def is_redrawn(self) -> bool:
        """Whether each replication draws its own X."""

    def covariance(self) -> Floats:
        """Sigma, which is p by p."""

    def means(self) -> Floats: ...

    def __hash__(self) -> int: ...
