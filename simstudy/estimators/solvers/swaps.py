"""Good subsets with no proof: adding and swapping one column at a time."""

from collections.abc import Iterator

import numpy as np

from simstudy import kernels
from simstudy.arrays import Floats, Ints


class SubsetFit:
    """OLS of y on some independent columns of X, each of which began with that squared length."""

    def __init__(self, X: Floats, y: Floats, column_square: float, subset: Ints) -> None:
        self.X, self.y, self.column_square, self.subset = X, y, column_square, subset
        self.basis, self.triangle = np.linalg.qr(X[:, subset])
        self.residual = y - self.basis @ (y @ self.basis)
        self.rss = float(self.residual @ self.residual)

    def on(self, subset: Ints) -> "SubsetFit":
        return SubsetFit(self.X, self.y, self.column_square, np.sort(subset))

    def beats(self, other: "SubsetFit") -> bool:
        return self.rss < other.rss * (1 - kernels.subsets.TIE)

    def grown(self) -> "SubsetFit":
        """With the column that lowers the RSS most, if any is left to add."""
        gains = self._gains(self.residual @ self.X, self._left_over(self.basis.T @ self.X))
        if gains.max() == -np.inf:
            return self
        return self.on(np.append(self.subset, _first_largest(gains)))

    def swapped(self) -> "SubsetFit":
        """After the best exchange of a member for another column, again while that helps."""
        fit = self
        while (trial := fit._best_swap()).beats(fit):
            fit = trial
        return fit

    def _best_swap(self) -> "SubsetFit":
        # Row i is the direction that the fit loses with its i-th member.
        lost = np.linalg.inv(self.triangle)
        lost /= np.linalg.norm(lost, axis=1, keepdims=True)
        coordinates = self.basis.T @ self.X
        of_columns, of_y = lost @ coordinates, (lost @ (self.y @ self.basis))[:, None]
        scores = self.residual @ self.X + of_columns * of_y
        gains = self._gains(scores, self._left_over(coordinates) + of_columns**2) - of_y**2
        if gains.max(initial=0) <= 0:
            return self
        member, column = divmod(_first_largest(gains), gains.shape[1])
        return self.on(np.append(np.delete(self.subset, member), column))

    def _left_over(self, coordinates: Floats) -> Floats:
        return np.einsum("ij,ij->j", self.X, self.X) - (coordinates**2).sum(axis=0)

    def _gains(self, scores: Floats, squares: Floats) -> Floats:
        is_new = squares > kernels.subsets.NEARLY_COLLINEAR * self.column_square
        is_new[..., self.subset] = False
        return np.divide(scores**2, squares, out=np.full(scores.shape, -np.inf), where=is_new)


def _first_largest(gains: Floats) -> int:
    """Rounding does not decide between equal gains."""
    return int((gains >= gains.max() * (1 - 100 * kernels.subsets.TIE)).argmax())


def local_optima(
    X: Floats, y: Floats, column_square: float, known: list[Ints]
) -> Iterator[SubsetFit]:
    """For each size from 1, a subset that no swap improves.

    It is at least as good as the `known` one of that size, and as forward selection's.
    """
    forward = best = SubsetFit(X, y, column_square, np.empty(0, np.int64))
    for subset in known:
        forward, best = forward.grown(), best.grown()
        for rival in (forward, best.on(subset)):
            if rival.beats(best):
                best = rival
        best = best.swapped()
        yield best
