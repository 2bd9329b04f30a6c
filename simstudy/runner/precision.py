"""`--until`: how many replications a standard error asks for."""

import math
import re
from typing import NamedTuple

from simstudy.analysis.summary import Summary
from simstudy.config.result_columns import STANDARD_MEASURES
from simstudy.core import names
from simstudy.core.errors import InputError
from simstudy.core.result_names import POOLED
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest
from simstudy.store.reading import Stored

_FIRST_ROUND = 100  # Replications before a standard error is trusted


class Until(NamedTuple):
    measure: str
    mcse: float

    @staticmethod
    def read(text: str) -> "Until":
        found = re.fullmatch(r"(.+)=\s*(\d*\.?\d+(?:[eE]-?\d+)?)\s*", text)
        if not found:
            raise InputError(f"--until {text}: write MEASURE=MCSE, as in --until risk=0.005")
        return Until(found[1].strip(), float(found[2]))

    def checked(self, manifest: Manifest) -> "Until":
        if not self.mcse > 0:
            raise InputError(f"--until needs a standard error above 0, not {self.mcse:g}")
        of_fits = [*STANDARD_MEASURES, *POOLED, *manifest.definitions["measures"]]
        known = [*(of_fits if manifest.estimators else []), *manifest.diagnostics]
        return self._replace(measure=names.choose("measure for --until", self.measure, known))

    def largest_mcse(self, summary: Summary) -> float:
        """Infinite if an estimate has too few replications for one; NaN if none has any."""
        rows = [
            row for row in summary.estimates if row.measure == self.measure and row.replications
        ]
        errors = [math.inf if math.isnan(row.mcse) else row.mcse for row in rows]
        return max(errors, default=math.nan)

    def next_round(self, done: int, largest_mcse: float) -> int:
        """A standard error falls as the root of the replications."""
        growth = 1.05 * (largest_mcse / self.mcse) ** 2
        return math.ceil(done * min(max(growth, 1.1), 10))


def first_round(folder: Folder, manifest: Manifest, most: int) -> int:
    """As many replications as are complete already, and enough to trust a standard error."""
    complete = most
    for table in set(manifest.current_tables) - {"paths"}:
        complete = min([complete, *Stored(folder, manifest, table).incomplete()[:1].tolist()])
    return min(max(complete, _FIRST_ROUND), most)
