"""The names of the results' own columns."""

STANDARD_MEASURES = (
    "selected",
    "risk",
    "l2_error",
    "true_positives",
    "false_positives",
    "exact_support",
    "lam",
    "sigma_hat",
)
POOLED = ("bias", "bias_corrected")  # Measures of all the replications together
FIGURES = ("estimate", "mcse", "replications", "failed")
_OTHERS = ("scenario", "case", "replication", "estimator", "measure", "offset", "support", "coef")

UNDEFINED = "undefined: "  # Starts an `error` that explains a missing value but is no failure


def is_reserved(name: str) -> bool:
    return name in (*STANDARD_MEASURES, *POOLED, *FIGURES, *_OTHERS, "error")
