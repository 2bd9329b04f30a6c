"""Estimates of sigma for intervals after the lasso.

A rule's own estimate will not do. It comes from a refit on columns that were chosen for fitting
the noise, and so is too low.
"""

import numpy as np

from simstudy.arrays import Floats
from simstudy.core.component import Layout
from simstudy.core.errors import OptionError
from simstudy.estimators.fits import Fits
from simstudy.estimators.ols import Ols
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.rules.noise_multiple import Simulated
from simstudy.estimators.selectors.lasso import Lasso

_OLS, _LASSO = Ols.model_construct(), Lasso.model_construct()
_DEFAULT_RULE = Simulated.model_construct()
_FEWEST_ROWS = 6


def check_rows_for_sigma(option: str, layout: Layout) -> None:
    """The intervals make no allowance for the estimate's own error."""
    if layout.n < _FEWEST_ROWS:
        raise OptionError(
            option, f"estimating sigma needs {_FEWEST_ROWS} rows or more, not {layout.n}"
        )


def sigmas_from_lassos(problem: Problem, lassos: Fits, context: Context) -> Floats:
    """The lasso's residual SD, on n - k degrees of freedom less one for an intercept.

    That collapses at too small a penalty, so the default rule's estimate is a floor.
    """
    freedom = problem.n - problem.columns.intercept - lassos.sparse.sizes
    own = np.sqrt(lassos.rss / np.where(freedom > 0, freedom, np.nan))
    return np.fmax(own, _LASSO.choose(problem, _DEFAULT_RULE, context).sigma_hat)


def sigmas_from_all_columns(problem: Problem, context: Context) -> Floats:
    """The residual SD of OLS on every column, which no selection has touched."""
    return _OLS.point_estimates(problem, _DEFAULT_RULE, context).sigma_hat
