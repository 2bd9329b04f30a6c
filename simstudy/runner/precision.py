"""`--until`: how many replications a standard error asks for."""

import math
import re
from typing import NamedTuple

from simstudy.analysis.chosen_estimates import chosen_estimates, users_estimators
from simstudy.analysis.summary import Summary
from simstudy.config.result_columns import STANDARD_MEASURES
from simstudy.config.statistics import read_statistic
from simstudy.core.errors import InputError
from simstudy.core.result_names import POOLED
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest
from simstudy.store.reading import Stored

_FIRST_ROUND = 100  # Replications before a standard error is trusted


class Until(NamedTuple):
    measure: str  # Or a statistic of one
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
        try:
            statistic = read_statistic(self.measure, known, bool(users_estimators(manifest)))
        except InputError as error:
            raise InputError(f"--until: {error}") from None
        return self._replace(measure=statistic.name)

    def largest_mcse(self, folder: Folder, manifest: Manifest, summary: Summary) -> float:
        """Infinite if an estimate has too few replications for one; NaN if none has any."""
        try:
            rows = chosen_estimates(folder, manifest, summary, [self.measure], where={})
        except InputError as error:  # Only now is it known what the estimators report.
            raise InputError(
                f"--until: no fit gave a value for {self.measure} ({error}). The first "
                f"{manifest.replications:,} replications are stored."
            ) from None
        errors = [row.mcse for row in rows if row.replications]
        if any(math.isnan(error) for error in errors):
            return math.inf
        return max(errors, default=math.nan)

    def conclusion(self, done: int, largest_mcse: float) -> str:
        lead = f"Target {'met' if largest_mcse <= self.mcse else 'not met'}"
        if math.isnan(largest_mcse):
            return f"{lead}: none of the {done:,} replications gave a value of {self.measure}."
        if math.isinf(largest_mcse):
            return f"{lead}: {done:,} replications give no standard error of {self.measure}."
        return (
            f"{lead}: after {done:,} replications the largest standard error of {self.measure} "
            f"is {largest_mcse:.3g}."
        )

    def next_round(self, done: int, largest_mcse: float) -> int:
        """A standard error falls as the root of the replications."""
        growth = 1.05 * (largest_mcse / self.mcse) ** 2
        return math.ceil(done * min(max(growth, 1.1), 10))


def first_round(folder: Folder, manifest: Manifest, most: int) -> int:
    """As many replications as are complete already, and enough to trust a standard error."""
    complete = most
    for table in set(manifest.current_tables) - {"paths"}:
        incomplete = Stored(folder, manifest, table).incomplete()
        if len(incomplete):
            complete = min(complete, int(incomplete[0]))
    return min(max(complete, _FIRST_ROUND), most)
