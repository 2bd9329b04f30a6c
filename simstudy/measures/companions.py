"""The further columns that some measures store beside their own."""

from simstudy.core.needs import Need
from simstudy.core.result_names import companion
from simstudy.measures.base import Measure, Values
from simstudy.measures.trials import Outcome


class Companion(Measure):
    """Stands in a scenario's measures for one such column, so a run treats it like any other."""

    measure: Measure
    which: str

    @property
    def name(self) -> str:
        return companion(self.measure.key, self.which)

    @property
    def key(self) -> str:
        return self.name

    def requirements(self) -> tuple[Need, ...]:
        return self.measure.requirements()

    def compute(self, outcome: Outcome) -> Values:
        return self.measure.compute_companion(self.which, outcome)
