"""The oracle: the model that best trades approximation error against variance."""

from typing import NamedTuple

import numpy as np

from simstudy.arrays import Floats, Ints, Sparse
from simstudy.kernels.bundles import bundle
from simstudy.kernels.factor import Factor, add_column, empty
from simstudy.kernels.gram import Gram
from simstudy.kernels.jit import kernel
from simstudy.kernels.refit import newest_share, regress
from simstudy.kernels.vectors import dot


@bundle
class Prefixes(NamedTuple):
    """Response i has f = multiples[i] * shapes[shape_of[i]]."""

    shapes: Floats
    orders: Sparse  # For each shape, the columns to try
    shape_of: Ints
    multiples: Floats
    sigmas: Floats


@kernel
def best_prefixes(
    gram: Gram,
    factor: Factor,
    signals: Prefixes,
    Y: Floats,
    scores: Floats,
    out: Sparse,
    rss: Floats,
    left: Floats,
) -> None:
    """OLS of each response on the shortest prefix of its order that minimises RSS_f + sigma^2 k.

    Neighbouring responses of the same shape share one factor, grown only as far as it pays.
    `left` is work space, for the RSS of the shape on each prefix.
    """
    orders, tried = signals.orders, 0
    for row in range(len(Y)):
        index = signals.shape_of[row]
        shape = signals.shapes[index]
        square, price = signals.multiples[row] ** 2, signals.sigmas[row] ** 2
        if row == 0 or index != signals.shape_of[row - 1]:
            empty(factor)
            tried, left[0] = orders.indptr[index], dot(shape, shape, gram.n)
        best, best_size = square * left[0], 0
        for size in range(1, len(factor.members) + 1):
            if price * size >= best:
                break
            while factor.size[0] < size and tried < orders.indptr[index + 1]:
                column, tried = np.int64(orders.support[tried]), tried + 1
                if add_column(gram, factor, column):
                    score = dot(gram.columns[column], shape, gram.n)
                    left[size] = left[size - 1] - newest_share(factor, size - 1, score) ** 2
            if factor.size[0] < size:
                break
            if square * left[size] + price * size < best - 1e-14 * square * left[0]:
                best, best_size = square * left[size] + price * size, size
        rss[row] = regress(gram, factor, best_size, Y[row], scores[row], out, row)
