"""Least squares on selected columns."""

import numpy as np

from simstudy.arrays import Bools, Floats, Ints, Sparse
from simstudy.kernels.factor import Factor, add_column, drop_column, emit, empty, least_squares
from simstudy.kernels.gram import Gram
from simstudy.kernels.jit import inlined, kernel, step
from simstudy.kernels.vectors import dot

_TIED = 1e-11  # Coefficients closer than this, in relative terms, stay together.


@step
def _move_to(gram: Gram, factor: Factor, support: Ints, wanted: Bools) -> None:
    """Make `support` the members. Of collinear columns the first stay, whatever came before."""
    for column in support:
        wanted[column] = True
    for i in range(factor.size[0] - 1, -1, -1):
        if not wanted[factor.members[i]]:
            drop_column(factor, i)
    for _ in range(2):
        cold, complete = factor.size[0] == 0, True
        for column in support:
            wanted[column] = False
            if factor.position[column] < 0:
                complete &= add_column(gram, factor, np.int64(column))
        if cold or complete:
            break
        empty(factor)


@step
def regress(
    gram: Gram, factor: Factor, size: int, response: Floats, out: Sparse, row: int
) -> float:
    """Write OLS on the first `size` members as a row of `out`, and return its RSS."""
    for i in range(size):
        factor.cross[i] = dot(gram.columns[factor.members[i]], response, gram.n)
    rss = least_squares(gram, factor, size, response, factor.cross, factor.span)
    emit(factor, size, factor.span, out, row)
    return rss


@inlined
def newest_share(gram: Gram, factor: Factor, member: int, response: Floats) -> float:
    """The response's coordinate on the direction that a member adds to those before it.

    Call it for each member in turn: it keeps their products with the response in `factor.scores`.
    """
    factor.scores[member] = dot(gram.columns[factor.members[member]], response, gram.n)
    return dot(factor.rows[member], factor.scores, member + 1)


@kernel
def on_supports(
    gram: Gram,
    factor: Factor,
    Y: Floats,
    responses: Ints,
    selected: Sparse,
    marks: Bools,
    out: Sparse,
    rss: Floats,
) -> None:
    """OLS on each row's support. `marks` is work space: false for every column."""
    empty(factor)
    for row in range(len(responses)):
        support = selected.support[selected.indptr[row] : selected.indptr[row + 1]]
        _move_to(gram, factor, support, marks)
        rss[row] = regress(gram, factor, factor.size[0], Y[responses[row]], out, row)


@kernel
def on_shortest_prefixes(
    gram: Gram,
    factor: Factor,
    Y: Floats,
    responses: Ints,
    ranked: Sparse,
    allowed_rss: Floats,
    out: Sparse,
    rss: Floats,
) -> None:
    """OLS on the fewest of each row's largest entries whose RSS is within the row's allowance.

    The values of `ranked` are positive, infinite for a column that must stay, and get used up.
    """
    sizes = ranked.coef
    for row in range(len(responses)):
        response, start, end = Y[responses[row]], ranked.indptr[row], ranked.indptr[row + 1]
        empty(factor)
        remaining, last = dot(response, response, gram.n), np.inf
        for _ in range(start, end):
            best = start
            for entry in range(start, end):
                if sizes[entry] > sizes[best]:
                    best = entry
            if remaining <= allowed_rss[row] and sizes[best] < last * (1 - _TIED):
                break
            last, sizes[best] = sizes[best], -1.0
            if add_column(gram, factor, np.int64(ranked.support[best])):
                remaining -= newest_share(gram, factor, factor.size[0] - 1, response) ** 2
        rss[row] = regress(gram, factor, factor.size[0], response, out, row)
