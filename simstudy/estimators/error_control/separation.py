"""How far equicorrelated knockoffs can stand from their originals."""

from functools import lru_cache

import numpy as np

from simstudy.arrays import Floats
from simstudy.core.errors import InputError
from simstudy.core.row_law import RowLaw

# At the limit, the columns and their knockoffs are collinear, and the lasso may not be unique.
SHARE_OF_LIMIT = 0.999
_LEAST_EIGENVALUE = 1e-7  # Below this, rounding spoils the path among columns and their knockoffs.


def separation(correlations: Floats) -> float:
    """s, such that each column has correlation 1 - s with its knockoff."""
    smallest = float(np.linalg.eigvalsh(correlations).min(initial=1.0))
    if smallest < _LEAST_EIGENVALUE:
        raise InputError(
            "the columns are collinear or nearly so, and their knockoffs would be copies of them; "
            "drop the columns that others determine"
        )
    return min(2 * smallest * SHARE_OF_LIMIT, 1.0)


def correlations_of(moments: Floats) -> tuple[Floats, Floats]:
    """With the SDs. A constant column is given no correlation with any other."""
    sds = np.sqrt(moments.diagonal().clip(0))
    units = np.where(sds > 0, sds, np.inf)
    correlations = moments / np.outer(units, units)
    np.fill_diagonal(correlations, 1.0)
    return correlations, sds


@lru_cache(maxsize=64)
def check_law(law: RowLaw, centred: bool) -> None:
    """Refuse a design whose columns are collinear in every sample."""
    moments = law.covariance()
    if not centred:
        moments = moments + np.outer(law.means(), law.means())
    separation(correlations_of(moments)[0])
