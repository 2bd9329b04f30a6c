"""Updating estimates of the noise level from the fits that they lead to."""

import math
from typing import NamedTuple

from simstudy.arrays import Bools, Floats, Ints, Sparse
from simstudy.kernels.bundles import bundle
from simstudy.kernels.factor import Factor, emit
from simstudy.kernels.gram import Gram
from simstudy.kernels.jit import inlined, kernel, merged
from simstudy.kernels.lasso import Active, Lassos, Solutions, residual_sums, solve_job

_FAR = 10.0  # About this many columns change in an update that is worth a sweep of its own.


@bundle
class Rule(NamedTuple):
    """A response's penalty is `unit` times its estimate, and at least its floor."""

    unit: float
    floors: Floats
    estimates: Floats  # Updated in place
    lowest: Floats  # No update takes an estimate below this.
    highest: Floats  # No update takes an estimate above this.
    updates: int
    on_refit: bool  # Whether the RSS is that of the OLS refit
    dof: bool  # Whether the RSS is divided by its degrees of freedom, or by n
    n: int
    freedom: int  # The residual degrees of freedom of the empty model


@inlined
def _update(rule: Rule, response: int, size: int, rss: float) -> bool:
    """Whether the estimate moves. It does not if the fit leaves no degrees of freedom."""
    if size >= rule.freedom:
        return False
    estimate = math.sqrt(rss / (rule.freedom - size if rule.dof else rule.n))
    estimate = min(max(estimate, rule.lowest[response]), rule.highest[response])
    moves = abs(estimate - rule.estimates[response]) > 1e-12 * rule.estimates[response]
    if moves:
        rule.estimates[response] = estimate
    return moves


@kernel
def update(rule: Rule, responses: Ints, sizes: Ints, rss: Floats, moves: Bools) -> None:
    """One update from any selector's fits. `moves` comes in saying which of them were solved."""
    for i in range(len(responses)):
        moves[i] = moves[i] and _update(rule, responses[i], sizes[i], rss[i])


@merged
def _fit(
    gram: Gram, factor: Factor, active: Active, batch: Lassos, rule: Rule, job: int, out: Solutions
) -> float:
    """Solve at the present estimate, and return the RSS that the next one rests on."""
    batch.lams[job] = max(rule.unit * rule.estimates[job], rule.floors[job])
    solve_job(gram, factor, active, batch, job, out)
    out.rss[job], out.refit_rss[job] = residual_sums(gram, factor, active, batch, job)
    return out.refit_rss[job] if rule.on_refit else out.rss[job]


@kernel
def settle_lassos(
    gram: Gram,
    factor: Factor,
    active: Active,
    batch: Lassos,
    rule: Rule,
    out: Solutions,
    refits: Sparse,
) -> None:
    """Make every update for each response, and write its last lasso and that one's OLS refit.

    While an update moves a solution further than its neighbour's is, all the responses take it in
    one sweep. After that, each finishes on its own.
    """
    jobs, left = len(batch.lams), rule.updates
    while left > 0:
        left -= 1
        changes = 0.0
        for job in range(jobs):
            rss = _fit(gram, factor, active, batch, rule, job, out)
            before = rule.estimates[job]
            if out.optimal[job] and _update(rule, job, factor.size[0], rss):
                changes += factor.size[0] * abs(1 - rule.estimates[job] / before)
        if not changes > _FAR * jobs:
            break
    for job in range(jobs):
        for made in range(left + 1):
            rss = _fit(gram, factor, active, batch, rule, job, out)
            if not (made < left and out.optimal[job] and _update(rule, job, factor.size[0], rss)):
                break
        emit(factor, factor.size[0], active.coef, out.sparse, job)
        emit(factor, factor.size[0], factor.span, refits, job)
