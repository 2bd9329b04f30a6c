"""What figures are drawn from, and the words that they print."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from simstudy.analysis.summary import Estimate, Summary
from simstudy.config.figures import Figure
from simstudy.config.result_columns import kind_of
from simstudy.core import names
from simstudy.store.folder import Folder
from simstudy.store.manifest import Manifest

_WORDS = {
    "bias": "Bias",
    "bias_corrected": "Bias, corrected for noise",
    "C": "Signal strength C",
    "n": "Sample size n",
    "p": "Number of variables p",
    "snr": "Signal-to-noise ratio",
    "sigma": "Noise level σ",
    "design_rho": "Correlation ρ",
    "model_s": "True variables s",
}
_SYMBOLS = {"design_rho": "ρ", "model_s": "s", "sigma": "σ", "snr": "SNR", "penalty_value": "λ"}


@dataclass
class Source:
    folder: Folder
    manifest: Manifest
    summary: Summary

    @cached_property
    def estimates(self) -> dict[tuple[str, str, str], Estimate]:
        return {row[:3]: row for row in self.summary.estimates if row.replications}

    @cached_property
    def measures(self) -> list[str]:
        return list(dict.fromkeys(key[2] for key in self.estimates))

    def is_event(self, measure: str) -> bool:
        return self.summary.value_types.get(measure) == "event"

    def is_error(self, measure: str) -> bool:
        kind = kind_of(measure, self.manifest.definitions)
        return kind is not None and kind.is_error

    def heading(self, figure: Figure, name: str) -> str:
        """A setting or measure, as an axis would name it."""
        kind = kind_of(name, self.manifest.definitions)
        declared = kind.heading if kind and kind.kind == name else _WORDS.get(name)
        plain = name.replace("_", " ").capitalize() if "_" in name and name.isidentifier() else name
        return figure.labels.get(name) or declared or plain

    def column(self, name: str | None) -> str | None:
        return names.match(name, self.manifest.settings) if name else None

    @property
    def partial(self) -> str:
        """A line for every figure of an unfinished study."""
        share = self.summary.stored / self.summary.wanted
        return f"Partial study: {int(100 * share)}% of the replications" if share < 1 else ""


def present(wanted: Sequence[str], known: Sequence[str]) -> list[str]:
    """Those of the names that this run has, properly spelt."""
    return [found for name in wanted if (found := names.match(name, known))]


def short_labels(figure: Figure) -> dict[str, str]:
    """For "name = value" in titles and legends."""
    return _SYMBOLS | figure.labels
