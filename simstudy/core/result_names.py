"""Names and marks in the results' own columns."""

from typing import Literal

ValueType = Literal["number", "count", "event", "share"]  # An event is 0 or 1; a share, between.

POOLED = ("bias", "bias_corrected")  # Measures of all the replications together
FIGURES = ("estimate", "mcse", "replications", "failed")  # What a summary has for each measure

UNDEFINED = "undefined: "  # Starts an `error` that explains a missing value but is no failure
