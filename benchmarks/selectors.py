"""Each selector and tuning rule, against the same study on its fastest Python peer."""

from benchmarks import selector_scripts as peers
from benchmarks.harness import (
    script_seconds,
    show,
    span,
    study_seconds,
    times,
)

STUDIES = [
    ("lasso", "cv", peers.lasso, "scikit-learn", 300),
    ("lasso", "validation", peers.lasso, "scikit-learn", 2000),
    ("lasso", "bic", peers.lasso, "scikit-learn", 2000),
    ("sqrt_lasso", "analytic", peers.square_root, "scikit-learn", 20_000),
    ("adaptive_lasso", "validation", peers.adaptive, "scikit-learn", 1500),
    ("elastic_net", "validation", peers.elastic_net, "scikit-learn", 1000),
    ("relaxed_lasso", "validation", peers.relaxed, "scikit-learn", 1000),
    ("scad", "validation", peers.scad, "skglm", 200),
    ("mcp", "validation", peers.mcp, "skglm", 200),
    ("forward_stepwise", "validation", peers.stepwise, "NumPy", 10_000),
]
SETTINGS = {
    "n": peers.N,
    "p": peers.P,
    "design": "toeplitz",
    "C": peers.STRENGTHS,
    "intercept": False,
}


def main() -> None:
    rows = []
    for kind, rule, path, peer, reps in STUDIES:
        ours = study_seconds([SETTINGS | {"estimators": [kind], "penalty": rule}], reps)
        theirs = reps * script_seconds(peers.Study(path, rule).replicate, 3)
        rows.append([kind, rule, f"{reps:,}", span(ours), peer, span(theirs), times(theirs / ours)])
    header = ["Selector", "Rule", "Replications", "simstudy", "Peer", "Its time", "Ratio"]
    show("Selectors: n = 100, p = 200, Toeplitz, four values of C", header, rows)
