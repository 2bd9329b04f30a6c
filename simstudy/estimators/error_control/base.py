"""What the estimators with error control have in common."""

from simstudy.arrays import Bools, Sparse
from simstudy.estimators import least_squares
from simstudy.estimators.base import EstimatorWithInference, Penalty, with_residual_sd
from simstudy.estimators.estimates import Estimates
from simstudy.estimators.fits import report
from simstudy.estimators.problem import Context, Problem


class ControlledSelection(EstimatorWithInference):
    """OLS on columns that are chosen with no penalty rule. A subclass provides `select`."""

    default_rule = None

    def select(self, problem: Problem, context: Context) -> tuple[Bools, Bools]:
        """For each response, marks for its columns, and whether its paths were all solved."""
        raise NotImplementedError

    def point_estimates(self, problem: Problem, penalty: Penalty, context: Context) -> Estimates:
        selected, solved = self.select(problem, context)
        fits = least_squares.ols_on(problem, selected)._replace(solved=solved)
        estimates = report(problem, fits, with_residual_sd(problem, fits).sigma_hat)
        # The refit leaves out a column that others span, but the promise is about all of them.
        if (fits.sparse.sizes < selected.sum(axis=1)).any():
            estimates.selected = Sparse.from_dense(selected.astype(float))
        return estimates
