"""The search for best subsets: posing it to the kernel, and limiting its work."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from simstudy import kernels
from simstudy.arrays import Bools, Floats, Ints, Sparse
from simstudy.estimators import least_squares
from simstudy.estimators.columns import Columns
from simstudy.estimators.fits import Fits
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers.swaps import local_optima

if TYPE_CHECKING:
    from simstudy.kernels.subsets import Leaders, Tree
    from simstudy.kernels.subsets_frames import Frames

MOST_NODES = 10**15  # That an option may ask for

# A node's work grows with the entries of the table that is searched, so limits are set in those.
_DEFAULT_WORK = 4_000_000_000
_WORK_PER_CALL = 20_000_000  # Ctrl-C has to wait for the kernel.
_SMALL = 500  # With no more entries, searching X takes less time than shortening it.
_EXACT = 1e-20  # A fit that leaves this share of y's square is exact but for rounding.
_SAME = 1e-9  # Scaled columns with a smaller root mean square difference are copies.


class Goal(NamedTuple):
    """What to search for. Sizes leave out the kept columns."""

    max_size: int
    price: float | None = None  # For only the least RSS + price * size, and not every size


class Subsets(NamedTuple):
    members: Bools  # A row for each size from 0, or a single row if the goal has a price
    fits: Fits  # OLS on each row of `members`
    is_proven: bool
    nodes: int


class _Table(NamedTuple):
    """A regression with the same RSS on every subset as the problem has with its kept columns."""

    X: Floats
    y: Floats
    columns: Ints  # The problem's column for each of X
    rank: int  # At most
    kept: Ints  # The independent ones among the kept columns
    on_kept: Floats  # The coefficients on those of each column of X, and last of y


def default_node_limit(columns: Columns) -> int:
    return max(_DEFAULT_WORK // (columns.p * min(columns.n, columns.p)), columns.p)


def best_subsets(
    problem: Problem,
    response: int,
    goal: Goal,
    kept: Bools | None = None,
    max_nodes: int | None = None,
) -> Subsets:
    """The subsets with the least RSS, or the best that `max_nodes` nodes and then swaps find.

    A size gets a smaller subset if no further column lowers the RSS.
    """
    table = _table(problem, response, kept)
    max_size = min(goal.max_size, table.rank)
    negligible = _EXACT * problem.n * problem.scales[response] ** 2
    leaders = kernels.subsets.new_leaders(
        len(table.columns), max_size, goal.price or 0.0, goal.price is None, negligible
    )
    limit = max_nodes or default_node_limit(problem.columns)
    frames, tree = kernels.subsets.new_search(table.X, table.y, max_size, table.rank, problem.n)
    is_proven = _search(table, frames, tree, leaders, limit)

    sizes = np.arange(goal.max_size + 1) if goal.price is None else np.array([max_size])
    chosen = leaders.members[leaders.winner[np.minimum(sizes, max_size)]]
    members = np.zeros((len(sizes), problem.p), bool)
    members[:, table.columns] = chosen
    if kept is not None:
        members |= kept[: problem.p]
    sparse, rss = _least_squares(table, frames, chosen, problem.p)
    fits = Fits.unpenalised(sparse, np.full(len(sizes), response), rss)
    return Subsets(members, fits, is_proven, int(tree.nodes[0]))


def _least_squares(table: _Table, frames: Frames, chosen: Bools, p: int) -> tuple[Sparse, Floats]:
    """Each subset's coefficients on the problem's columns, and its RSS."""
    on_free, rss = np.empty(chosen.shape), np.empty(len(chosen))
    kernels.subsets_frames.regress(frames, table.X, table.y, chosen, on_free, rss)
    coefs = np.zeros((len(chosen), p))
    coefs[:, table.columns] = on_free
    if len(table.kept):
        coefs[:, table.kept] = table.on_kept[:, -1] - on_free @ table.on_kept[:, :-1].T
    return Sparse.from_dense(coefs), rss


def _search(table: _Table, frames: Frames, tree: Tree, leaders: Leaders, limit: int) -> bool:
    """Improve the leaders, and say whether they are proven best."""
    per_call = max(_WORK_PER_CALL // max(table.X.size, 1), 1)
    while (nodes := int(tree.nodes[0])) < limit:
        kernels.subsets.advance(frames, tree, leaders, min(nodes + per_call, limit))
        if tree.height[0] == 0:
            if tree.overflowed[0]:
                break
            return True
        if _unbounded_nodes(table, leaders) > limit:
            # Better leaders may rule out the larger sizes.
            _improve_by_swaps(table, leaders, tree.column_square)
            if _unbounded_nodes(table, leaders) > limit:
                return False
    _improve_by_swaps(table, leaders, tree.column_square)
    return False


def _unbounded_nodes(table: _Table, leaders: Leaders) -> int:
    """The nodes that no bound can cut off, since they have enough columns to fit y exactly."""
    surplus = len(table.columns) - table.rank
    largest_open = int(np.count_nonzero(leaders.to_beat > 0)) - 1
    return math.comb(surplus + largest_open - 1, surplus) - 1 if largest_open > 1 else 0


def _improve_by_swaps(table: _Table, leaders: Leaders, column_square: float) -> None:
    known = [leaders.members[winner].nonzero()[0] for winner in leaders.winner[1:]]
    for size, fit in enumerate(local_optima(table.X, table.y, column_square, known), start=1):
        kernels.subsets.offer(leaders, fit.subset, fit.rss)
        if not (leaders.to_beat[size + 1 :] > 0).any():
            break


def _table(problem: Problem, response: int, kept: Bools | None) -> _Table:
    columns, n = problem.columns, problem.n
    free = columns.shared("distinct", lambda: _distinct_columns(columns))
    if kept is not None:
        free = free[~kept[free]]
    data = np.concatenate([columns.Z[free], problem.Y[response : response + 1]])[:, :n].T
    independent: Ints = free[:0]
    on_kept = data[:0]
    if kept is not None:
        independent = least_squares.ols_on(problem, kept[None], np.array([response])).sparse.support
        basis, triangle = np.linalg.qr(columns.Z[independent, :n].T)
        coordinates = basis.T @ data
        data, on_kept = data - basis @ coordinates, np.linalg.solve(triangle, coordinates)
    if n > len(free) + 1 and data.size > _SMALL:
        data = np.asarray(np.linalg.qr(data, mode="r"))
    rank = min(columns.rank - len(independent), len(free))
    return _Table(data[:, :-1].copy(), data[:, -1].copy(), free, rank, independent, on_kept)


def _distinct_columns(columns: Columns) -> Ints:
    """All but the constant columns, and those that repeat an earlier one up to sign and scale."""
    Z, n = columns.Z[: columns.p, : columns.n], columns.n
    is_distinct = columns.scales > 0
    # Copies have the same product with any vector, so they are neighbours in its order.
    products = np.abs(Z @ np.sin(np.arange(1, n + 1)))
    order = products.argsort()
    is_gap = products[order[1:]] - products[order[:-1]] > _SAME * n
    if not is_gap.all():
        for group in np.split(order, is_gap.nonzero()[0] + 1):
            alike = np.sort(group[is_distinct[group]])
            while len(alike) > 1:
                first, others = Z[alike[0]], Z[alike[1:]]
                differences = others - np.outer(np.sign(others @ first), first)
                is_copy = (differences**2).mean(axis=1) < _SAME**2
                is_distinct[alike[1:][is_copy]] = False
                alike = alike[1:][~is_copy]
    return is_distinct.nonzero()[0]
