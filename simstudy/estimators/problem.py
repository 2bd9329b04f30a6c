"""The data as estimators see them: centred, scaled, and with no knowledge of the truth."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simstudy import kernels
from simstudy.arrays import Floats, aligned
from simstudy.core.errors import describe
from simstudy.core.memo import Memo
from simstudy.core.row_law import RowLaw
from simstudy.core.signals import Signals
from simstudy.core.streams import Streams
from simstudy.estimators.columns import Columns, Prepared, prepare


class Problem(Memo):
    """One X and the responses that share it.

    `Y` has a padded row for each response, centred if there is an intercept. `means` and `scales`
    are the responses', and `everyone` lists their indexes.
    """

    def __init__(
        self, columns: Columns, raw_Y: Floats, factors: tuple[Floats, Floats] | None = None
    ) -> None:
        """If the responses mix a few vectors, `factors` multiply to them and save a product."""
        super().__init__()
        self._factors = factors
        self.columns, self.raw_Y = columns, raw_Y
        self.n, self.p = columns.n, columns.p
        self.everyone = np.arange(len(raw_Y))

    @cached_property
    def _centred(self) -> Prepared:
        return prepare(self.raw_Y, self.columns.intercept)

    @cached_property
    def Y(self) -> Floats:
        return self._centred.rows

    @property
    def means(self) -> Floats:
        return self._centred.means

    @property
    def scales(self) -> Floats:
        return self._centred.scales

    @cached_property
    def scores(self) -> Floats:
        """Z'y for each response."""
        columns = self.columns
        if self._factors is None or 2 * len(self._factors[1]) > len(self.Y):
            return columns.products(self.Y)
        mixes, vectors = self._factors
        products = columns.products(prepare(vectors, columns.intercept).rows)
        return mixes.dot(products, out=aligned(len(self.Y), columns.width))

    @cached_property
    def largest_penalties(self) -> Floats:
        """The smallest penalty at which the lasso selects nothing."""
        scores = self.scores if self.columns.standardize else self.scores / self.columns.weights
        peaks = np.empty(len(scores))
        kernels.columns.peaks(scores, peaks)
        return 2 * peaks

    @cached_property
    def standardised(self) -> "Problem":
        """The same data with `standardize`. Z is the same, so fits carry over."""
        columns = self.columns
        scaled = Columns(columns.raw, columns.intercept, True, columns.layout.names)
        return Problem(scaled, self.raw_Y, self._factors)


@dataclass
class Context:
    """What a fit may need beside the data. Real data have only the streams."""

    streams: Streams
    scenarios: tuple[str, ...] = ("",)
    sigmas: Floats | None = None
    signals: Callable[[], Signals] | None = None
    validation: Callable[[], tuple[Floats, Floats]] | None = None  # X transposed, and Y
    explain: Callable[[Exception], str] = describe  # Turns a failure into its record
    row_law: RowLaw | None = None
