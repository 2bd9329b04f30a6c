"""What every kind of data provides.

A kind of `Data` is what a config names. With one scenario's settings it makes a `Process`. The
processes that share X form a `Population`, which draws a `Sample` for each replication.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Protocol

from simstudy.arrays import Floats, Sparse
from simstudy.core.component import Component, Layout
from simstudy.core.memo import Value
from simstudy.core.needs import OF_DATA, Need
from simstudy.core.row_law import RowLaw
from simstudy.core.signals import Signals
from simstudy.core.streams import Streams

DATA_SETTINGS = ("design", "model", "noise", "C", "sigma", "snr")  # Each kind uses some of them.
TEST_ROWS = 1000


class RealFit(NamedTuple):
    coef: Floats
    intercept: float
    sigma_hat: float


class Ingredients(Protocol):
    """One scenario's settings, as a kind of data sees them."""

    @property
    def layout(self) -> Layout: ...

    def is_given(self, setting: str) -> bool: ...

    def value(self, setting: str) -> Any: ...

    def component(self, family: str) -> Any: ...

    def blamed(self, setting: str) -> AbstractContextManager[None]:
        """Reports any error inside it at the line of that setting."""

    def shared(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Computes a thing once for all the scenarios."""

    def fit(self, estimator: Any, Xt: Floats, y: Floats) -> RealFit:
        """`estimator` is written as in a config."""


class Data(Component):
    """A subclass provides `kind`, `uses`, `sizes` and `process`."""

    family = "data"
    kinds: ClassVar[dict[str, Any]] = {}
    uses: ClassVar[tuple[str, ...]] = ()  # Those of DATA_SETTINGS that have an effect on it

    def sizes(self, scenario: Ingredients) -> dict[str, int]:
        """The values of n and p that the data themselves fix."""
        raise NotImplementedError

    def column_names(self, scenario: Ingredients) -> tuple[str, ...] | None:
        return None

    def process(self, scenario: Ingredients, seed: int, needs: set[Need]) -> "Process":
        """`needs` are those of the scenario's measures, for anything that takes time to prepare."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True, eq=False)
class Process:
    """How one scenario's data are drawn. A subclass provides the two methods."""

    layout: Layout
    group: Hashable  # Scenarios of one group share what `draw_shared` gives.
    batch: Hashable = None  # Only scenarios of one batch may form a population.
    offers: frozenset[Need]
    direction: Floats  # theta over C; zeros if theta is unknown, or drawn for each replication
    C: float = 1.0
    sigma: float | None = None  # The setting, if it is the same in every replication
    noise_sd: float | None = None
    row_law: RowLaw | None = None  # If the covariance of X is known
    notes: tuple[str, ...] = ()  # What the user should know about how their input was read
    digests: Mapping[str, dict[str, str]] = field(default_factory=dict)  # Beyond the components'

    def draw_shared(self, streams: Streams) -> Any:
        raise NotImplementedError

    def population(self, processes: Sequence[Any]) -> "Population":
        """Of the processes of this one's batch."""
        raise NotImplementedError

    def cannot_give(self, needs: Sequence[Need]) -> list[Need]:
        return [need for need in needs if need in OF_DATA and need not in self.offers]

    @property
    def is_fixed(self) -> bool:
        """Whether `draw_shared` gives the same in every replication."""
        return False

    @property
    def is_centred(self) -> bool:
        """Whether the columns and f are known to have mean 0."""
        return False


class Population:
    def sample(self, shared: Any, streams: Streams) -> "Sample":
        raise NotImplementedError


class NewRows(NamedTuple):
    """Rows that no estimator is fitted to. Y and F have a row for each response."""

    Xt: Floats
    Y: Floats
    F: Floats  # Zeros if f is unknown


class Sample:
    """One X and its responses, with a row for each in every array. Nothing may write to them.

    A subclass sets the attributes, with zeros for what its process does not offer, and provides the
    methods for what it does.
    """

    Xt: Floats  # X transposed: a row for each column
    Y: Floats
    F: Floats
    thetas: Floats
    totals: Floats  # Each theta's squared length and number of non-zeros
    sigmas: Floats
    offers: frozenset[Need]
    factors: tuple[Floats, Floats] | None = None  # Two small matrices whose product is Y
    drawn_thetas: Sparse | None = None  # If they were drawn for this replication
    extras: Mapping[str, Any] = {}  # Whatever else a user's generator returned

    def signals(self) -> Signals:
        raise NotImplementedError

    def validation(self) -> NewRows:
        """An independent sample of the same size."""
        raise NotImplementedError

    def test(self, rows: int = TEST_ROWS) -> NewRows:
        """The same for every estimator."""
        raise NotImplementedError

    def covariance_times(self, vectors: Floats) -> Floats:
        """Sigma times each row of `vectors`."""
        raise NotImplementedError

    def variances(self) -> Floats:
        """The diagonal of Sigma."""
        raise NotImplementedError

    def model_errors(self, coef: Floats, offsets: Floats) -> Floats:
        """The expected squared difference between each linear fit and f at a new row, by Sigma."""
        raise NotImplementedError

    def signal_variances(self) -> Floats:
        """Of f at a new row."""
        raise NotImplementedError


def ranked(sizes: Floats) -> Sparse:
    """For each row, the columns whose size is not zero, from the largest down."""
    supports = [row.nonzero()[0] for row in sizes]
    orders = [
        (-row[support]).argsort(kind="stable") for row, support in zip(sizes, supports, strict=True)
    ]
    return Sparse.of_supports(
        [support[order] for support, order in zip(supports, orders, strict=True)]
    )
