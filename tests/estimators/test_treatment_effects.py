"""Double selection and partialling out, against published answers and plain NumPy."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import simstudy
from simstudy.core.streams import streams_for


@pytest.mark.parametrize(
    ("estimator", "options", "published"),
    [
        ("partialling_out", {}, (-0.04981, 0.01394)),
        ("post_double_selection", {"se": "hc1"}, (-0.05001, 0.01579)),
    ],
)
def test_the_answers_of_hdm_on_the_growth_data(data_file, estimator, options, published):
    X = pd.read_csv(data_file("growth.csv")).drop(columns="intercept")
    y = X.pop("Outcome")
    found = simstudy.fit(X, y, estimator, target="gdpsh465", **options)
    target = found.columns.index("gdpsh465")
    coef, se = found.coef[target], found.se[target]
    assert (coef, se) == pytest.approx(published, abs=5e-6)
    assert_allclose([found.lower[target], found.upper[target]], stats.norm.interval(0.95, coef, se))
    assert found.pvalue[target] == pytest.approx(2 * stats.norm.sf(abs(coef) / se))
    assert np.isnan(np.delete(found.pvalue, target)).all()


def confounded():
    rng = np.random.default_rng(0)
    controls = 3 + 2 * rng.normal(size=(90, 40))
    treatment = controls[:, 0] - controls[:, 1] + rng.normal(size=90)
    y = 1 + 0.5 * treatment + controls[:, 1] + controls[:, 2] + rng.normal(size=90)
    return np.column_stack([treatment, controls]), y


def sandwich(design, y, kind, size):
    """The first coefficient and its standard error."""
    weights = np.linalg.pinv(design)
    errors = y - design @ weights @ y
    if kind != "hc1":
        errors /= 1 - (design @ weights).diagonal()
    else:
        errors *= (len(y) / (len(y) - size)) ** 0.5
    return weights[0] @ y, np.linalg.norm(weights[0] * errors)


@pytest.mark.parametrize("kind", ["hc1", "hc3", None])
def test_the_errors_of_double_selection(kind):
    X, y = confounded()
    found = simstudy.fit(X, y, "post_double_selection", target=0, se=kind)
    design = np.column_stack([X[:, found.support], np.ones(90)])
    expected = sandwich(design, y, kind, len(found.support))
    assert (found.coef[0], found.se[0]) == pytest.approx(expected)


@pytest.mark.parametrize("rule", ["plugin", "bic"])
def test_cross_fitting_predicts_each_row_from_the_other_folds(rule):
    X, y = confounded()
    fold_of = streams_for(0).stream("cross-fitting", 90).generator().permutation(90) % 3
    left = np.array([y, X[:, 0]])
    for fold in range(3):
        held = fold_of == fold
        for values, original in zip(left, (y, X[:, 0]), strict=True):
            fit = simstudy.fit(X[~held, 1:], original[~held], "post_lasso", penalty=rule)
            values[held] -= fit.predict(X[held, 1:])
    found = simstudy.fit(X, y, "partialling_out", target=0, folds=3, penalty=rule)
    expected = sandwich(np.column_stack([left[1], np.ones(90)]), left[0], "hc1", 1)
    assert (found.coef[0], found.se[0]) == pytest.approx(expected)


def test_with_every_control_partialling_out_is_ols():
    X, y = confounded()
    found = simstudy.fit(X, y, "partialling_out", target=3, penalty={"kind": "fixed", "value": 0})
    expected = np.linalg.lstsq(np.column_stack([X, np.ones(90)]), y)[0]
    assert_allclose([*found.coef, found.intercept], expected, atol=1e-9)


@pytest.mark.parametrize(
    "estimator",
    [
        {"kind": "post_double_selection"},
        {"kind": "partialling_out", "folds": 1},
        {"kind": "partialling_out", "folds": 3},
    ],
)
@pytest.mark.parametrize("copied", [0, 1])
def test_a_target_with_no_variation_of_its_own_is_refused(estimator, copied):
    X, y = confounded()
    X[:, 0] = 0.1 + copied * X[:, 5]
    options = {name: value for name, value in estimator.items() if name != "kind"}
    with pytest.raises(simstudy.SimstudyError, match="no variation"):
        simstudy.fit(X, y, estimator["kind"], target=0, **options)
