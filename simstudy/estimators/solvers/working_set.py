"""A growing subset of a large X's columns, with its own Gram matrix.

A solution on the subset is the solution on all of X once no other column's gradient exceeds its
bound, and one matrix product checks that for many solutions together.
"""

import numpy as np

from simstudy import kernels
from simstudy.arrays import Floats, Ints, Sparse, aligned, aligned_zeros, padded
from simstudy.estimators.problem import Problem
from simstudy.estimators.solvers.workspace import Workspace, new_workspace

_FEWEST_ADDED = 48
_NEARLY = 0.85  # A column is added only if its gradient is at least this share of its bound.


class WorkingSet:
    """Its users `extend` it, solve in its `workspace`, and `verify` the solutions, in turn."""

    def __init__(self, problem: Problem, most: int) -> None:
        self._problem, self._most = problem, most
        self._members: Ints = np.zeros(0, np.int64)
        self._Z: Floats = np.empty((0, problem.Y.shape[1]))
        self._products: Floats = np.zeros((0, 0))
        self.workspace: Workspace
        self._outside = problem.columns.scales > 0
        self._rounding = 10 * kernels.lasso.ROUNDING * np.abs(problem.scores).max(axis=1)
        self._add(self._members)

    @property
    def complete(self) -> bool:
        return not self._outside.any()

    def narrow(self, rows: Floats, padding: float) -> Floats:
        """The members' entries of vectors over all columns."""
        out = np.full((len(rows), len(self._Z)), padding)
        out[:, : len(self._members)] = rows[:, self._members]
        return out

    def widen(self, sparse: Sparse) -> Sparse:
        """Solutions on the members, as solutions on all columns."""
        return sparse._replace(support=self._members[sparse.support].astype(np.int32)).in_order()

    def extend(self, gradients: Floats, bounds: Floats) -> None:
        """Add the columns that press hardest on their bounds, and some that nearly do."""
        if self.complete or not len(gradients):
            return
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = np.abs(gradients) / (bounds + self._rounding.min())
            pressure = np.fmax.reduce(ratios, axis=0)[: len(self._outside)]
        pressure = np.where(self._outside, np.nan_to_num(pressure, nan=np.inf), 0)
        room = max(_FEWEST_ADDED, len(self._members) // 2, int(self.workspace.factor.size[0]))
        cut = np.partition(pressure, -room)[-room] if room < len(pressure) else 0
        cut *= 1 - 1e-9  # Columns that are equal but for rounding come in together.
        added = np.flatnonzero(pressure >= max(cut, _NEARLY))
        if len(self._members) + len(added) > len(pressure) / 2:  # Screening has stopped paying.
            added = np.flatnonzero(self._outside)
        if len(added):
            self._add(added)

    def verify(
        self, sparse: Sparse, responses: Ints, bounds: Floats, ties: bool = True
    ) -> tuple[int, Floats]:
        """How many of the leading solutions hold on all of X, and the gradients to go on from.

        Where one does not hold, or (with `ties`) another column sits on its bound, the set grows.
        """
        if self.complete or not len(responses):
            return len(responses), np.zeros((0, 0))
        residuals = self._problem.Y[responses] - sparse.to_dense(len(self._Z)) @ self._Z
        gradients = self._problem.columns.products(residuals)
        excess = (np.abs(gradients) - bounds)[:, : len(self._outside)]
        rounding = self._rounding[responses, None]
        margin = -rounding if ties else 100 * rounding
        wrong = ((excess > margin) & self._outside).any(axis=1)
        if not wrong.any():
            return len(responses), gradients[-1:]
        first = int(wrong.argmax())
        # Later solutions on a path rest on the wrong one, so they say little.
        rows = wrong if ties else slice(first, first + 1)
        self.extend(
            np.abs(gradients[rows]) + 2 * self._rounding[responses[rows], None], bounds[rows]
        )
        return first, np.zeros((0, 0))

    def _add(self, added: Ints) -> None:
        problem, old = self._problem, len(self._members)
        self._members = np.append(self._members, added)
        self._outside[added] = False
        count = len(self._members)
        width = padded(max(count, 1))
        Z, products = aligned(width, self._Z.shape[1]), aligned_zeros(width, width)
        Z[:old], Z[count:] = self._Z[:old], 0
        new = Z[old:count]
        problem.columns.copy_into(new, added)
        products[:old, :old] = self._products[:old, :old]
        products[old:count, old:count] = new @ new.T
        cross = new @ Z[:old].T
        products[old:count, :old] = cross
        products[:old, old:count] = cross.T
        self._Z, self._products = Z, products
        self.scores = self.narrow(problem.scores, 0.0)
        workspace = new_workspace(kernels.gram.full_gram(Z, problem.n, products), self._most)
        if old:
            _, factor, active = self.workspace
            kernels.lasso.carry_over(factor, active, workspace.factor, workspace.active)
        self.workspace = workspace
