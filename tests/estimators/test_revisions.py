"""Which estimators say that their stored rows are out of date."""

import pytest

from simstudy.estimators.base import Estimator, Penalty

FIXED = {"kind": "fixed", "value": 1}


def built(family, options):
    options = {"kind": options} if isinstance(options, str) else dict(options)
    return family.kinds[options.pop("kind")].build(options)


@pytest.mark.parametrize(
    ("estimator", "rule", "standardize", "expected"),
    [
        ("oracle", "simulated", True, 0),
        ("post_lasso", "simulated", True, 3),
        ("post_lasso", {"kind": "simulated", "start": 0.75}, True, 0),
        ("lasso", {"kind": "analytic", "sigma": "known"}, False, 0),
        ("lasso", FIXED, False, 0),
        ("lasso", "plugin", False, 0),
        ("sqrt_lasso", "simulated", True, 0),
        ("lasso", "cv", True, 3),
        ("relaxed_lasso", {"kind": "validation", "min_ratio": 0.01}, True, 0),
        ("lasso", {"kind": "bic", "min_ratio": 0.01}, True, 3),
        ("elastic_net", FIXED, True, 3),
        ({"kind": "elastic_net", "l1_ratio": 1}, FIXED, True, 0),
        ("dantzig", FIXED, True, 3),
        ("scad", FIXED, True, 0),
        ("scad", FIXED, False, 3),
        ("adaptive_lasso", FIXED, False, 3),
        ("adaptive_lasso", "plugin", False, 0),
        ("forward_stepwise", FIXED, True, 3),
        ({"kind": "forward_stepwise", "steps": 50}, "cv", True, 0),
        ("ols", "simulated", True, 0),
        ("ridge", "bic", True, 0),
        ("garrote", "cv", True, 0),
        ({"kind": "elastic_net", "rescale": True}, "cv", True, 0),
        ("lasso", "gcv", True, 0),
        ("lasso", "aic", True, 0),
        ("post_double_selection", "plugin", True, 4),
        ({"kind": "post_double_selection", "se": "hc1"}, "plugin", True, 3),
    ],
)
def test_revision(estimator, rule, standardize, expected):
    assert built(Estimator, estimator).revision(built(Penalty, rule), standardize) == expected
