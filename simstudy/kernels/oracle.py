"""The oracle: the model that best trades approximation error against variance."""

import numpy as np

from simstudy.arrays import Floats, Ints, Sparse
from simstudy.kernels.factor import Factor, add_column, empty
from simstudy.kernels.gram import Gram
from simstudy.kernels.jit import kernel
from simstudy.kernels.refit import newest_share, regress
from simstudy.kernels.vectors import dot


@kernel
def best_prefixes(
    gram: Gram,
    factor: Factor,
    orders: Sparse,
    order_of: Ints,
    signals: Floats,
    sigmas: Floats,
    Y: Floats,
    out: Sparse,
    rss: Floats,
) -> None:
    """OLS of each response on the shortest prefix of its order that minimises RSS_f + sigma^2 k.

    Neighbouring responses with the same order share one factor, grown only as far as it pays.
    """
    tried = 0
    for row in range(len(Y)):
        order, signal, price = order_of[row], signals[row], sigmas[row] ** 2
        if row == 0 or order != order_of[row - 1]:
            empty(factor)
            tried = orders.indptr[order]
        remaining = dot(signal, signal, gram.n)
        best, best_size, rounding = remaining, 0, 1e-14 * remaining
        for size in range(1, len(factor.members) + 1):
            if price * size >= best:
                break
            while factor.size[0] < size and tried < orders.indptr[order + 1]:
                add_column(gram, factor, np.int64(orders.support[tried]))
                tried += 1
            if factor.size[0] < size:
                break
            remaining -= newest_share(gram, factor, size - 1, signal) ** 2
            if remaining + price * size < best - rounding:
                best, best_size = remaining + price * size, size
        rss[row] = regress(gram, factor, best_size, Y[row], out, row)
