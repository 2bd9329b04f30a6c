"""The penalties at which the lasso has a given support and signs."""

from typing import NamedTuple

import numpy as np

from simstudy.arrays import Bools, Floats, Ints


class PenaltyRange(NamedTuple):
    """For each response, the penalties from `low` to `high`. The range may be empty."""

    low: Floats
    high: Floats

    def overlap(self, other: "PenaltyRange") -> "PenaltyRange":
        return PenaltyRange(np.maximum(self.low, other.low), np.minimum(self.high, other.high))


def sign_intervals(
    rows: Floats, scores: Floats, used: Ints, signs: Floats, weights: Floats
) -> tuple[PenaltyRange, PenaltyRange]:
    """Where no column off the support would enter, and where those on it have their signs.

    `rows` are the rows of Z'Z for the columns `used`. `signs` has a row over those columns for
    each response, with 0 off its support. On the support b = ols - t * shrink, with t = lambda / 2,
    and the other gradients are start + t * slope, so each condition bounds t on one side.
    """
    pairs = np.stack([scores[:, used], signs * weights[used]])
    ols, shrink = _solve_on_supports(rows[:, used], pairs, signs != 0)
    start, slope = scores - ols @ rows, shrink @ rows
    start[np.abs(start) <= 1e-11 * np.abs(scores).max(axis=1, keepdims=True)] = 0
    responses, places = signs.nonzero()
    start[responses, used[places]] = slope[responses, used[places]] = 0
    margin = weights * (1 + 1e-12)
    zeros = _range_of(-start, margin - slope).overlap(_range_of(start, margin + slope))
    return zeros, _range_of(signs * ols, -signs * shrink)


def _solve_on_supports(gram: Floats, pairs: Floats, members: Bools) -> Floats:
    """Each response's two systems on its own members. Those of the same members go together."""
    alike: dict[bytes, list[int]] = {}
    for response, marks in enumerate(members):
        alike.setdefault(marks.tobytes(), []).append(response)
    solutions = np.zeros(pairs.shape)
    for responses in alike.values():
        support = members[responses[0]].nonzero()[0]
        entries = slice(None), np.array(responses)[:, None], support
        sides = pairs[entries].reshape(2 * len(responses), len(support))
        solved = np.linalg.solve(gram[support[:, None], support], sides.T).T
        solutions[entries] = solved.reshape(2, len(responses), len(support))
    return solutions


def _range_of(constant: Floats, rate: Floats) -> PenaltyRange:
    """The penalties 2t at which constant + t * rate >= 0 all along each row."""
    with np.errstate(divide="ignore", invalid="ignore"):
        # Adding 0 makes a rate of -0 positive: a negative constant then asks for an infinite t.
        limits = -2 * constant / (rate + 0.0)
    falls = rate < 0
    low = np.fmax.reduce(np.where(falls, 0.0, limits), axis=1, initial=0.0)
    return PenaltyRange(low, limits.min(axis=1, where=falls, initial=np.inf))
