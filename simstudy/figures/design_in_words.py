"""A study's design in words."""

from collections.abc import Sequence
from typing import Any

from simstudy.analysis import scenario_sets
from simstudy.analysis.scenario_sets import Setting, shown
from simstudy.config.specs import FAMILIES
from simstudy.core.names import counted, listing
from simstudy.store.manifest import Manifest

_SETTINGS = {
    "case": "Cases",
    "n": "Rows n",
    "p": "Variables p",
    "C": "Signal strength C",
    "sigma": "Noise level σ",
    "snr": "Signal-to-noise ratio",
    "intercept": "Intercept",
    "standardize": "Columns standardised",
}
_COMPONENTS = ("data", "design", "model", "noise", "penalty")


def overview(manifest: Manifest) -> str:
    has_own_data = any(row.get("data") is not None for row in manifest.scenarios)
    origin = "as described below" if has_own_data else "from y = Xθ + ε"
    text = (
        f"The study has {counted(len(manifest.scenarios), 'scenario')}. In each it draws "
        f"{counted(manifest.replications, 'data set')} {origin} (seed {manifest.seed})"
    )
    if manifest.estimators:
        text += f" and fits {counted(len(manifest.estimators), 'estimator')} to each"
    if has_own_data:
        return f"{text}. Estimators see the same data sets, so comparisons are paired."
    return (
        f"{text}. Scenarios with the same design and size share X and the noise, so comparisons "
        "are paired."
    )


def design_rows(manifest: Manifest) -> list[tuple[str, list[str]]]:
    """A heading, and a sentence or two, for each setting, estimator and measure."""
    rows = []
    for name in manifest.settings:
        scenarios = [row for row in manifest.scenarios if row.get(name) is not None]
        family, _, _ = name.partition("_")
        if name == "penalty":
            rows.append(("Penalty", _rules(manifest)))
        elif not scenarios:
            continue
        elif name in _COMPONENTS:
            groups = scenario_sets.grouped(scenarios, [name]).values()
            rows.append((name.capitalize(), [_component(name, group) for group in groups]))
        elif family not in (*_COMPONENTS, "scenario"):  # A component's sentence has its options.
            rows.append((_SETTINGS.get(name, name), [_values(scenarios, name)]))
    listed = {
        "estimator": manifest.estimators,
        "measure": manifest.definitions["measures"],
        "diagnostic": manifest.diagnostics,
    }
    for family, labels in listed.items():
        definitions = manifest.definitions[f"{family}s"]
        if labels:
            sentences = [_sentence(family, label, definitions[label]) for label in labels]
            rows.append((f"{family.capitalize()}s", sentences))
    return rows


def _rules(manifest: Manifest) -> list[str]:
    """Each rule that ran, with its estimators if they differ in their rules."""
    users: dict[str, list[str]] = {}
    for label in manifest.estimators:
        kind = FAMILIES["estimator"].kinds.get(manifest.definitions["estimators"][label]["kind"])
        if kind and kind.default_rule is None:
            continue
        rows = [row | manifest.rules.get(label, {}) for row in manifest.scenarios]
        for (rule,), group in scenario_sets.grouped(rows, ["penalty"]).items():
            if rule in FAMILIES["penalty"].kinds:
                users.setdefault(_component("penalty", group), []).append(label)
    if len(users) > 1 and manifest.rules:
        return [f"For {listing(labels, 12)}: {rule}" for rule, labels in users.items()]
    return list(users) or ["None."]


def _values(scenarios: Sequence[Setting], column: str) -> str:
    values = [value for value in scenario_sets.distinct(scenarios, column) if value is not None]
    if len(values) > 6 and scenario_sets.is_numeric(scenarios, column):
        return f"{len(values)} values from {shown(min(values))} to {shown(max(values))}"
    return listing(list(map(shown, values)), 20)


def _built_in(family: str, kind: str) -> Any:
    """The class behind a kind; None for the user's own code."""
    base = FAMILIES.get(family)
    return base.kinds.get(kind) if base else None


def _component(family: str, scenarios: Sequence[Setting]) -> str:
    first = scenarios[0]
    columns = [name for name in first if name.startswith(f"{family}_")]
    options = {name.partition("_")[2]: _values(scenarios, name) for name in columns}
    kind = _built_in(family, first[family])
    if family == "noise" and kind:  # Most of its options are switched off by default.
        options = {
            key: text
            for key, text in options.items()
            if text and text != shown(kind.model_fields[key].default)
        }
    return _sentence(family, first[family], {"kind": first[family], **options})


def _option(value: Any) -> str:
    if not isinstance(value, dict):
        return shown(value)
    return ", ".join(
        shown(item) if key == "kind" else f"{key} {shown(item)}" for key, item in value.items()
    )


def _sentence(family: str, label: str, definition: dict[str, Any]) -> str:
    kind = _built_in(family, definition["kind"])
    meaning = (
        kind.__doc__.splitlines()[0] if kind else f"The user's own code, {definition['kind']}."
    )
    options = [
        f"{key}: {_option(value)}"
        for key, value in definition.items()
        if key not in ("kind", "code") and value != "" and f"{key}=" not in label
    ]
    return f"{label} ({'; '.join(options)}). {meaning}" if options else f"{label}. {meaning}"
