"""Scoring refits by the extended BIC, for the first estimate of the noise level."""

import math

import numpy as np

from simstudy.arrays import Floats, Ints
from simstudy.kernels.factor import Factor, add_column, empty
from simstudy.kernels.gram import Gram
from simstudy.kernels.jit import kernel
from simstudy.kernels.refit import Selections, importance, newest_share
from simstudy.kernels.vectors import clear, dot, first_largest


@kernel
def review_path(
    lams: Floats, sizes: Ints, refit_rss: Floats, prices: Floats, n: int, freedom: int, exact: float
) -> tuple[int, float, float]:
    """The knot whose refit has the least n log RSS + price, that least, and the lasso's late GCV.

    RSS counts as a share of the first knot's, and as `exact` at least. The late GCV is the
    geometric mean over the last quarter of the knots, since at any one knot it is noisy.
    """
    best, least, rss = 0, math.inf, refit_rss[0]
    first_late, late_logs = 3 * len(lams) // 4, 0.0
    if rss == 0:
        return 0, 0.0, 0.0
    for knot in range(len(lams)):
        criterion = n * math.log(max(refit_rss[knot] / refit_rss[0], exact)) + prices[sizes[knot]]
        if criterion < least:
            best, least = knot, criterion
        if knot > 0:  # Between knots, the lasso's RSS exceeds its refit's by a multiple of lam^2.
            rss = refit_rss[knot] + (rss - refit_rss[knot]) * (lams[knot] / lams[knot - 1]) ** 2
        if knot >= first_late:
            late_logs += math.log(max(rss, 0.0) * freedom / max(freedom - sizes[knot], 1) ** 2)
    return best, least, math.exp(late_logs / (len(lams) - first_late))


@kernel
def best_pruning(
    gram: Gram, factor: Factor, selections: Selections, prices: Floats, exact: float, sizes: Floats
) -> tuple[float, float, int]:
    """Of the refits on any row's k largest entries, the least n log RSS + prices[k]; its RSS and k.

    The rows are of one response. In the logarithm, RSS counts as a share of the empty model's, and
    as `exact` at least. `sizes` is work space over all columns.
    """
    indptr, support = selections.sparse.indptr, selections.sparse.support
    y, scores = selections.Y[selections.responses[0]], selections.scores[selections.responses[0]]
    total = dot(y, y, gram.n)
    least, best_rss, best_size = 0.0, total, 0
    for row in range(len(selections.responses)):
        count, rss = indptr[row + 1] - indptr[row], total
        empty(factor)
        clear(sizes, count)
        for i in range(count):
            sizes[i] = importance(selections, indptr[row] + i)
        for _ in range(min(count, len(prices) - 1)):
            largest = max(first_largest(sizes, count, 0.0), 0)
            sizes[largest] = 0.0
            column = np.int64(support[indptr[row] + largest])
            if add_column(gram, factor, column):
                size = factor.size[0]
                rss = max(rss - newest_share(factor, size - 1, scores[column]) ** 2, 0.0)
                criterion = gram.n * math.log(max(rss / total, exact)) + prices[size]
                if criterion < least:
                    least, best_rss, best_size = criterion, rss, size
    return least, best_rss, best_size
