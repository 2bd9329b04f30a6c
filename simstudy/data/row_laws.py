"""What a design tells estimators about the rows of X."""

from dataclasses import dataclass, field
from uuid import UUID, uuid4

import numpy as np

from simstudy.arrays import Floats
from simstudy.core.component import Layout
from simstudy.core.row_law import RowLaw
from simstudy.data.base import Ingredients
from simstudy.data.designs import Design


@dataclass(frozen=True)
class DesignLaw:
    design: Design = field(compare=False)
    layout: Layout = field(compare=False)
    # The design's options do not identify it: its file or its code may change between two runs.
    token: UUID = field(default_factory=uuid4)

    @property
    def is_redrawn(self) -> bool:
        has_given_rows = "n" in self.design.sizes()
        return not (self.design.fixed or has_given_rows)

    def covariance(self) -> Floats:
        return self.design.covariance_times(np.eye(self.layout.p))

    def means(self) -> Floats:
        return self.design.means(self.layout)


def row_law_of(design: Design, scenario: Ingredients) -> RowLaw | None:
    """One object for all the scenarios with this design, or None if its covariance is unknown."""
    if not design.has_covariance:
        return None
    layout = scenario.layout
    return scenario.shared(("row law", design.key, layout), lambda: DesignLaw(design, layout))
