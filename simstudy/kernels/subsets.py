"""Best subsets by branch and bound.

A node has some columns chosen and some still free. It splits on one free column, which one child
chooses and the other drops. Two frames of vectors, one vector per free column, describe a node:

- The primal frame has what the chosen columns leave of each free one. It gives the fall in RSS
  from choosing any one column.
- The dual frame has what all the other columns leave of each free one, over its squared length.
  It gives the rise in RSS from dropping any one column of the node's largest model.

Choosing a column projects it out of the primal frame, and dropping it projects it out of the dual
frame. Either way it merely leaves the other frame.

The bound: a subset that lacks d of the free columns fits no better than the largest model without
the costliest of those d. Collinear free columns have no dual frame, and only the largest model's
RSS bounds their subsets.
"""

import math
from typing import NamedTuple

import numpy as np

from simstudy.arrays import WIDTH, Bools, Floats, Ints, padded
from simstudy.kernels.bundles import bundle
from simstudy.kernels.factor import COLLINEAR
from simstudy.kernels.jit import inlined, kernel, step
from simstudy.kernels.lanes import load, store
from simstudy.kernels.subsets_frames import (
    Frames,
    measure,
    new_frames,
    project,
    residual_square,
    take_out,
)

TIE = 1e-10  # Sums of squares that differ by less than this share are equal, and the first stays.
NEARLY_COLLINEAR = 1e-9  # With less of a column's square left, a dual frame is too inexact.
_MOST_DUAL_COLUMNS = 500  # A wider dual frame would take too long to build in one call.
_MOST_ENTRIES = 50_000_000  # Of all the frames together
_CANCELLATION = 1e-13  # The error of a difference of sums of squares, as a share of the larger
_NONE = -1


@bundle
class Tree(NamedTuple):
    """The nodes that wait, as a stack. A node's primal frame is in the slot of its level."""

    free: Ints  # By level, the free columns in the order of their vectors
    free_count: Ints
    size: Ints  # The node has chosen `path[:size]`.
    smallest_open: Ints  # It holds no better subset of any smaller size.
    floor: Floats  # None of its subsets has a lower RSS.
    has_dual: Bools
    dual_slot: Ints
    path: Ints
    height: Ints  # The number of nodes on the stack
    nodes: Ints  # The work so far, in projections
    overflowed: Bools  # Some node was given up for lack of room.
    rank: int  # No more columns than this are independent.
    column_square: float  # Each column's squared length, before any projection


@bundle
class Leaders(NamedTuple):
    """The best subsets so far. Every array has a row for each size from 0."""

    members: Bools
    winner: Ints  # The row of `members` that is best among subsets of up to this size
    to_beat: (
        Floats  # A subset of this size matters only with a lower RSS. It never rises with size.
    )
    price: float  # Of each column, in RSS
    every_size: bool  # Otherwise only the last winner is wanted, which prunes far more.
    negligible: float  # An RSS that is 0 but for rounding


def new_leaders(
    count: int, max_size: int, price: float, every_size: bool, negligible: float
) -> Leaders:
    members, winner = np.zeros((max_size + 1, count), bool), np.zeros(max_size + 1, np.int64)
    to_beat = np.full(max_size + 1, math.inf)
    return Leaders(members, winner, to_beat, float(price), every_size, float(negligible))


