"""What figures call estimators, settings and measures. A user's own labels stay as typed."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from simstudy.analysis.scenario_sets import Setting, shown
from simstudy.config.figures import KINDS_OF_SPREAD, FigureSpec
from simstudy.config.result_columns import kind_of
from simstudy.config.specs import FAMILIES
from simstudy.config.statistics import Statistic, find_statistic
from simstudy.core import names
from simstudy.core.component import listed
from simstudy.store.manifest import Manifest

# Built-in kinds whose name needs more than spaces for its underscores
_KINDS = {
    "post_lasso": "post-lasso",
    "post_fit_lasso": "post-fit lasso",
    "post_t_lasso": "post-t lasso",
    "post_double_selection": "double selection",
    "sqrt_lasso": "square-root lasso",
    "dantzig": "Dantzig selector",
    "ols": "OLS",
    "scad": "SCAD",
    "mcp": "MCP",
    "toeplitz": "Toeplitz",
    "laplace": "Laplace",
    "t": "Student's t",
    "cv": "CV",
    "gcv": "GCV",
    "aic": "AIC",
    "bic": "BIC",
    "plugin": "plug-in",
}
_SETTINGS = {
    "C": "Signal strength C",
    "n": "Sample size n",
    "p": "Number of variables p",
    "snr": "Signal-to-noise ratio",
    "sigma": "Noise level σ",
    "design_rho": "Correlation ρ",
    "model_s": "True variables s",
    "noise_df": "Degrees of freedom of the noise",
    "penalty_value": "Penalty λ",
    "penalty_c": "Penalty constant c",
    "penalty_alpha": "Penalty level α",
    "data_r2_d": "R² of the treatment",
    "data_r2_y": "R² of the outcome",
    "data_effect": "Treatment effect",
}
_SYMBOLS = {
    "design_rho": "ρ",
    "model_s": "s",
    "sigma": "σ",
    "snr": "SNR",
    "penalty_value": "λ",
    "data_r2_d": "R²(d)",
    "data_r2_y": "R²(y)",
}
# For measures that declare no `heading`, and whose name would not do
_MEASURES = {
    "bias": "Bias",
    "bias_corrected": "Bias, corrected for noise",
    "sigma_hat": "Estimate of σ",
    "sigma_ratio": "Estimate of σ, over σ",
    "sigma_within": "P(estimate of σ in range)",
    "f1": "F1 score",
    "pve": "Variance explained",
    "target_error": "Error in the target",
    "target_squared_error": "Squared error in the target",
    "irrepresentable": "Irrepresentable index",
    "irrepresentable_population": "Irrepresentable index of Σ",
    "c1": "Longest row of C₂₁",
    "c1_population": "Longest row of C₂₁ in Σ",
    "c2": "Canonical correlation",
    "c2_population": "Canonical correlation in Σ",
    "sparse_eigenvalue_min": "Smallest sparse eigenvalue",
    "sparse_eigenvalue_max": "Largest sparse eigenvalue",
}
_AMONG = {
    "all": "all columns",
    "nonzero": "true columns",
    "zero": "null columns",
    "selected": "selected columns",
}
_STATISTICS = {"median": "median", "sd": "SD", "rms": "RMS"}
_OF_SCENARIOS = ("design", "model", "noise", "penalty", "data")  # Settings whose values are kinds


def symbols(figure: FigureSpec) -> dict[str, str]:
    """The short names of settings, and the figure's own labels."""
    return _SYMBOLS | figure.labels


