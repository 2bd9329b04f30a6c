"""Measures and diagnostics against their definitions, computed directly."""

import itertools

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, optimize, stats

import simstudy
from simstudy.estimators.columns import Columns
from simstudy.measures.eigenvalues import restricted_eigenvalue, sparse_eigenvalues


def test_measures_of_selection_and_of_new_data(study):
    names = [
        "exact_signs",
        "f1",
        "relative_risk",
        "relative_test_error",
        "pve",
        "sigma_ratio",
        "risk_over_rate",
    ]
    results = study(
        design="toeplitz", sigma=1.5, measures=names, estimators=["lasso", "post_fit_lasso"]
    )
    Sigma = linalg.toeplitz(0.5 ** np.arange(30))
    for row in results.replications.itertuples():
        theta, b = results.data(row.scenario, row.replication).theta, plain.dense(row, 30)
        e, signal = (b - theta) @ Sigma @ (b - theta) + row.offset**2, theta @ Sigma @ theta
        f1 = 2 * row.true_positives / (row.selected + 5)
        expected = [
            (np.sign(b) == np.sign(theta)).all(),
            f1,
            e / signal,
            1 + e / 2.25,
            1 - (e + 2.25) / (signal + 2.25),
        ]
        expected += [row.sigma_hat / 1.5, row.risk / (2.25 * 5 * np.log(30) / 40)]
        assert_allclose([getattr(row, name) for name in names], expected)


def test_the_naive_interval_is_that_of_ols_on_the_selected_columns(study):
    measures = [
        {"kind": kind, "target": "X2", "level": 0.9} for kind in ("coverage", "interval_length")
    ]
    results = study(C=[0.3, 1.5], estimators=["post_lasso"], measures=measures)
    assert (
        results.replications.interval_length.min() == 0 < results.replications.interval_length.max()
    )
    for row in results.replications.itertuples():
        X, y, _, theta = results.data(row.scenario, row.replication)
        half = 0
        if 1 in row.support:
            design = np.column_stack([X[:, row.support], np.ones(40)])
            variances = (
                np.linalg.lstsq(design, y)[1]
                / (39 - row.selected)
                * np.linalg.inv(design.T @ design).diagonal()
            )
            half = stats.norm.ppf(0.95) * variances[list(row.support).index(1)] ** 0.5
        assert row.interval_length == pytest.approx(2 * half)
        assert row.coverage == (abs(plain.dense(row, 30)[1] - theta[1]) <= half)


def test_double_selection_covers_where_single_selection_does_not(study):
    model = {"kind": "explicit", "values": [0.2, 0.25, 1]}
    results = study(
        n=200, design={"kind": "toeplitz", "rho": 0.7}, model=model, replications=600, measures=["coverage"],
        estimators=["post_double_selection", {"kind": "post_lasso", "keep": 0}],
    )  # fmt: skip
    coverage = results.summary.query("measure == 'coverage'").set_index("estimator").estimate
    assert coverage.post_double_selection == pytest.approx(0.95, abs=0.03)
    assert coverage.post_lasso < 0.85


def test_recoverable_agrees_with_the_whole_path(study):
    model = {"kind": "explicit", "values": [1, -0.7, 0.4]}
    results = study(
        n=30,
        p=[3, 8, 50],
        design=["isotropic", "toeplitz"],
        model=model,
        C=[0, 0.5, 3],
        replications=25,
        estimators=[],
        diagnostics=["recoverable"],
    )
    rows = results.diagnostics
    assert 0.3 < rows.recoverable.mean() < 0.9
    for row in rows.itertuples():
        X, y, _, theta = results.data(row.scenario, row.replication)
        coefs = simstudy.lasso_path(X, y).coefs
        stretches = np.vstack([coefs[:1], coefs[1:] + coefs[:-1]])
        assert row.recoverable == (np.sign(stretches) == np.sign(theta)).all(axis=1).any()


def conditions(C, q):
    C11, C21, C22 = C[:q, :q], C[q:, :q], C[q:, q:]
    squares = linalg.eigh(C21.T @ np.linalg.solve(C22, C21), C11, eigvals_only=True)
    return [
        np.abs(C21 @ np.linalg.solve(C11, np.ones(q))).max(),
        np.linalg.norm(C21, axis=1).max(),
        squares.max() ** 0.5,
    ]


def test_the_conditions_in_the_sample_and_in_the_population(study):
    names = ["irrepresentable", "c1", "c2"]
    results = study(
        p=12,
        design="toeplitz",
        estimators=[],
        diagnostics=names + [f"{name}_population" for name in names],
    )
    for row in results.diagnostics.itertuples():
        X = results.data(row.scenario, row.replication).X
        assert_allclose([getattr(row, name) for name in names], conditions(np.corrcoef(X.T), 5))
        assert_allclose(
            [getattr(row, f"{name}_population") for name in names],
            conditions(linalg.toeplitz(0.5 ** np.arange(12)), 5),
        )


def test_population_values_of_yang_and_yangs_examples():
    summary = (
        simstudy.run("yy-examples", reps=2, jobs=1, quiet=True)
        .summary.set_index(["measure", "case"])
        .estimate
    )
    assert_allclose(summary["irrepresentable_population"], [4 / 3, 1, 3 / 2, 1])
    assert_allclose(summary["c2_population"][["1a", "2a"]] ** 2, [8 / 9, 60 / 61])
    assert summary["c2"]["2b"] == 1


