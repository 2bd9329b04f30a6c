"""Forward selection: each step adds the column that lowers the RSS most."""

from simstudy.arrays import Bools, Floats, Ints
from simstudy.kernels.factor import Factor, add_column, empty, subtract_gram_rows
from simstudy.kernels.gram import Gram
from simstudy.kernels.jit import kernel, step
from simstudy.kernels.refit import newest_share
from simstudy.kernels.vectors import add_multiple, clear, dot, set_multiple

_SPANNED = 1e-11  # A column with less than this share of its square left is not a candidate.


@step
def _best_column(gradient: Floats, squares: Floats, kept: Bools, n: int, least: float) -> int:
    best, gain = -1, least
    for column in range(len(kept)):
        if squares[column] > _SPANNED * n:
            if kept[column]:
                return column
            if gradient[column] ** 2 > gain * squares[column]:
                # The margin lets the first of equal columns win.
                best, gain = column, gradient[column] ** 2 / squares[column] * (1 + 1e-12)
    return best


@kernel
def forward(
    gram: Gram,
    factor: Factor,
    response: Floats,
    scores: Floats,
    kept: Bools,
    work: Floats,
    order: Ints,
) -> int:
    """Fill `order` with the columns as they enter, `kept` ones first, and return their number.

    It ends early when nothing is left to explain. `work` has three rows over all columns.
    """
    gradient, squares, direction = work[0], work[1], work[2]
    p = len(gradient)
    empty(factor)
    set_multiple(gradient, 1.0, scores, p)
    for column in range(p):
        squares[column] = gram.n
    least = 1e-22 * dot(response, response, gram.n)
    for _ in range(p):
        size = factor.size[0]
        column = _best_column(gradient, squares, kept, gram.n, least)
        if column < 0 or size == len(order):
            break
        squares[column] = 0.0
        if add_column(gram, factor, column):
            order[size] = column
            clear(direction, p)
            subtract_gram_rows(gram, factor, direction, direction, factor.rows[size])
            add_multiple(gradient, newest_share(gram, factor, size, response), direction, p)
            for other in range(p):
                squares[other] -= direction[other] ** 2
    return factor.size[0]
