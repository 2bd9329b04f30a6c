"""The effective number of parameters of ridge regressions on selected columns."""

import numpy as np

from simstudy.arrays import Floats, Sparse
from simstudy.kernels.factor import Factor, add_column, empty
from simstudy.kernels.gram import Gram
from simstudy.kernels.jit import kernel


@kernel
def of_ridges(gram: Gram, factor: Factor, fits: Sparse, ridges: Floats, out: Floats) -> None:
    """For each fit, the trace of Z_A (Z_A'Z_A + D)^-1 Z_A', where A lists its k columns.

    `ridges` has D's diagonal, an entry for each coefficient. The trace equals
    k - tr (Z_A'Z_A + D)^-1 D, and the factor's M'M is that inverse.
    """
    for row in range(len(out)):
        empty(factor)
        for entry in range(fits.indptr[row], fits.indptr[row + 1]):
            column = np.int64(fits.support[entry])
            factor.ridge[column] = ridges[entry]
            add_column(gram, factor, column)
        size, shrinkage = factor.size[0], 0.0
        for i in range(size):
            factor.spare[i] = factor.ridge[factor.members[i]]
            for j in range(i + 1):
                shrinkage += factor.rows[i, j] ** 2 * factor.spare[j]
        out[row] = size - shrinkage
        for entry in range(fits.indptr[row], fits.indptr[row + 1]):
            factor.ridge[fits.support[entry]] = 0.0
