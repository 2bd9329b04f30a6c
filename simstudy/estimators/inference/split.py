"""Sample splitting: one half of the rows selects, and the other half estimates."""

from dataclasses import replace

import numpy as np

from simstudy.arrays import Bools, Sparse
from simstudy.core.component import Layout
from simstudy.core.errors import InputError, OptionError
from simstudy.core.memo import Memo
from simstudy.core.signals import Signals
from simstudy.estimators import least_squares
from simstudy.estimators.base import EstimatorWithInference, Penalty, with_residual_sd
from simstudy.estimators.columns import Columns
from simstudy.estimators.estimates import Estimates, Promise
from simstudy.estimators.fits import report
from simstudy.estimators.inference.base import Inference
from simstudy.estimators.inference.naive import classical_errors
from simstudy.estimators.inference.wald import add_wald_intervals
from simstudy.estimators.problem import Context, Problem

_FEWEST_ROWS = 6  # Half of them leave a degree of freedom after an intercept and one column.


class Split(Inference):
    """Selects on a random half of the rows, and gives OLS and its intervals on the other half.

    They are for the projection of f on the selected columns over that other half, whatever the
    selector and its rule. With an odd number of rows, the extra one goes to OLS.
    """

    kind = "split"

    def check_estimator(self, estimator: EstimatorWithInference, layout: Layout) -> None:
        if layout.n < _FEWEST_ROWS:
            raise OptionError(
                "inference", f"`split` needs {_FEWEST_ROWS} rows or more, not {layout.n}"
            )
        selector = estimator.without_inference()
        selector.check(layout)
        _check_on_half(selector, layout)

    def infer(
        self,
        estimator: EstimatorWithInference,
        problem: Problem,
        penalty: Penalty,
        context: Context,
    ) -> Estimates:
        sigmas = self.known_sigmas(context)
        if estimator.uses_penalty:
            _check_on_half(penalty, problem.columns.layout)
        is_first, first, second = problem.shared("halves", lambda: _halves(problem, context))
        chosen = estimator.point_estimates(first, penalty, _context_on(is_first, context))
        members = chosen.sparse.to_dense(problem.p) != 0
        fits = least_squares.ols_on(second, members)
        estimates = report(second, fits, with_residual_sd(second, fits).sigma_hat)
        estimates = replace(
            estimates,
            lam=chosen.lam,
            errors=estimates.errors | chosen.errors,
            extras=chosen.extras,
            selected=Sparse.from_dense(members.astype(float)),
            promise=Promise("projection", ~is_first),
        )
        se, freedom = classical_errors(second, fits.sparse, sigmas)
        # OLS drops a column that others span on this half, and they then carry its effect.
        varying = np.count_nonzero(members & (second.columns.scales > 0), axis=1)
        se[fits.sparse.sizes < varying] = np.nan
        add_wald_intervals(estimates, se, self.level, freedom)
        return estimates


def _check_on_half(component: EstimatorWithInference | Penalty, layout: Layout) -> None:
    half = layout._replace(n=layout.n // 2)
    try:
        component.check(half)
    except InputError as error:
        raise OptionError("inference", f"`split` selects on {half.n} rows, and {error}") from None


def _halves(problem: Problem, context: Context) -> tuple[Bools, Problem, Problem]:
    """The rows that select, and the data on them and on the others. All estimators share them."""
    order = context.streams.stream("split", problem.n).generator().permutation(problem.n)
    is_first = order < problem.n // 2
    columns = problem.columns

    def half(name: str, rows: Bools) -> Problem:
        storage = columns.storage.shared(name, Memo)
        Xt, names = columns.raw.compress(rows, axis=1), columns.layout.names
        on_rows = Columns(Xt, columns.intercept, columns.standardize, names, storage)
        return Problem(on_rows, problem.raw_Y.compress(rows, axis=1))

    return is_first, half("first half", is_first), half("second half", ~is_first)


def _context_on(rows: Bools, context: Context) -> Context:
    """With the truth cut down to these rows, for an oracle."""
    whole = context.signals
    if whole is None:
        return context

    def signals() -> Signals:
        truth = whole()
        return truth._replace(shapes=truth.shapes.compress(rows, axis=1))

    return replace(context, signals=signals)
