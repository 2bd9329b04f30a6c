"""How long a fit takes."""

import numpy as np

from simstudy.measures.base import Measure, Values
from simstudy.measures.trials import Outcome


class Seconds(Measure):
    """The processor time of the fit on its own, with the work that it would share with others."""

    kind = "seconds"
    heading = "Seconds"
    is_error = needs_own_run = True

    def compute(self, outcome: Outcome) -> Values:
        return np.array([outcome.seconds])
