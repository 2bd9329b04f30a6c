"""The arrays that the compiled solver works in."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from simstudy import kernels

if TYPE_CHECKING:
    from simstudy.kernels.factor import Factor
    from simstudy.kernels.gram import Gram
    from simstudy.kernels.lasso import Active


class Workspace(NamedTuple):
    gram: Gram  # The rows of Z'Z that are known so far
    factor: Factor  # The active columns, and the factor of their Gram matrix
    active: Active  # The present solution

    def clear(self) -> None:
        """Go back to the zero solution of a plain lasso. The Gram rows stay."""
        kernels.factor.reset(self.factor)
        self.active.required_sign.fill(0.0)


def new_workspace(gram: Gram, most: int) -> Workspace:
    """With room for `most` active columns."""
    factor = kernels.factor.new_factor(gram, most)
    return Workspace(gram, factor, kernels.lasso.new_active(factor))
