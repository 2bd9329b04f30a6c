"""Which route a computation takes, by the size of X.

All routes give the same answer up to rounding. The thresholds, which count the entries of X, are
where the second route was measured to become quicker.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from simstudy.estimators.fits import Jobs
    from simstudy.estimators.problem import Problem

_LARGE = 150_000  # X no longer fits in a core's own cache, and one lasso gains from screening.
_SCREENED_PATH = 1_200_000  # A whole path gains from screening.
_SCREENED_BATCH = 600_000  # Several lassos, which share their Gram rows, gain from screening.
_MOST_TALL_COLUMNS = 500


def is_large(n: int, p: int) -> bool:
    """Whether a copy of X takes longer than a sparse fit, and so is put off."""
    return n * p >= _LARGE


def is_tall(n: int, p: int) -> bool:
    """Whether the whole Gram matrix is cheap."""
    return p <= min(n / 4, _MOST_TALL_COLUMNS)


def computes_whole_gram(n: int, p: int) -> bool:
    """Whether one call of BLAS beats computing each row as its column enters."""
    return is_large(n, p) and is_tall(n, p)


def multiplies_by_blas(n: int, p: int, vectors: int) -> bool:
    """Whether BLAS is quicker than the kernel at Z'v for this many vectors."""
    are_few_and_short = 1 < vectors <= 16 and n <= 512  # BLAS would spend longer copying Z.
    return is_large(n, p) and not are_few_and_short


def path_takes_whole_gram(problem: Problem, most: int) -> bool:
    """Whether a path of up to `most` columns needs so many Gram rows that BLAS should make all."""
    return 4 * most >= problem.p


def screens_path(problem: Problem, most: int) -> bool:
    """Whether such a path is followed on a working set of columns."""
    return problem.n * problem.p >= _SCREENED_PATH and not path_takes_whole_gram(problem, most)


def screens_at_any_penalty(problem: Problem, lassos: int) -> bool:
    """Whether this many lassos are solved on a working set, whatever their penalties."""
    return _is_worth_screening(problem, lassos) and not is_tall(problem.n, problem.p)


def screens_lassos(problem: Problem, jobs: Jobs) -> bool:
    """Whether the Gram rows of all of X would cost more than a working set and its checks."""
    count = len(jobs.lams)
    if not _is_worth_screening(problem, count):
        return False
    if not is_tall(problem.n, problem.p):
        return True
    return count == 1 and _looks_sparse(problem, jobs)


def _is_worth_screening(problem: Problem, lassos: int) -> bool:
    return problem.n * problem.p >= (_LARGE if lassos == 1 else _SCREENED_BATCH)


def _looks_sparse(problem: Problem, job: Jobs) -> bool:
    with np.errstate(invalid="ignore"):  # A barred column's infinite weight, at a penalty of 0
        would_enter = 2 * np.abs(problem.scores[job.responses]) > job.lams * job.weights
    return bool(would_enter.mean() < 0.25 or job.lams[0] > problem.largest_penalties.max() / 10)
