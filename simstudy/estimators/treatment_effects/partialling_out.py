"""Partialling out, and its cross-fitted form, double machine learning."""

from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from simstudy.arrays import Bools, Floats, Sparse
from simstudy.core.component import Layout
from simstudy.core.errors import OptionError
from simstudy.core.memo import Memo
from simstudy.estimators import least_squares
from simstudy.estimators.base import Penalty
from simstudy.estimators.columns import Columns
from simstudy.estimators.estimates import Estimates
from simstudy.estimators.fits import NOT_OPTIMAL, unscaled
from simstudy.estimators.inference.sandwich import robust_error
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.rules.fixed import Fixed
from simstudy.estimators.selectors.lasso import PostLasso
from simstudy.estimators.treatment_effects.base import NO_VARIATION, TreatmentEstimator


class _PostLassos(NamedTuple):
    """The first axis has the fit to y and then that to the target; the second, the responses."""

    coef: Floats
    offsets: Floats
    lam: Floats  # For each response alone, as is `solved`
    solved: Bools

    def predictions(self, Xt: Floats) -> Floats:
        used = self.coef.any(axis=(0, 1))
        return self.offsets[..., None] + self.coef[..., used] @ Xt[used]


class PartiallingOut(TreatmentEstimator):
    """OLS of y's post-lasso residual on the `target`'s; `folds` cross-fits the residuals."""

    kind = "partialling_out"
    folds: int = Field(1, ge=1)
    se: Literal["classical", "hc1", "hc3"] | None = None  # By default classical; with folds, hc1

    def check(self, layout: Layout) -> None:
        super().check(layout)
        if self.folds > layout.n:
            raise OptionError("folds", f"{self.folds} folds need as many rows, not {layout.n}")
        if self._training_rows(layout.n) < 3:
            raise OptionError("folds", "each fit needs at least 3 rows")
        PostLasso(keep=self.keep).check(layout._replace(n=self._training_rows(layout.n)))

    def _training_rows(self, n: int) -> int:
        """The fewest that any fit has."""
        return n if self.folds == 1 else n * (self.folds - 1) // self.folds

    def fit(self, problem: Problem, penalty: Penalty, context: Context) -> Estimates:
        columns, target = problem.columns, self.column(problem)
        if self.folds == 1:
            fits = self._post_lassos(problem, penalty, context)
            predictions = fits.predictions(columns.raw)
        else:
            fits, predictions = self._cross_fitted(problem, penalty, context)
        y_left, target_left = problem.raw_Y - predictions[0], columns.raw[target] - predictions[1]
        if columns.intercept:
            y_left -= y_left.mean(axis=1, keepdims=True)
            target_left -= target_left.mean(axis=1, keepdims=True)
        is_void = self.is_spanned(problem, target_left)
        if self.folds == 1:  # Then an exact fit of y says nothing of the target's part in it.
            is_void |= (fits.coef[0] != 0).sum(axis=1) >= problem.n - columns.intercept
        variation = np.where(is_void, np.inf, (target_left**2).sum(axis=1))
        effects = (y_left * target_left).sum(axis=1) / variation
        errors = y_left - effects[:, None] * target_left

        # y = (its fit) + effect * (the target less its fit), which is linear in the columns.
        coef = fits.coef[0] - effects[:, None] * fits.coef[1]
        coef[:, target] = effects
        offsets = problem.means - coef @ columns.means
        sigma_hat = np.sqrt((errors**2).sum(axis=1) / (problem.n - 1 - columns.intercept))
        failures = dict.fromkeys(np.flatnonzero(is_void).tolist(), NO_VARIATION)
        failures |= dict.fromkeys(np.flatnonzero(~fits.solved).tolist(), NOT_OPTIMAL)
        estimates = Estimates(Sparse.from_dense(coef), offsets, fits.lam, sigma_hat, failures)

        se = np.where(is_void, np.nan, sigma_hat / np.sqrt(variation))
        kind = self.se or ("classical" if self.folds == 1 else "hc1")
        if kind != "classical":
            for row in np.flatnonzero(~is_void):
                left = target_left[row]
                se[row] = robust_error(kind, left[None], columns.intercept, left, errors[row])
        return self.with_interval(estimates, problem, se)

    def _post_lassos(self, problem: Problem, penalty: Penalty, context: Context) -> _PostLassos:
        controls = self.controls(problem, penalty, context)
        of_y = unscaled(problem, least_squares.ols_on(problem, controls.for_y))
        of_target = unscaled(*self.target_on(problem, controls.for_target))
        coef = np.array([sparse.to_dense(problem.p) for sparse, _ in (of_y, of_target)])
        return _PostLassos(coef, np.array([of_y[1], of_target[1]]), controls.lam, controls.solved)

    def _cross_fitted(
        self, problem: Problem, penalty: Penalty, context: Context
    ) -> tuple[_PostLassos, Floats]:
        """The mean of the folds' fits, and each row's predictions by the fits that lacked it."""
        columns, n = problem.columns, problem.n
        fold_of = context.streams.stream("cross-fitting", n).generator().permutation(n) % self.folds
        predictions, folds = np.empty((2, len(problem.Y), n)), []
        for fold in range(self.folds):
            rows = fold_of != fold
            Xt = columns.raw.compress(rows, axis=1)
            storage = columns.storage.shared(("cross-fitting", Xt.shape), Memo)
            training = Columns(
                Xt, columns.intercept, columns.standardize, columns.layout.names, storage
            )
            rule = penalty
            if isinstance(penalty, Fixed):  # RSS grows with the rows, and so must lambda.
                rule = Fixed(value=penalty.value * rows.mean())
            Y = problem.raw_Y.compress(rows, axis=1)
            fits = self._post_lassos(Problem(training, Y), rule, context)
            predictions[..., ~rows] = fits.predictions(columns.raw[:, ~rows])
            folds.append(fits)
        coef, offsets, lam, solved = zip(*folds, strict=True)
        means = [np.mean(values, axis=0) for values in (coef, offsets, lam)]
        return _PostLassos(means[0], means[1], means[2], np.all(solved, axis=0)), predictions
