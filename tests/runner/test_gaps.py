"""A measure that has to be left empty is named, with the reason."""

import numpy as np


def predictor(X, y):
    return {"predict": lambda rows: np.full(len(rows), y.mean())}


def test_a_method_with_no_standard_errors_is_named(study, capsys):
    selective = {"kind": "post_lasso", "inference": "selective", "label": "exact"}
    study({"quiet": False}, estimators=[selective, "oracle"], C=3, measures=["studentised"])
    assert "Left empty for exact, with no standard errors: studentised." in capsys.readouterr().err


def test_a_measures_further_columns_are_not_named(study, capsys):
    coverage = {"kind": "coverage", "among": "selected"}
    study({"quiet": False}, estimators=[predictor], measures=[coverage])
    notes = capsys.readouterr().err
    assert "coverage" in notes
    assert "coverage.count" not in notes
