"""Labels, masks and types of the arrays and DataFrames that `fit` takes."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import simstudy
from simstudy import InputError

RULE = {"kind": "fixed", "value": 1}
X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=["a", "b", "c"])
Y = 3 * X["a"] - 2 * X["b"]


def fit(X=X, y=Y, estimator="post_lasso", **options):
    return simstudy.fit(X, y, estimator, **{"penalty": RULE} | options)


@pytest.mark.parametrize("y", [Y.sort_values(), Y[::-1].to_frame()], ids=["series", "frame"])
def test_rows_are_matched_by_label(y):
    assert_allclose(fit(y=y).coef, [3, -2, 0], atol=1e-9)
    assert_allclose(simstudy.lasso_path(X, y).coefs[-1], [3, -2, 0], atol=1e-9)
    assert_allclose(fit(Y.rename("x"), y).coef, [1])


def test_rows_are_matched_on_every_level_of_an_index():
    index = pd.MultiIndex.from_product([list("uvw"), range(10)])
    assert_allclose(fit(X.set_axis(index), Y.set_axis(index)[::-1]).coef, [3, -2, 0], atol=1e-9)


def test_labels_that_cannot_be_matched_are_refused():
    with pytest.raises(InputError, match="lacks the labels 0 of"):
        fit(y=Y.set_axis(range(1, 31)))
    repeated = np.arange(30) // 2
    assert_allclose(fit(X.set_axis(repeated), Y.set_axis(repeated)).coef, [3, -2, 0], atol=1e-9)
    with pytest.raises(InputError, match="repeated labels"):
        fit(X.set_axis(repeated), Y.set_axis(repeated)[::-1])


MASKED = np.ma.masked_array(X.to_numpy(), np.arange(90).reshape(30, 3) == 13)
DAYS = pd.date_range("2020-01-01", periods=30)
REFUSED = {
    "masked y": (X.to_numpy(), MASKED[:, 1], r"y\[4\] is missing"),
    "masked X": (MASKED, Y, r"X\[4, 1\] is missing"),
    "masked rows": (list(MASKED), Y, r"X\[4, 1\] is missing"),
    "nullable": (X.astype("Float64").mask(MASKED.mask), Y, "row '4', column 'b'"),
    "NA among objects": (X.astype(object).mask(MASKED.mask, pd.NA), Y, "row '4', column 'b'"),
    "nullable y": (X, Y.astype("Float64").mask(Y.index == 4), "y is missing .* row '4'"),
    "numbered categories": (X.assign(c=pd.Categorical([1, 2, 5] * 10)), Y, "'c' of X holds categ"),
    "categorical y": (X, pd.Categorical([1, 2, 5] * 10), "y .* holds categories"),
    "text": (X.assign(c=["u", "v"] * 15), Y, "column 'c' .*get_dummies"),
    "dates": (X.assign(c=DAYS), Y, "column 'c' of X must hold real numbers"),
    "array of dates": (DAYS.to_numpy(), Y, "datetime64"),
    "durations": (X, pd.Series(DAYS - DAYS[0]), "timedelta64"),
    "repeated names": (X.set_axis(["a", "b", "a"], axis=1), Y, "two columns of X are named 'a'"),
}


@pytest.mark.parametrize(("X", "y", "message"), REFUSED.values(), ids=REFUSED)
def test_what_is_not_a_number_is_refused(X, y, message):
    for function in (simstudy.fit, simstudy.lasso_path):
        with pytest.raises(InputError, match=message):
            function(X, y)


def test_numbers_of_any_type_give_one_fit():
    plain = X.assign(b=(X["b"] * 10).round(), c=(X["c"] > 0) * 1.0)
    typed = plain.astype({"a": object, "b": "Int64", "c": "boolean"})
    assert (fit(typed).coef == fit(plain).coef).all()
    assert (fit(np.ma.masked_array(plain)).coef == fit(plain).coef).all()


def test_a_series_is_predicted_as_one_row_by_name():
    assert fit().predict(X.iloc[7][::-1]) == pytest.approx(Y[7])
    with pytest.raises(InputError, match="lacks the columns c"):
        fit().predict(X.iloc[7].rename({"c": "d"}))
    assert_allclose(fit(X[["a"]], 2 * X["a"]).predict(X["a"]), 2 * X["a"])


def test_predictions_honour_gaps_and_types():
    for rows in (MASKED, X.astype("Float64").mask(MASKED.mask).assign(note="text")):
        assert np.flatnonzero(np.isnan(fit().predict(rows))).tolist() == [4]
    for rows, message in [
        (X.assign(c=pd.Categorical([1, 2, 5] * 10)), "categories"),
        (pd.concat([X, -X["a"]], axis=1), "two columns"),
        (np.ones((2, 4)), "3 columns"),
    ]:
        with pytest.raises(InputError, match=message):
            fit().predict(rows)


def kept(labels, keep):
    return fit(
        X.set_axis(labels, axis=1), penalty=RULE | {"value": 1e6}, keep=keep
    ).support.tolist()


@pytest.mark.parametrize(
    ("labels", "number"), [([1, 2, 3], 1), ([2, 1, 0], 0), ([1.0, 2.0, 3.0], 2)]
)
def test_a_number_that_could_be_a_name_or_a_position_is_refused(labels, number):
    with pytest.raises(InputError, match="a name or a position"):
        kept(labels, [number])
    with pytest.raises(InputError, match="a name or a position"):
        fit(X.set_axis(labels, axis=1), Y, "post_double_selection", target=number)


def test_a_number_with_one_meaning_has_it():
    assert kept([10, 20, 30], [30]) == [2]
    assert kept([10, 20, 30], [1]) == kept([0, 1, 2], [1]) == kept([1, 2, 3], ["2"]) == [1]
    by_default = fit(X.set_axis([2, 1, 0], axis=1), Y, "post_double_selection")
    assert np.isfinite(by_default.se).tolist() == [True, False, False]


@pytest.mark.parametrize("mask", [[True, False, True], X.columns == "c", [1, 0, 1]])
def test_a_mask_is_not_taken_for_positions(mask):
    with pytest.raises(InputError, match="not a mask"):
        fit(keep=mask)
