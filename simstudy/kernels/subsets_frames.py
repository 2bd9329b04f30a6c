"""The linear algebra of best subsets: frames of vectors, and projecting one out of the others.

Projections are Householder reflections, so no cross-product matrix squares the condition number.
"""

import math
from typing import NamedTuple

import numpy as np

from simstudy.arrays import WIDTH, Bools, Floats, Ints, aligned, padded
from simstudy.kernels.bundles import bundle
from simstudy.kernels.jit import inlined, kernel, step
from simstudy.kernels.lanes import load, spread, store


@bundle
class Frames(NamedTuple):
    """Each slot holds one frame: vectors side by side, and the response in their coordinates."""

    vectors: Floats  # By slot, coordinate and free column
    response: Floats
    rows: Ints  # The number of coordinates in use
    squares: Floats  # Each vector's squared length
    scores: Floats  # Its product with the response
    changes: Floats  # score^2 / square: the change in RSS from choosing or dropping its column
    pivot: Floats  # The vector that was last taken out of a frame


def new_frames(X: Floats, y: Floats, slots: int) -> Frames:
    """With the columns of X in the first slot, not yet measured."""
    rows, count = X.shape
    width = padded(count + 1)
    frames = Frames(
        vectors=aligned(slots, rows, width),
        response=np.empty((slots, rows)),
        rows=np.full(slots, rows),
        squares=np.empty((slots, width)),
        scores=np.empty((slots, width)),
        changes=np.empty((slots, width)),
        pivot=np.empty(rows),
    )
    frames.vectors[0, :, :count], frames.vectors[0, :, count:], frames.response[0] = X, 0.0, y
    return frames


@step
def measure(frames: Frames, slot: int, count: int) -> None:
    """Work out a new frame's squares, scores and changes."""
    vectors, response = frames.vectors[slot], frames.response[slot]
    for at in range(0, count, WIDTH):
        squares, scores = spread(0.0), spread(0.0)
        for row in range(frames.rows[slot]):
            entries = load(vectors[row], at)
            squares, scores = squares + entries * entries, scores + response[row] * entries
        store(frames.squares[slot], at, squares)
        store(frames.scores[slot], at, scores)
        store(frames.changes[slot], at, scores * scores / squares)


@inlined
def take_out(frames: Frames, slot: int, place: int, last: int) -> tuple[float, float]:
    """Move a vector to `pivot`, and the last one to its place. Returns its square and score."""
    vectors, pivot = frames.vectors[slot], frames.pivot
    for row in range(frames.rows[slot]):
        pivot[row] = vectors[row, place]
        vectors[row, place] = vectors[row, last]
    square, score = frames.squares[slot, place], frames.scores[slot, place]
    frames.squares[slot, place] = frames.squares[slot, last]
    frames.scores[slot, place] = frames.scores[slot, last]
    frames.changes[slot, place] = frames.changes[slot, last]
    return square, score


@step
def project(
    frames: Frames, source: int, target: int, count: int, square: float, score: float
) -> None:
    """Write a frame without the direction of `pivot`. The target may be the source.

    The reflection turns that direction into the last coordinate, which then goes out of use. Its
    entries stay behind, as a row of the triangular factor.
    """
    old, new, mirror = frames.vectors[source], frames.vectors[target], frames.pivot
    old_response, response = frames.response[source], frames.response[target]
    last = frames.rows[source] - 1
    length = math.copysign(math.sqrt(square), mirror[last])
    mirror[last] += length
    scale = 1 / (length * mirror[last])
    along = scale * (score + length * old_response[last])
    for row in range(last + 1):
        response[row] = old_response[row] - along * mirror[row]
    for at in range(0, count, WIDTH):
        alongs = mirror[last] * load(old[last], at)
        for row in range(last):
            alongs = alongs + mirror[row] * load(old[row], at)
        alongs = scale * alongs
        squares, scores = spread(0.0), spread(0.0)
        for row in range(last):
            entries = load(old[row], at) - mirror[row] * alongs
            store(new[row], at, entries)
            squares, scores = squares + entries * entries, scores + response[row] * entries
        store(new[last], at, load(old[last], at) - mirror[last] * alongs)
        store(frames.squares[target], at, squares)
        store(frames.scores[target], at, scores)
        store(frames.changes[target], at, scores * scores / squares)
    frames.rows[target] = last


@inlined
def residual_square(frames: Frames, slot: int) -> float:
    response, rss = frames.response[slot], 0.0
    for row in range(frames.rows[slot]):
        rss += response[row] ** 2
    return rss


@kernel
def regress(
    frames: Frames, X: Floats, y: Floats, members: Bools, coefs: Floats, rss: Floats
) -> None:
    """OLS on the independent columns that each row of `members` marks, using up the first slot."""
    vectors, response = frames.vectors[0], frames.response[0]
    for subset in range(len(members)):
        count, frames.rows[0] = 0, len(y)
        for row in range(len(y)):
            response[row] = y[row]
        for column in range(X.shape[1]):
            if members[subset, column]:
                for row in range(len(y)):
                    vectors[row, count] = X[row, column]
                count += 1
        measure(frames, 0, count)
        for place in range(count - 1, -1, -1):
            square, score = take_out(frames, 0, place, place)
            project(frames, 0, 0, place + 1, square, score)
        rss[subset] = residual_square(frames, 0)

        # The coordinates that went out of use hold a lower triangular system.
        triangle, sides, place = vectors[frames.rows[0] :], response[frames.rows[0] :], 0
        for column in range(X.shape[1]):
            coefs[subset, column] = 0.0
            if members[subset, column]:
                coefs[subset, column] = coef = sides[place] / triangle[place, place]
                for later in range(place + 1, count):
                    sides[later] -= coef * triangle[later, place]
                place += 1