def new_search(
    X: Floats, y: Floats, max_size: int, rank: int, column_square: float
) -> tuple[Frames, Tree]:
    """A stack with only the root, in which every column of X is free."""
    rows, count = X.shape
    levels = max(1, min(max_size, _MOST_ENTRIES // (2 * rows * padded(count + 1))))
    frames = new_frames(X, y, 2 * levels + 1)  # The last slot is work space.
    free_count, size, smallest_open = np.zeros((3, levels), np.int64)
    tree = Tree(
        free=np.empty((levels, count), np.int64),
        free_count=free_count,
        size=size,
        smallest_open=smallest_open,
        floor=np.zeros(levels),
        has_dual=np.zeros(levels, bool),
        dual_slot=np.arange(levels, 2 * levels),
        path=np.empty(max_size + 1, np.int64),
        height=np.ones(1, np.int64),
        nodes=np.zeros(1, np.int64),
        overflowed=np.zeros(1, bool),
        rank=int(rank),
        column_square=float(column_square),
    )
    tree.free[0], tree.free_count[0] = np.arange(count), count
    return frames, tree


@step
def _lead(leaders: Leaders, chosen: Ints, size: int, rss: float) -> None:
    """Make a subset the leader of its size. The caller marks its columns beyond `chosen`."""
    margin = TIE * rss + leaders.negligible
    for other in range(len(leaders.to_beat)):
        level = rss + leaders.price * (size - other)
        if other >= size and level - margin < leaders.to_beat[other]:
            leaders.to_beat[other], leaders.winner[other] = level - margin, size
        elif other < size and not leaders.every_size:  # A smaller subset wins a tie.
            leaders.to_beat[other] = min(leaders.to_beat[other], level + margin)
    members = leaders.members[size]
    for column in range(len(members)):
        members[column] = False
    for column in chosen:
        members[column] = True


@inlined
def _matters(leaders: Leaders, size: int, rss: float) -> bool:
    return size < len(leaders.to_beat) and rss < leaders.to_beat[size]


@kernel
def offer(leaders: Leaders, subset: Ints, rss: float) -> None:
    """Consider a subset that was found some other way."""
    if _matters(leaders, len(subset), rss):
        _lead(leaders, subset, len(subset), rss)


@step
def _try_additions(frames: Frames, tree: Tree, leaders: Leaders, level: int) -> None:
    """Discard the free columns that the chosen ones span, and try adding each of the others."""
    free, size = tree.free[level], tree.size[level]
    if not tree.has_dual[level]:
        for place in range(tree.free_count[level] - 1, -1, -1):
            if frames.squares[level, place] <= COLLINEAR * tree.column_square:
                tree.free_count[level] -= 1
                take_out(frames, level, place, tree.free_count[level])
                free[place] = free[tree.free_count[level]]
    hopeful_rss = (1 - _CANCELLATION) * residual_square(frames, level)
    for place in range(tree.free_count[level]):
        if _matters(leaders, size + 1, hopeful_rss - frames.changes[level, place]):
            coef, rss = frames.scores[level, place] / frames.squares[level, place], 0.0
            for row in range(frames.rows[level]):
                rss += (frames.response[level, row] - coef * frames.vectors[level, row, place]) ** 2
            if _matters(leaders, size + 1, rss):
                _lead(leaders, tree.path[:size], size + 1, rss)
                leaders.members[size + 1, free[place]] = True


@step
def _try_removals(frames: Frames, tree: Tree, leaders: Leaders, level: int) -> None:
    """Try the node's largest model, and that without each free column."""
    count, chosen = tree.free_count[level], tree.path[: tree.size[level]]
    free, costs = tree.free[level], frames.changes[tree.dual_slot[level]]
    for left_out in range(_NONE, count):
        size, rss = len(chosen) + count, tree.floor[level]
        if left_out != _NONE:
            size, rss = size - 1, rss + costs[left_out]
        if _matters(leaders, size, rss):
            _lead(leaders, chosen, size, rss)
            for place in range(count):
                leaders.members[size, free[place]] = place != left_out


@step
def _triangulate(frames: Frames, tree: Tree, level: int, work: int) -> int:
    """Project the free columns out of a copy of the primal frame, from the last to the first.

    Returns the place of one that the others span, or _NONE.
    """
    count, rows, spanned = tree.free_count[level], frames.rows[level], _NONE
    frames.rows[work] = rows
    for row in range(rows):
        frames.response[work, row] = frames.response[level, row]
        for at in range(0, count, WIDTH):
            store(frames.vectors[work, row], at, load(frames.vectors[level, row], at))
    measure(frames, work, count)
    for place in range(count - 1, -1, -1):
        if frames.squares[work, place] > COLLINEAR * tree.column_square:
            square, score = take_out(frames, work, place, place)
            project(frames, work, work, place + 1, square, score)
            tree.nodes[0] += 1
        elif spanned == _NONE:
            spanned = place
    return spanned


@step
def _build_dual(frames: Frames, tree: Tree, level: int) -> int:
    """Set a node's floor and dual frame. Returns the place of a column in the way, or _NONE."""
    count, slot, work = tree.free_count[level], tree.dual_slot[level], len(frames.rows) - 1
    spanned = _triangulate(frames, tree, level, work)
    tree.floor[level] = residual_square(frames, work)
    if spanned != _NONE:
        return spanned
    # The free columns are a lower triangle L, and their dual vectors are the rows of its inverse.
    first, dual = frames.rows[work], frames.vectors[slot]
    triangle = frames.vectors[work, first:]
    for row in range(count - 1, -1, -1):
        frames.response[slot, row] = frames.response[work, first + row]
        for place in range(dual.shape[1]):
            dual[row, place] = 1.0 if place == row else 0.0
        for at in range(0, count, WIDTH):
            entries = load(dual[row], at)
            for later in range(row + 1, count):
                entries = entries - triangle[later, row] * load(dual[later], at)
            store(dual[row], at, entries / triangle[row, row])
    frames.rows[slot] = count
    measure(frames, slot, count)
    for place in range(count):
        if not frames.squares[slot, place] * NEARLY_COLLINEAR * tree.column_square < 1:
            return place
    tree.has_dual[level] = True
    return _NONE


@inlined
def _is_open(frames: Frames, tree: Tree, leaders: Leaders, level: int) -> bool:
    """Whether a node may hold a better subset than those tried. Updates `smallest_open`."""
    count, has_dual = tree.free_count[level], tree.has_dual[level]
    full_size, costs = tree.size[level] + count, frames.changes[tree.dual_slot[level]]
    smallest = max(tree.smallest_open[level], tree.size[level] + 2)
    largest = min(len(leaders.to_beat) - 1, full_size - 2 if has_dual else full_size)
    for size in range(smallest, largest + 1):
        slack = leaders.to_beat[size] - tree.floor[level]
        if slack <= 0:
            return False
        affordable = count
        if has_dual:
            for place in range(count):
                affordable -= costs[place] >= slack
        if affordable >= full_size - size:
            tree.smallest_open[level] = size
            return True
    return False


@inlined
def _wants_dual(tree: Tree, leaders: Leaders, level: int) -> bool:
    """Pairs of free columns are tried in less time than a dual frame takes to build."""
    size = tree.size[level]
    is_possible = tree.free_count[level] <= min(tree.rank - size, _MOST_DUAL_COLUMNS)
    return not tree.has_dual[level] and is_possible and _matters(leaders, size + 3, 0.0)


@inlined
def _most_important(frames: Frames, tree: Tree, level: int) -> int:
    """Dropping this free column raises the bound most, and choosing it finds good fits early."""
    changes = frames.changes[tree.dual_slot[level] if tree.has_dual[level] else level]
    best, to_exceed = 0, -1.0
    for place in range(tree.free_count[level]):
        if changes[place] > to_exceed:
            best, to_exceed = place, changes[place] * (1 + 100 * TIE)
    return best


@inlined
def _push_copy(tree: Tree, level: int) -> None:
    """Put a node on the stack again. The copy takes over the dual frame."""
    above, free = level + 1, tree.free
    for place in range(tree.free_count[level]):
        free[above, place] = free[level, place]
    tree.free_count[above], tree.size[above] = tree.free_count[level], tree.size[level]
    tree.smallest_open[above], tree.floor[above] = tree.smallest_open[level], tree.floor[level]
    tree.has_dual[above] = tree.has_dual[level]
    tree.dual_slot[above], tree.dual_slot[level] = tree.dual_slot[level], tree.dual_slot[above]
    tree.height[0] += 1


@step
def _split(frames: Frames, tree: Tree, leaders: Leaders, level: int, place: int) -> None:
    """Replace the top node by a child that drops a column, and above it one that chooses it."""
    count, column = tree.free_count[level] - 1, tree.free[level, place]
    tree.free_count[level], tree.free[level, place] = count, tree.free[level, count]
    dual, floor_without = tree.dual_slot[level], tree.floor[level]
    square, score = 0.0, 0.0
    if tree.has_dual[level]:
        floor_without += frames.changes[dual, place]
        square, score = take_out(frames, dual, place, count)

    top = level
    if _matters(leaders, tree.smallest_open[level], floor_without):
        if level + 1 == len(tree.size):
            tree.overflowed[0] = True
        else:
            _push_copy(tree, level)
            top, tree.floor[level] = level + 1, floor_without
            if tree.has_dual[level]:
                project(frames, dual, tree.dual_slot[level], count, square, score)
                _try_removals(frames, tree, leaders, level)
                tree.nodes[0] += 1

    square, score = take_out(frames, level, place, count)
    project(frames, level, top, count, square, score)
    tree.path[tree.size[top]] = column
    tree.size[top] += 1
    _try_additions(frames, tree, leaders, top)
    tree.nodes[0] += 1


@kernel
def advance(frames: Frames, tree: Tree, leaders: Leaders, node_limit: int) -> None:
    """Search until the stack is empty, or `nodes` reaches the limit. A later call goes on."""
    if tree.nodes[0] == 0:
        measure(frames, 0, tree.free_count[0])
        _lead(leaders, tree.path[:0], 0, residual_square(frames, 0))
        _try_additions(frames, tree, leaders, 0)
        tree.nodes[0] = 1
    while tree.height[0] > 0:
        level, place = tree.height[0] - 1, _NONE
        if not _is_open(frames, tree, leaders, level):
            tree.height[0] -= 1
            continue
        if tree.nodes[0] >= node_limit:
            return
        if _wants_dual(tree, leaders, level):
            place = _build_dual(frames, tree, level)
            if place == _NONE:
                _try_removals(frames, tree, leaders, level)
                continue
        if place == _NONE:
            place = _most_important(frames, tree, level)
        _split(frames, tree, leaders, level, place)
