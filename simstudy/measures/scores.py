"""The few numbers that are found for every fit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simstudy.arrays import Floats


class Selection(NamedTuple):
    """How each fit's selected columns compare with the true ones."""

    size: Floats
    right: Floats
    wrong: Floats
    is_exact: Floats


class Scores(NamedTuple):
    """An entry for each fit. The fits may be of many data sets and estimators."""

    against_truth: Floats  # The six rows that the kernel of that name fills
    lam: Floats
    sigma_hat: Floats

    @staticmethod
    def joined(parts: "Sequence[Scores]") -> "Scores":
        return Scores(*(np.concatenate(field, axis=-1) for field in zip(*parts, strict=True)))

    @property
    def linear_risk(self) -> Floats:
        return self.against_truth[0]

    @property
    def distance(self) -> Floats:
        return self.against_truth[1]

    @property
    def selection(self) -> Selection:
        return Selection(*self.against_truth[2:])