def test_empty_and_singular_blocks(study):
    design = {"kind": "dependent", "weights": [1], "residual": 0}
    model = {"kind": "explicit", "values": [1, 0, 1]}
    results = study(
        p=3,
        design=design,
        model=model,
        C=[0, 1],
        estimators=[],
        diagnostics=["irrepresentable", "recoverable"],
    )
    empty, singular = (results.diagnostics.query(f"C == {C}") for C in (0, 1))
    assert (empty.irrepresentable == 0).all()
    assert singular.irrepresentable.isna().all()
    assert singular.error.str.contains("collinear").all()
    assert not singular.recoverable.any()
    assert results.totals.failed == 0


def test_the_restricted_eigenvalue_against_a_general_optimiser():
    X, y = plain.problem(1, 20, 7, 0.6)
    Z, least = plain.prepared(X, y)[0], np.inf
    for signs in itertools.product((1, -1), repeat=3):
        parts = np.hstack([Z[:, :3] * signs, Z[:, 3:], -Z[:, 3:]])
        limits = [
            {"type": "eq", "fun": lambda d: d[:3].sum() - 1},
            {"type": "ineq", "fun": lambda d: 0.4 - d[3:].sum()},
        ]
        found = optimize.minimize(
            lambda d, A=parts: ((A @ d) ** 2).mean(),
            np.full(11, 0.05),
            bounds=[(0, None)] * 11,
            constraints=limits,
            tol=1e-12,
        )
        least = min(least, found.fun)
    assert restricted_eigenvalue(
        Columns(X.T.copy(), True, True), np.arange(3), 0.4
    ) == pytest.approx((3 * least) ** 0.5, rel=1e-5)


def test_sparse_eigenvalues_against_singular_values():
    X, y = plain.problem(2, 20, 8)
    Z = plain.prepared(X, y)[0]
    values = [
        linalg.svdvals(Z[:, [0, 1, *rest]]) ** 2 / 20
        for rest in itertools.combinations(range(2, 8), 2)
    ]
    assert_allclose(
        sparse_eigenvalues(Columns(X.T.copy(), True, True), np.arange(2), 2),
        [np.min(values), np.max(values)],
    )


def test_the_theorems_quantities(study):
    measures = [
        "penalty_dominates",
        "oracle_distance",
        "oracle_missed",
        "oracle_extra",
        "oracle_selected",
        "separated",
    ]
    measures += [
        "error_bound",
        "sparsity_bound",
        "perfect_selection_condition",
        "noise_within_bound",
    ]
    diagnostics = ["oracle_dimension", "approximation_error", "restricted_eigenvalue"]
    results = study(
        n=80,
        p=10,
        model=["parametric", "nonparametric"],
        C=[0.6, 1.2],
        estimators=["lasso"],
        measures=measures,
        diagnostics=diagnostics,
        replications=10,
    )
    rows = results.replications.merge(
        results.diagnostics[["scenario", "replication", *diagnostics]]
    )
    assert 0 < rows.oracle_selected.mean() < 1
    assert (rows.perfect_selection_condition == rows.oracle_selected).all()
    for row in rows.itertuples():
        X, y, f, theta = results.data(row.scenario, row.replication)
        Z, signal, scales = plain.prepared(X, f)
        beta, b = (
            plain.oracle(Z, signal, signal, np.flatnonzero(theta), 1),
            plain.dense(row, 10) * scales,
        )
        s, c_s, kappa = (
            np.count_nonzero(beta),
            (plain.rss(Z, signal, beta) / 80) ** 0.5,
            row.restricted_eigenvalue,
        )
        score = np.abs(Z.T @ (y - f)).max()
        assert (row.oracle_dimension, row.approximation_error) == pytest.approx((s, c_s**2))
        assert (row.oracle_missed, row.oracle_extra) == (
            (b[beta != 0] == 0).sum(),
            (b[beta == 0] != 0).sum(),
        )
        assert row.penalty_dominates == (row.lam >= 1.05 * 2 * score)
        assert row.oracle_distance == pytest.approx(np.linalg.norm(Z @ (b - beta)) / 80**0.5)
        assert row.separated == (np.abs(beta[beta != 0]).min() > 2 * np.abs(b - beta).max())
        assert row.error_bound == pytest.approx(
            (1 + 1 / 1.05) * row.lam * s**0.5 / (80 * kappa) + 2 * c_s
        )
        L = (2 * 41 / kappa + 3 * 42 * 80 * c_s / (row.lam * s**0.5)) ** 2
        assert row.sparsity_bound == pytest.approx(s * np.linalg.eigvalsh(Z.T @ Z / 80).max() * L)
        true, half = theta != 0, row.lam / 2
        smallest = np.linalg.eigvalsh(Z[:, true].T @ Z[:, true] / 80).min()
        weakest = np.abs(theta * scales)[true].min() - half * true.sum() ** 0.5 / (smallest * 80)
        assert row.noise_within_bound == (
            score / 80**0.5 <= min(80**0.5 * smallest * weakest, 0.9 * half / 80**0.5)
        )


def test_nearly_orthogonal_compares_the_largest_correlation_with_its_bound(study):
    results = study(
        n=20_000,
        p=70,
        model={"s": 1},
        estimators=[],
        diagnostics=[{"kind": "nearly_orthogonal", "c": 1.3}],
        replications=12,
    )
    rows = results.diagnostics
    largest = [
        np.abs(np.corrcoef(results.data(row.scenario, row.replication).X.T) - np.eye(70)).max()
        for row in rows.itertuples()
    ]
    expected = np.array(largest) < 1 / (5 * 2.3 / 0.3)
    assert 0 < expected.sum() < len(expected)
    assert (rows.nearly_orthogonal == expected).all()
