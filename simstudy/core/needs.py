"""What a measure or an estimator may need, and not every kind of data or fit can give."""

from typing import Literal, get_args

_OfData = Literal["theta", "f", "sigma", "covariance", "validation", "test", "test_f"]
_OfFits = Literal["coef", "selection", "prediction"]
Need = _OfData | _OfFits

OF_DATA = get_args(_OfData)

_IN_WORDS = {
    "covariance": "covariance of X",
    "validation": "validation sample",
    "test": "test rows",
    "test_f": "f on test rows",
    "coef": "coefficients",
    "prediction": "predictions",
}


def in_words(need: str) -> str:
    """To follow "gives no"."""
    return _IN_WORDS.get(need, need)
