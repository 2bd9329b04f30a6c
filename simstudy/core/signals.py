"""The truth as data hand it to an oracle. No other estimator may see it."""

from typing import NamedTuple

from simstudy.arrays import Floats, Ints, Sparse


class Signals(NamedTuple):
    """Response i has f = multiples[i] * shapes[shape_of[i]], and coefficients thetas[i]."""

    shapes: Floats
    rankings: Sparse  # For each shape, the true columns from most to least important
    shape_of: Ints
    multiples: Floats
    thetas: Floats
