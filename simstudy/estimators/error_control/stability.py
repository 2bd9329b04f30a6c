"""Stability selection (Meinshausen and Bühlmann, 2010)."""

import math

import numpy as np
from pydantic import Field

from simstudy import kernels
from simstudy.arrays import Bools, Floats, Ints, aligned, aligned_zeros, padded
from simstudy.core.component import Layout
from simstudy.core.errors import InputError, OptionError
from simstudy.core.streams import Streams
from simstudy.estimators.error_control.base import ControlledSelection
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.solvers.workspace import new_workspace

_FEWEST_ROWS = 6  # In fewer than three centred rows, every column is a multiple of every other.
_ENTRIES_PER_CALL = 10_000_000  # Of X, over all its subsamples. Ctrl-C waits for a call to end.
_ROUNDING = 1e-9  # So that 0.55 of 100 is 55


class StabilitySelection(ControlledSelection):
    """OLS on the columns that are among the lasso's first q in a share `cutoff` of half samples.

    q is the largest whole number with q^2 <= errors * p * (2 cutoff - 1). If the null columns are
    exchangeable, no more than `errors` of them are selected on average.
    """

    kind = "stability_selection"
    cutoff: float = Field(0.75, gt=0.5, le=1)
    errors: float = Field(1.0, gt=0)
    subsamples: int = Field(100, ge=2, le=100_000)

    def check(self, layout: Layout) -> None:
        super().check(layout)
        if layout.n < _FEWEST_ROWS:
            raise InputError(f"stability_selection needs {_FEWEST_ROWS} rows, not {layout.n}")
        if self.path_length(layout.p) == 0:
            least = 1 / (layout.p * (2 * self.cutoff - 1))
            raise OptionError(
                "errors",
                f"allows no column on a path; with p = {layout.p} and cutoff {self.cutoff:g} it "
                f"must be at least {math.ceil(1000 * least - _ROUNDING) / 1000:g}",
            )

    def path_length(self, p: int) -> int:
        """q, the number of columns that each half sample gives."""
        square = self.errors * p * (2 * self.cutoff - 1)
        return math.floor(min(math.sqrt(square) + _ROUNDING, p))

    def select(self, problem: Problem, context: Context) -> tuple[Bools, Bools]:
        q = self.path_length(problem.p)
        counts, solved = problem.shared(
            ("stability", q, self.subsamples),
            lambda: times_among_first(problem, q, self.subsamples, context.streams),
        )
        return counts >= self.cutoff * self.subsamples - _ROUNDING, solved


def half_samples(n: int, count: int, generator: np.random.Generator) -> Ints:
    """A row for each, with its n // 2 rows of X in order."""
    shuffled = generator.permuted(np.tile(np.arange(n), (count, 1)), axis=1)
    return np.ascontiguousarray(np.sort(shuffled[:, : n // 2], axis=1))


def times_among_first(
    problem: Problem, q: int, subsamples: int, streams: Streams
) -> tuple[Ints, Bools]:
    """In how many half samples each column is among the first q, and whether all were solved.

    Both have a row for each response. A half sample is centred and scaled as the whole one is.
    """
    columns, n, width = problem.columns, problem.n, problem.columns.width
    half, responses = n // 2, len(problem.Y)
    tally = kernels.half_samples.Tally(
        columns=_with_room(columns.Z, problem.p, half),
        responses=_with_room(problem.Y, responses, half),
        intercept=columns.intercept,
        standardize=columns.standardize,
        weights=columns.weights[0],
        scores=aligned(responses, width),
        counts=np.zeros((responses, problem.p), np.int64),
        solved=np.ones(responses, bool),
    )
    rank = min(half - columns.intercept, problem.p)
    workspace = new_workspace(kernels.gram.new_gram(tally.columns.part, half), rank)
    course = kernels.path.Course(np.empty(0), aligned(width), np.ones(width), rank, width)
    race = kernels.entries.Race(
        np.ones(width, bool), np.full(width, -1), q, aligned(width), np.empty(width, np.int64)
    )
    generator = streams.stream("half samples", n).generator()
    per_call = max(_ENTRIES_PER_CALL // (n * problem.p * responses), 1)
    for done in range(0, subsamples, per_call):
        rows = half_samples(n, min(per_call, subsamples - done), generator)
        kernels.half_samples.count_first_columns(*workspace, course, race, rows, tally)
    return tally.counts, tally.solved


def _with_room(whole: Floats, count: int, half: int) -> "kernels.half_samples.Subsample":
    """For half of each of the first `count` rows of `whole`."""
    part = aligned_zeros(len(whole), padded(half))
    to_read = part.view()
    to_read.setflags(write=False)
    return kernels.half_samples.Subsample(whole, part, to_read, np.empty(count), np.empty(count))
