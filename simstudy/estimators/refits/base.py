"""What every refit must provide."""

from typing import Any, ClassVar

from simstudy.arrays import Bools
from simstudy.core.component import Component
from simstudy.estimators.fits import Fits
from simstudy.estimators.problem import Problem


class Refit(Component):
    """A second step, from a selector's fits to the final ones.

    A subclass provides `kind`, its options and `apply`, in any module of this folder. A selector
    then takes it as `refit: KIND` or `refit: {kind: KIND, OPTION: VALUE}`.
    """

    family = "refit"
    kinds: ClassVar[dict[str, Any]] = {}
    is_least_squares: ClassVar[bool] = True  # Whether the result is OLS on its own columns
    needs_lasso_penalty: ClassVar[bool] = False  # Whether it reads `Fits.level`

    def apply(self, problem: Problem, fits: Fits, kept: Bools | None) -> Fits:
        """A final fit for each of `fits`. The columns marked in `kept` must stay in it."""
        raise NotImplementedError
