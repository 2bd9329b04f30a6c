"""Least squares on selected columns."""

import math
from typing import NamedTuple

import numpy as np

from simstudy.arrays import Bools, Floats, Ints, Sparse
from simstudy.kernels.bundles import bundle
from simstudy.kernels.factor import (
    Factor,
    add_column,
    drop_column,
    emit,
    empty,
    gather,
    is_marked,
    least_squares,
    mark,
    unmark_all,
)
from simstudy.kernels.gram import Gram
from simstudy.kernels.jit import inlined, kernel, merged
from simstudy.kernels.vectors import clear, dot, first_largest

_TIED = 1e-11  # Coefficients closer than this, in relative terms, stay together.


@bundle
class Selections(NamedTuple):
    """Fits to refit. Row i is of response responses[i]."""

    Y: Floats
    scores: Floats
    responses: Ints
    sparse: Sparse
    kept: Bools  # For each column, whether it must stay; may be empty
    limits: Floats  # For each row; each kernel says what they limit.


@inlined
def importance(selections: Selections, entry: int) -> float:
    """The size of a coefficient, or infinity if its column must stay."""
    stays = len(selections.kept) > 0 and selections.kept[selections.sparse.support[entry]]
    return math.inf if stays else abs(selections.sparse.coef[entry])


@merged
def _move_to_marked(gram: Gram, factor: Factor, support: Ints) -> None:
    """Make the marked columns the members. Of collinear ones, the first always stay."""
    for i in range(factor.size[0] - 1, -1, -1):
        if not is_marked(factor, factor.members[i]):
            drop_column(factor, i)
    for _attempt in range(2):  # If a column proves collinear, start again with none, in order.
        cold, complete = factor.size[0] == 0, True
        for entry in range(len(support)):
            column = np.int64(support[entry])
            if factor.position[column] < 0 and is_marked(factor, column):
                complete &= add_column(gram, factor, column)
        if cold or complete:
            break
        empty(factor)
    unmark_all(factor)


@merged
def regress(
    gram: Gram, factor: Factor, size: int, response: Floats, scores: Floats, out: Sparse, row: int
) -> float:
    """Write OLS on the first `size` members as a row of `out`, and return its RSS."""
    gather(factor, scores, factor.cross)
    rss = least_squares(gram, factor, size, response, factor.cross, factor.span)
    emit(factor, size, factor.span, out, row)
    return rss


@inlined
def newest_share(factor: Factor, member: int, score: float) -> float:
    """A response's coordinate on the direction that a member adds to those before it.

    Call it for each member in turn, with its product with the response: `factor.scores` keeps them.
    """
    factor.scores[member] = score
    return dot(factor.rows[member], factor.scores, member + 1)


@kernel
def on_large_entries(
    gram: Gram, factor: Factor, selections: Selections, out: Sparse, rss: Floats
) -> None:
    """OLS on the entries of each row whose size exceeds its limit."""
    indptr, support = selections.sparse.indptr, selections.sparse.support
    empty(factor)
    for row in range(len(rss)):
        for entry in range(indptr[row], indptr[row + 1]):
            large = importance(selections, entry) > selections.limits[row]
            mark(factor, np.int64(support[entry]), large)
        _move_to_marked(gram, factor, support[indptr[row] : indptr[row + 1]])
        response = selections.responses[row]
        y, scores = selections.Y[response], selections.scores[response]
        rss[row] = regress(gram, factor, factor.size[0], y, scores, out, row)


@merged
def _hold_largest(
    gram: Gram, factor: Factor, selections: Selections, row: int, count: int, sizes: Floats
) -> float:
    """Make members of a row's `count` largest entries, and return the size of the least of them.

    `sizes` gets the sizes of the other entries, and 0 for these.
    """
    start, end = selections.sparse.indptr[row], selections.sparse.indptr[row + 1]
    support, last = selections.sparse.support[start:end], math.inf
    clear(sizes, len(support))
    for i in range(len(support)):
        sizes[i] = importance(selections, start + i)
    for _ in range(count):
        best = max(first_largest(sizes, len(support), 0.0), 0)
        mark(factor, np.int64(support[best]), sizes[best] > 0)
        last = sizes[best]
        sizes[best] = 0.0
    _move_to_marked(gram, factor, support)
    return last


@kernel
def on_shortest_prefixes(
    gram: Gram, factor: Factor, selections: Selections, out: Sparse, rss: Floats, sizes: Floats
) -> None:
    """OLS on the fewest of each row's largest entries whose RSS is within its limit.

    Each search starts a little short of the last one's end. `sizes` is work space over all columns.
    """
    indptr, support = selections.sparse.indptr, selections.sparse.support
    empty(factor)
    for row in range(len(rss)):
        response, limit = selections.responses[row], selections.limits[row]
        y, scores = selections.Y[response], selections.scores[response]
        count = indptr[row + 1] - indptr[row]
        held = max(min(factor.size[0], count) - 2, 0)
        while True:
            last = _hold_largest(gram, factor, selections, row, held, sizes)
            gather(factor, scores, factor.scores)
            remaining = least_squares(gram, factor, factor.size[0], y, factor.scores, factor.span)
            if held == 0 or (remaining > limit and factor.size[0] == held):
                break
            # The prefix fits already, so a shorter one may too; or it has collinear columns.
            held = max(min(held - 3, held * 3 // 4), 0)
        for _ in range(held, count):
            best = first_largest(sizes, count, 0.0)
            if best < 0 or (remaining <= limit and sizes[best] < last * (1 - _TIED)):
                break
            last = sizes[best]
            sizes[best] = 0.0
            column = np.int64(support[indptr[row] + best])
            if add_column(gram, factor, column):
                remaining -= newest_share(factor, factor.size[0] - 1, scores[column]) ** 2
        rss[row] = regress(gram, factor, factor.size[0], y, scores, out, row)
