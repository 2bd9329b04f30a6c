"""Exact inference after the lasso (Lee, Sun, Sun and Taylor, 2016)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from simstudy.arrays import Bools, Floats, Ints, Sparse
from simstudy.core.component import Layout
from simstudy.core.errors import OptionError
from simstudy.estimators.base import EstimatorWithInference, Penalty, Selector
from simstudy.estimators.estimates import Estimates, Promise
from simstudy.estimators.inference import truncated_normal
from simstudy.estimators.inference.base import Inference
from simstudy.estimators.inference.naive import covariance_root
from simstudy.estimators.inference.noise_level import (
    check_rows_for_sigma,
    sigmas_from_all_columns,
    sigmas_from_lassos,
)
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.selectors.lasso import Lasso


class Truncations(NamedTuple):
    """For each refit coefficient: responses by columns, in the columns' own units, or NaN."""

    sd: Floats  # For sigma = 1, had there been no selection
    below: Floats  # How far it could fall with the lasso's columns and signs unchanged
    above: Floats  # How far it could rise


class Selective(Inference):
    """The lasso's intervals given its columns and signs: exact if lambda and sigma ignore y.

    Given those, a refit coefficient is normal about the projection of f, and truncated to an
    interval. The limits invert that law, and may be infinite. There is no standard error.
    """

    kind = "selective"

    def check_estimator(self, estimator: EstimatorWithInference, layout: Layout) -> None:
        if not isinstance(estimator, Selector) or estimator.selects_as is not Lasso:
            other = "split" if estimator.selects_on_y else "naive"
            raise OptionError(
                "inference",
                f"`selective` holds only for the lasso, not {estimator.name}; use `{other}`",
            )
        if estimator.refit not in ("none", "ols"):
            raise OptionError(
                "inference",
                f"`selective` does not allow for the columns that `refit: {estimator.refit}` "
                "drops; use post_lasso, or `split`",
            )
        if self.sigma == "estimated":
            check_rows_for_sigma("inference", layout)

    def infer(
        self,
        estimator: EstimatorWithInference,
        problem: Problem,
        penalty: Penalty,
        context: Context,
    ) -> Estimates:
        assert isinstance(estimator, Selector)
        sigmas = self.known_sigmas(context)
        estimates = estimator.point_estimates(problem, penalty, context)
        lassos = estimator.choose(problem, penalty, context).fits
        if sigmas is None and problem.n > 2 * problem.p:
            sigmas = sigmas_from_all_columns(problem, context)
        elif sigmas is None:
            sigmas = sigmas_from_lassos(problem, lassos, context)
        found = truncations(problem, lassos.sparse, estimator.weights(problem)[0])
        estimates = replace(
            estimates, sigma_hat=sigmas, promise=Promise("projection", None, self._caveat(penalty))
        )
        _add_intervals(estimates, found, self.level)
        return estimates

    def _caveat(self, penalty: Penalty) -> str | None:
        is_fixed = penalty.kind == "fixed" or "sigma" in penalty.needs()
        if is_fixed and self.sigma == "known":
            return None
        if is_fixed:
            return "they are not exact, since sigma is estimated from y"
        if self.sigma == "known":
            return "they are not exact, since lambda depends on y"
        return "they are not exact, since lambda and sigma depend on y"


def truncations(problem: Problem, lassos: Sparse, weights: Floats) -> Truncations:
    """From the lassos' coefficients on the scaled columns, and each column's penalty weight."""
    found = np.full((3, len(problem.Y), problem.p), np.nan)
    for response in range(len(problem.Y)):
        support, coef = lassos.row(response)
        scaled = _on_scaled_columns(problem, response, support, coef, weights[support] > 0)
        found[:, response, support] = scaled / problem.columns.scales[support]
    return Truncations(*found)


def _on_scaled_columns(
    problem: Problem, response: int, support: Ints, coef: Floats, is_penalised: Bools
) -> Floats:
    """A row for each field of `Truncations`.

    Move y so that refit coefficient j changes, and all that is independent of it stays. The
    residual stays too, so no column enters. The lasso's coefficients move as the refit's do, and
    the selection lasts until a penalised one reaches 0.
    """
    root, _ = covariance_root(problem, response, support)
    covariance = root @ root.T
    variances = covariance.diagonal()
    if np.isnan(variances).any():
        return np.full((3, len(support)), np.nan)
    # Row j has the share of each coefficient that a unit rise of coefficient j adds.
    growth = (covariance / variances[:, None] / coef)[:, is_penalised]
    fastest = [growth.max(axis=1, initial=0), (-growth).max(axis=1, initial=0)]
    with np.errstate(divide="ignore"):
        return np.vstack([np.sqrt(variances), 1 / np.abs(fastest)])


def _add_intervals(estimates: Estimates, found: Truncations, level: float) -> None:
    coef = estimates.sparse.to_dense(found.sd.shape[1])
    sds = estimates.sigma_hat[:, None] * found.sd
    has_law = sds > 0
    centres, sd = coef[has_law], sds[has_law]
    below, above = found.below[has_law] / sd, found.above[has_law] / sd

    def by_column(values: Floats) -> Floats:
        table = np.full(coef.shape, np.nan)
        table[has_law] = values
        return table

    def limits_at(level: float) -> tuple[Floats, Floats]:
        down, up = truncated_normal.distances_to_limits(level, below, above)
        return by_column(centres - sd * down), by_column(centres + sd * up)

    pvalue = by_column(truncated_normal.two_sided_pvalue(centres / sd, below, above))
    estimates.set_intervals(np.full(coef.shape, np.nan), limits_at, pvalue, level)
