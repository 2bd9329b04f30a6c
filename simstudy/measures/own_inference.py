"""What a fit says about its coefficients, in whichever form it says it, and what is true of them.

Every array is responses by the `columns` asked for, with NaN where the method says nothing.
"""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from simstudy.arrays import Floats, Ints
from simstudy.core.errors import InputError
from simstudy.estimators.estimates import USUAL_LEVEL, Estimates
from simstudy.estimators.inference.naive import classical_errors, errors_of_column, normal_limits
from simstudy.estimators.inference.projection import projections
from simstudy.measures.trials import Outcome

Estimand = Literal["theta", "projection"]
USUAL_ALPHA = 0.05


def has_own_inference(estimates: Estimates) -> bool:
    return estimates.limits_at is not None or any(one is not None for one in estimates.intervals)


def has_standard_errors(estimates: Estimates) -> bool:
    """Its own, or OLS's for a fit with coefficients and no limits that would contradict them."""
    if estimates.intervals.se is not None:
        return True
    return estimates.intervals.lower is None and not np.isnan(estimates.offset).all()


def coefficients(outcome: Outcome, columns: Ints) -> Floats:
    has_coefficients = ~np.isnan(outcome.estimates.offset)
    return np.where(has_coefficients[:, None], outcome.coef[:, columns], np.nan)


def standard_errors(outcome: Outcome, columns: Ints) -> Floats:
    """The estimator's own, or else OLS's on its columns, with 0 for the columns it leaves out."""
    estimates = outcome.estimates
    if estimates.intervals.se is not None:
        return estimates.intervals.se[:, columns]
    if not has_standard_errors(estimates):
        return np.full((len(estimates.offset), len(columns)), np.nan)
    problem, fits = outcome.trial.problem, estimates.sparse
    if len(columns) == 1:
        naive = partial(errors_of_column, problem, fits, columns[0])
        return outcome.shared(("se", columns[0]), naive)[:, None]
    errors, _ = outcome.shared("se", lambda: classical_errors(problem, fits))
    return np.where(outcome.coef != 0, errors, 0.0)[:, columns]


def limits(outcome: Outcome, columns: Ints, level: float | None) -> tuple[Floats, Floats]:
    """The estimator's own, or else the estimate plus or minus a multiple of its standard error.

    With no `level`, they are at the estimator's.
    """
    estimates = outcome.estimates
    lower, upper = estimates.intervals.lower, estimates.intervals.upper
    if level is not None and estimates.limits_at is not None:
        lower, upper = estimates.limits_at(level)
    elif lower is None or upper is None:
        errors = standard_errors(outcome, columns)
        return normal_limits(coefficients(outcome, columns), errors, level or USUAL_LEVEL)
    elif level is not None:
        _refuse_another_level(estimates, level)
    return lower[:, columns], upper[:, columns]


def _refuse_another_level(estimates: Estimates, level: float) -> None:
    """A user's estimator may return the `level` of its limits beside them."""
    stated = estimates.extras.get("level", np.array([USUAL_LEVEL]))
    others = stated[np.abs(stated - level) > 1e-9]
    if len(others):
        raise InputError(
            f"a measure asks for level {level:g}, but this estimator's `lower` and `upper` are "
            f"at level {others[0]:g}; if they are not, return their `level` too"
        )


def rejections(outcome: Outcome, columns: Ints, alpha: float | None) -> Floats:
    """1 where the method rejects a coefficient of 0, and 0 where it does not."""
    estimates = outcome.estimates
    pvalue, is_selected = estimates.intervals.pvalue, outcome.is_selected[:, columns]
    if pvalue is not None:
        pvalue = pvalue[:, columns]
        is_adjusted = estimates.is_adjusted and alpha is None
        is_rejected = is_selected if is_adjusted else pvalue <= (alpha or USUAL_ALPHA)
        return np.where(np.isnan(pvalue), np.nan, is_rejected)
    if estimates.selected is not None and not has_own_inference(estimates):
        return is_selected.astype(float)
    lower, upper = limits(outcome, columns, 1 - (alpha or USUAL_ALPHA))
    return np.where(np.isnan(lower) | np.isnan(upper), np.nan, (lower > 0) | (upper < 0))


def true_values(outcome: Outcome, columns: Ints, of: Estimand | None) -> Floats:
    """Of this quantity, or else of the one that the method promises to cover."""
    if (of or outcome.estimates.promise.of) == "theta":
        return outcome.sample.thetas[:, columns]
    return outcome.shared("projections", lambda: _projections(outcome))[:, columns]


def _projections(outcome: Outcome) -> Floats:
    """NaN for a column outside the fit, which has no coefficient in it."""
    estimates, problem = outcome.estimates, outcome.trial.problem
    if estimates.promise.of == "theta" and estimates.selected is not None:
        estimates = replace(estimates, sparse=estimates.selected)
    is_defined = estimates.sparse.to_dense(problem.p) != 0
    is_defined[estimates.sparse.sizes > problem.n - problem.columns.intercept] = False
    if "f" not in outcome.sample.offers or not is_defined.any():
        return np.full(is_defined.shape, np.nan)
    return np.where(is_defined, projections(problem.columns, outcome.sample.F, estimates), np.nan)
