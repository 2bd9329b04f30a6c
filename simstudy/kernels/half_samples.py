"""The first columns on the lasso paths of many subsamples, for stability selection."""

from typing import NamedTuple

import numpy as np

from simstudy.arrays import Bools, Floats, Ints
from simstudy.kernels import entries
from simstudy.kernels.bundles import bundle
from simstudy.kernels.columns import products, standardise
from simstudy.kernels.factor import Factor
from simstudy.kernels.gram import Gram
from simstudy.kernels.jit import kernel, step
from simstudy.kernels.lasso import Active
from simstudy.kernels.path import Course
from simstudy.kernels.vectors import set_multiple


@bundle
class Subsample(NamedTuple):
    """A matrix with a row for each column or response, and room for its part in one subsample."""

    whole: Floats
    part: Floats
    part_to_read: Floats  # A read-only view of `part`, as `standardise` takes it
    means: Floats
    scales: Floats


@bundle
class Tally(NamedTuple):
    """What is asked about the subsamples, and the answer so far."""

    columns: Subsample
    responses: Subsample
    intercept: bool
    standardize: bool
    weights: Floats  # Of the whole sample's penalties
    scores: Floats  # Work space: a row for each response
    counts: Ints  # How often each column was among the first, for each response
    solved: Bools


@step
def _take(sample: Subsample, rows: Ints, centre: bool, rescale: bool) -> None:
    for j in range(len(sample.means)):
        whole, part = sample.whole[j], sample.part[j]
        for i in range(len(rows)):
            part[i] = whole[np.uint64(rows[i])]
    source, means, scales = sample.part_to_read, sample.means, sample.scales
    standardise(source, sample.part, len(rows), centre, rescale, means, scales)


@kernel
def count_first_columns(
    gram: Gram,
    factor: Factor,
    active: Active,
    course: Course,
    race: entries.Race,
    subsamples: Ints,
    tally: Tally,
) -> None:
    """Add to the counts for each row of `subsamples`. All the responses share its Gram rows.

    `gram.columns` must be `tally.columns.part`.
    """
    for rows in subsamples:
        _take(tally.columns, rows, tally.intercept, True)
        _take(tally.responses, rows, tally.intercept, False)
        products(gram.columns, tally.responses.part, tally.scores)
        gram.slot[:] = -1
        gram.owner[:] = -1
        gram.cursor[0] = 0
        if not tally.standardize:
            for j, scale in enumerate(tally.columns.scales):
                course.weights[j] = tally.weights[j] / scale if scale > 0 else 1.0
        for response in range(len(tally.scores)):
            set_multiple(course.scores, 1.0, tally.scores[response], len(course.scores))
            entered = entries.run(gram, factor, active, course, race)
            if entered == entries.FAILED:
                tally.solved[response] = False
            for i in range(min(entered, race.enough)):
                tally.counts[response, race.order[i]] += 1
