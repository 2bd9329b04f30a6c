"""Names and marks in the results' own columns."""

from typing import Literal

ValueType = Literal["number", "count", "event", "share"]  # An event is 0 or 1; a share, between.

POOLED = ("bias", "bias_corrected")  # Measures of all the replications together
FIGURES = ("estimate", "mcse", "replications", "failed")  # What a summary has for each measure

UNPROVEN = "unproven"  # The column that is 1 where a search for the best subset ended early
UNDEFINED = "undefined: "  # Starts an `error` that explains a missing value but is no failure