class Wording:
    """The words of one figure. Its `labels` come first."""

    def __init__(self, manifest: Manifest, figure: FigureSpec) -> None:
        self._manifest, self._figure, self._labels = manifest, figure, figure.labels

    def estimator(self, label: str) -> str:
        return self._labels.get(label, self._estimators.get(label, label))

    @cached_property
    def _estimators(self) -> dict[str, str]:
        """A readable name for each, unless that would make two alike."""
        readable = {label: self._readable_estimator(label) for label in self._manifest.estimators}
        uses = Counter(readable.values())
        return {label: name for label, name in readable.items() if uses[name] == 1}

    def _readable_estimator(self, label: str) -> str:
        stem, options = _split(label)
        kind = self._manifest.definitions["estimators"][label]["kind"]
        if stem in self._labels:
            return _joined(self._labels[stem], options)
        if self._is_typed("estimators", label):
            return label
        if stem == kind and kind in FAMILIES["estimator"].kinds:
            return _joined(_capitalised(_kind_in_words(kind)), options)
        return _joined(stem.rpartition(":")[2], options)  # A user's function, without its file

    def _is_typed(self, key: str, label: str) -> bool:
        """Whether the config gives this `label`, which options that vary may then have extended."""
        entries = [one for one in listed(self._manifest.config.get(key)) if isinstance(one, dict)]
        typed = [str(one[name]) for one in entries if (name := names.match("label", one))]
        return any(label == one or label.startswith(f"{one}(") for one in typed)

    def setting(self, name: str) -> str:
        """As an axis would name it."""
        if name in self._labels:
            return self._labels[name]
        if name == "case":
            return ""
        if name.partition("_")[0] in _OF_SCENARIOS:
            return _SETTINGS.get(name, _capitalised(name.replace("_", " ")))
        return _SETTINGS.get(name, name)

    def value(self, setting: str | None, value: Any) -> str:
        """As a tick would name it."""
        text = shown(value)
        if text in self._labels:
            return self._labels[text]
        return _capitalised(_kind_in_words(text)) if _is_built_in(setting, value) else text

    def scenario(self, row: Setting, settings: Sequence[str], comes_first: bool = True) -> str:
        """Such as "Toeplitz design, C = 1.5"."""
        parts: list[str] = []
        for name in settings:
            value = row.get(name)
            if _is_built_in(name, value) and value not in self._labels:
                words = f"{_kind_in_words(str(value))} {name}"
                parts.append(_capitalised(words) if comes_first and not parts else words)
            elif isinstance(value, str) and "_" not in name:  # A name speaks for itself.
                parts.append(self._labels.get(value, value))
            elif value is not None:
                parts.append(f"{self._symbol(name)} = {shown(value)}")
        return ", ".join(parts)

    def _symbol(self, setting: str) -> str:
        is_option = setting.partition("_")[0] in _OF_SCENARIOS
        return symbols(self._figure).get(
            setting, setting.replace("_", " ") if is_option else setting
        )

    def heading(self, measure: str) -> str:
        """As an axis would name it."""
        if label := self._labels.get(measure):
            return label
        definitions = self._manifest.definitions
        if self._is_typed("measures", measure) or self._is_typed("diagnostics", measure):
            return measure
        stem, options = _split(measure)
        kind = kind_of(measure, definitions)
        if kind is None:
            of_sd = measure.removesuffix("_sd")
            if of_sd != measure and kind_of(of_sd, definitions):
                return f"{self.heading(of_sd)} (SD)"
            return _MEASURES[measure] if measure in ("bias", "bias_corrected") else measure
        words = kind.heading or _MEASURES.get(stem)
        # An event's heading, such as P(recovery), names its mean and not its values.
        if not words or (self._figure.kind in KINDS_OF_SPREAD and words.startswith("P(")):
            words = _capitalised(stem.replace("_", " "))
        if among := _AMONG.get(str(definitions["measures"].get(measure, {}).get("among"))):
            options = ", ".join([among, *(o for o in options.split(", ") if _is_other(o))])
        return _joined(words, options)

    def statistic(self, statistic: Statistic) -> str:
        """Such as "Risk relative to OLS (median)"."""
        heading = self.heading(statistic.measure)
        if baseline := names.match(self._figure.over, self._manifest.estimators):
            heading += f" relative to {self.estimator(baseline)}"
        if statistic.kind == "mean":
            return heading
        for text, label in self._labels.items():
            if find_statistic(text, [statistic.measure]) == statistic:
                return label
        words = _STATISTICS.get(statistic.kind, f"{statistic.level} quantile")
        return f"{heading} ({words})"


def _is_other(option: str) -> bool:
    return bool(option) and not option.startswith("among=")


def _is_built_in(setting: str | None, value: Any) -> bool:
    return setting in _OF_SCENARIOS and value in FAMILIES[setting].kinds


def _kind_in_words(kind: str) -> str:
    return _KINDS.get(kind, kind.replace("_", " "))


def _capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def _split(label: str) -> tuple[str, str]:
    """The label of an entry whose options vary, such as scad(concavity=3), in its two parts."""
    found = re.fullmatch(r"([^(]+)\((\w+=.*)\)", label)
    return (found[1], found[2]) if found else (label, "")


def _joined(name: str, options: str) -> str:
    options = re.sub(r"\binference=", "", options)  # Its values speak for themselves.
    spaced = re.sub(r"(\w+)=", lambda found: f"{found[1].replace('_', ' ')} = ", options)
    return f"{name} ({spaced})" if options else name
