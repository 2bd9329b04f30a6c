"""The Dantzig selector."""

import numpy as np

from simstudy.arrays import Sparse
from simstudy.estimators.base import REVISED, Penalty, Selector
from simstudy.estimators.fits import Fits, Jobs, residual_sums
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers.simplex import solve_programmes


class Dantzig(Selector):
    """Minimises |b|_1 subject to 2 |x_j'(y - Xb)| <= lambda for every column."""

    kind = "dantzig"

    def revision(self, penalty: Penalty, standardize: bool) -> int:
        """Where several solutions tie, the one that is returned depends on the solver."""
        return max(super().revision(penalty, standardize), REVISED)

    def solve(self, problem: Problem, jobs: Jobs) -> Fits:
        if len(jobs.weights) > 1:
            runs = [jobs.take(slice(job, job + 1)) for job in range(len(jobs.lams))]
        else:
            runs = [run for _, run in jobs.by_response()]
        coefs, solved = zip(*(solve_programmes(problem, run) for run in runs), strict=True)
        sparse, lams = Sparse.from_dense(np.vstack(coefs)), jobs.lams
        rss, unknown = residual_sums(problem, jobs.responses, sparse), np.full(len(lams), np.nan)
        return Fits(sparse, jobs.responses, lams, lams, rss, unknown, np.concatenate(solved))
