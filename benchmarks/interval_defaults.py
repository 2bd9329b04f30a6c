"""The coverage behind the defaults of selective intervals and the debiased lasso.

Each choice sees the same data. A cell is the coverage of 95% intervals in one design, and in
brackets their median length.
"""

from collections import defaultdict
from collections.abc import Iterator
from unittest.mock import patch

import numpy as np
from scipy.linalg import toeplitz

from benchmarks.harness import show
from simstudy.core.streams import streams_for
from simstudy.estimators.base import Penalty, with_residual_sd
from simstudy.estimators.columns import Columns
from simstudy.estimators.debiased import nodewise
from simstudy.estimators.debiased.debiased_lasso import DebiasedLasso
from simstudy.estimators.inference.noise_level import sigmas_from_all_columns, sigmas_from_lassos
from simstudy.estimators.inference.projection import projections
from simstudy.estimators.problem import Context, Problem
from simstudy.estimators.selectors.lasso import Lasso, PostLasso

N, DRAWS_OF_X, RESPONSES = 100, 25, 12
DESIGNS = {
    "Isotropic": np.eye(500),
    "Toeplitz 0.5": toeplitz(0.5 ** np.arange(500)),
    "Toeplitz 0.9": toeplitz(0.9 ** np.arange(500)),
    "Equicorrelated": (np.eye(500) + 1) / 2,
    "Toeplitz 0.5, p = 30": toeplitz(0.5 ** np.arange(30)),
}
RULES = {
    "fixed": Penalty.kinds["fixed"](value=80),
    "simulated": Penalty.kinds["simulated"](),
    "cv": Penalty.kinds["cv"](),
}
# Each is given the estimate of sigma that is being tried, as if that were known.
SELECTIVE = PostLasso(inference={"kind": "selective", "sigma": "known"})
DEBIASED = DebiasedLasso(sigma="known")
SHARES = (1, 0.5, 0.2, 0.1)

Intervals = tuple[np.ndarray, np.ndarray]  # Whether each covers, and its length


def draw(root: np.ndarray, seed: int) -> tuple[Problem, np.ndarray]:
    """The responses take turns: five coefficients of 1, five of 0.4, and ten scattered of 0.7."""
    rng, p = np.random.default_rng(seed), len(root)
    Xt, thetas = root @ rng.normal(size=(p, N)), np.zeros((RESPONSES, p))
    thetas[0::3, :5], thetas[1::3, :5] = 1, 0.4
    for theta in thetas[2::3]:
        theta[rng.choice(p, 10, replace=False)] = rng.choice([-0.7, 0.7], 10)
    return Problem(Columns(Xt, True, True), thetas @ Xt + rng.normal(size=(RESPONSES, N))), thetas


def noise_levels(
    problem: Problem, selector: Lasso, rule: Penalty, context: Context
) -> dict[str, np.ndarray]:
    lassos = selector.choose(problem, rule, context).fits
    return {
        "known": np.ones(RESPONSES),
        "the default rule's": selector.choose(problem, RULES["simulated"], context).sigma_hat,
        "the refit's": with_residual_sd(problem, lassos).sigma_hat,
        "the lasso's": sigmas_from_lassos(problem, lassos, context),
        "full OLS's": sigmas_from_all_columns(problem, context),
    }


def scored(intervals: tuple, truth: np.ndarray, counted: np.ndarray | bool = True) -> Intervals:
    _, lower, upper, _ = intervals
    counted = counted & ~np.isnan(lower)
    return ((lower <= truth) & (truth <= upper))[counted], (upper - lower)[counted]


def trials(root: np.ndarray, seed: int) -> Iterator[tuple[tuple[str, ...], Intervals]]:
    problem, thetas = draw(root, seed)
    columns, streams = problem.columns, streams_for(seed)
    for name, rule in RULES.items():
        for source, sigmas in noise_levels(problem, SELECTIVE, rule, Context(streams)).items():
            found = SELECTIVE.fit(problem, rule, Context(streams, sigmas=sigmas))
            truth = projections(columns, thetas @ columns.raw, found)
            yield ("Selective", name, source), scored(found.intervals, truth)
        for source, sigmas in noise_levels(problem, Lasso(), rule, Context(streams)).items():
            found = DEBIASED.fit(problem, rule, Context(streams, sigmas=sigmas))
            yield ("Debiased", name, source), scored(found.intervals, thetas, thetas != 0)
    for share in SHARES:
        afresh = Problem(Columns(columns.raw, True, True), problem.raw_Y)
        with patch.object(nodewise, "AUTO_SHARE", share):
            found = DebiasedLasso().fit(afresh, RULES["simulated"], Context(streams))
        key = f"Debiased, nodewise share {share}", "simulated", "the lasso's"
        yield key, scored(found.intervals, thetas, thetas != 0)


def cell(parts: list[Intervals]) -> str:
    hits, lengths = map(np.concatenate, zip(*parts, strict=True))
    return f"{hits.mean():.3f} ({np.median(lengths):.2f})" if len(hits) else ""


def main() -> None:
    found: dict[tuple[str, ...], dict[str, list[Intervals]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for design, covariance in DESIGNS.items():
        root = np.linalg.cholesky(covariance)
        for seed in range(DRAWS_OF_X):
            for choice, intervals in trials(root, seed):
                found[choice][design].append(intervals)
    rows = [[*choice, *map(cell, found[choice].values())] for choice in sorted(found)]
    title = "Coverage of the projection (selective) and of non-zero coefficients (debiased)"
    show(title, ["Method", "λ", "σ", *DESIGNS], rows)


if __name__ == "__main__":
    main()
