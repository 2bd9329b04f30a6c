"""SCAD and MCP, by local linear approximation: a sequence of weighted lassos."""

import numpy as np

from simstudy.arrays import Floats, Sparse
from simstudy.kernels.factor import Factor, add_column, empty
from simstudy.kernels.gram import Gram
from simstudy.kernels.jit import kernel, step
from simstudy.kernels.lasso import (
    OPTIMAL,
    Active,
    Lassos,
    Solutions,
    optimise,
    record,
    set_bounds,
)
from simstudy.kernels.vectors import peak

_MOST_ROUNDS = 100_000


@step
def _start_from(gram: Gram, factor: Factor, active: Active, starts: Sparse, row: int) -> None:
    """Make a row of `starts` the present coefficients."""
    empty(factor)
    for entry in range(starts.indptr[row], starts.indptr[row + 1]):
        if add_column(gram, factor, np.int64(starts.support[entry])):
            active.coef[factor.size[0] - 1] = starts.coef[entry]


@step
def _reweigh(
    factor: Factor, active: Active, full: Floats, bends: Floats, flat: float, gamma: float
) -> float:
    """Set each member's bound to the penalty's slope at its coefficient: the largest change.

    The slope is `full` up to `flat` thresholds from zero, and falls to 0 at `gamma` thresholds.
    A column's threshold is `full` over its entry of `bends`.
    """
    moved = 0.0
    for i in range(factor.size[0]):
        column = factor.members[i]
        slope = (gamma * full[column] - bends[column] * abs(active.coef[i])) / (gamma - flat)
        slope = min(max(slope, 0.0), full[column])
        moved = max(moved, abs(slope - active.bounds[column]))
        active.bounds[column] = slope
    return moved


@kernel
def descend(
    gram: Gram,
    factor: Factor,
    active: Active,
    batch: Lassos,
    shape: tuple[float, float],
    bends: Floats,
    lassos: Sparse,
    full: Floats,
    out: Solutions,
) -> None:
    """From each job's lasso, reweigh and solve until the weights settle. `full` is work space."""
    for job in range(len(batch.lams)):
        scores = batch.scores[batch.responses[job]]
        settled = OPTIMAL * peak(scores) / 10
        _start_from(gram, factor, active, lassos, job)
        set_bounds(gram, factor, active, batch, job)
        for column in range(len(full)):
            full[column] = active.bounds[column]
        _reweigh(factor, active, full, bends, shape[0], shape[1])
        out.optimal[job] = False
        for _ in range(_MOST_ROUNDS):
            if not optimise(gram, factor, active, scores)[0]:
                break
            moved = _reweigh(factor, active, full, bends, shape[0], shape[1])
            for column in range(len(full)):  # A column that has left pays in full again.
                if factor.position[column] < 0:
                    active.bounds[column] = full[column]
            if moved <= settled:
                out.optimal[job] = True
                break
        if not out.optimal[job]:
            empty(factor)
        record(gram, factor, active, batch, job, out)
