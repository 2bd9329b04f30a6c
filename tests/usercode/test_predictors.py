"""Fits that have only a `predict`, or a selection or intervals of their own."""

import time

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import simstudy


def by_estimator(results, measure):
    return results.replications.pivot(index="replication", columns="estimator", values=measure)


def test_a_predictor_is_scored_like_the_same_fit_with_coefficients(study, capsys):
    estimators = [LinearRegression, make_pipeline(StandardScaler(), LinearRegression())]
    measures = ["test_error", {"kind": "model_error", "rows": 100_000}, "f1"]
    results = study(
        p=6, design="toeplitz", estimators=estimators, measures=measures, replications=3
    )
    for measure, tolerance in (("risk", 1e-9), ("test_error", 1e-9), ("model_error", 0.02)):
        assert_allclose(*by_estimator(results, measure).to_numpy().T, rtol=tolerance)
    rows = results.replications.query("estimator == 'Pipeline'")
    assert rows[["selected", "l2_error", "f1", "offset", "coef", "error"]].isna().all(axis=None)
    assert "bias" not in set(results.summary.query("estimator == 'Pipeline'").measure)
    assert capsys.readouterr().err.count("for Pipeline, with no coefficients: l2_error") == 1


def test_fit_returns_a_predictor():
    X = np.random.default_rng(0).normal(size=(30, 2))
    search = GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1, 3]})
    found = simstudy.fit(X, X[:, 0], search)
    assert_allclose(found.predict(X[:4]), search.fit(X, X[:, 0]).predict(X[:4]))
    assert np.isnan(found.coef).all()


def test_a_classifier_keeps_its_coefficients_and_is_scored_by_its_classes(study):
    def binary(n, rng):
        X = rng.normal(size=(2 * n, 3))
        y = X[:, 0] + rng.logistic(size=2 * n) > 0
        return {"X": X[:n], "y": y[:n], "theta": [1, 0, 0], "test": {"X": X[n:], "y": y[n:]}}

    def mistakes(model, test):
        return 1 - model.score(test["X"], test["y"])

    rows = study(
        p=None, data=binary, estimators=[LogisticRegression], measures=["test_error", mistakes]
    ).replications
    assert_allclose(rows.test_error, rows.mistakes)
    assert (rows.selected == 3).all()


def test_a_failing_predict_fails_its_own_fit(study):
    def wrong(X, y):
        return {"predict": lambda rows: rows}

    rows = study(estimators=["oracle", wrong]).replications
    assert (
        rows.error.str.contains("predictions of shape", na=False) == (rows.estimator == "wrong")
    ).all()


@pytest.mark.parametrize("selected", [[0, 1, 7], np.isin(range(30), [0, 1, 7])])
def test_a_fits_own_selection_and_limits_are_what_is_measured(study, selected):
    def own(X, y):
        return {
            "coef": np.ones(30),
            "selected": selected,
            "lower": np.full(30, 0.5),
            "upper": np.full(30, 3.0),
        }

    measures = [
        "true_zeros",
        "false_zeros",
        "fdp",
        "power",
        "interval_length",
        {"kind": "coverage", "target": 9},
    ]
    row = study(estimators=[own], measures=measures).replications.iloc[0]
    names = [
        "selected",
        "true_zeros",
        "false_zeros",
        "fdp",
        "power",
        "interval_length",
        "coverage",
        "l2_error",
    ]
    assert row[names].tolist() == pytest.approx([3, 24, 3, 1 / 3, 0.4, 2.5, 0, 5])


def test_a_measure_gets_what_the_estimator_returned(study):
    def with_history(X, y):
        return {"coef": X[0], "history": [3.0, 2.0], "method": "mine"}

    def steps(history):
        return len(history)

    def first_prediction(predict, X, coef, intercept):
        return predict(X[:1])[0] - X[0] @ coef - intercept

    results = study(estimators=["lasso", with_history], measures=[steps, first_prediction])
    assert by_estimator(results, "steps").mean().tolist() == pytest.approx([np.nan, 2], nan_ok=True)
    assert_allclose(results.replications.first_prediction, 0, atol=1e-12)


def test_seconds_are_processor_time_with_shared_work_included(study, monkeypatch):
    """On a clock that only the lasso's rule and the user's estimator move."""
    from simstudy.estimators.rules.fixed import Fixed

    clock, choose = [0.0], Fixed.choose

    def slow_choice(*arguments):
        clock[0] += 2
        return choose(*arguments)

    def own(X, y, lam):
        time.tick(3)
        return X[0]

    monkeypatch.setattr(Fixed, "choose", slow_choice)
    monkeypatch.setattr(time, "process_time", lambda: clock[0])
    monkeypatch.setattr(
        time, "tick", lambda seconds: clock.append(clock.pop() + seconds), raising=False
    )
    results = study(
        C=[1, 2],
        penalty={"kind": "fixed", "value": 9},
        estimators=["lasso", "post_lasso", own],
        measures=["seconds"],
    )
    assert set(zip(results.replications.estimator, results.replications.seconds, strict=True)) == {
        ("lasso", 2),
        ("post_lasso", 2),
        ("own", 5),
    }
