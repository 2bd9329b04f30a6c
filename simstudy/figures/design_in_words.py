"""A study's design in words."""

from collections.abc import Sequence
from typing import Any

from simstudy.analysis import scenario_sets
from simstudy.analysis.scenario_sets import Setting, shown
from simstudy.config.specs import FAMILIES
from simstudy.core.names import counted, listing
from simstudy.store.manifest import Manifest

_SETTINGS = {
    "n": "Rows n",
    "p": "Variables p",
    "C": "Signal strength C",
    "sigma": "Noise level σ",
    "snr": "Signal-to-noise ratio",
    "intercept": "Intercept",
    "standardize": "Columns standardised",
}
_COMPONENTS = ("data", "design", "model", "noise", "penalty")
_MOST_SIZES = 8

Row = tuple[str, list[str]]  # A heading and its sentences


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


def design_rows(manifest: Manifest) -> list[Row]:
    """A heading, and a sentence or two, for each setting that the cases share."""
    apart = _settings_by_case(manifest)
    rows = []
    for name in _settings(manifest):
        scenarios = _having(manifest.scenarios, name)
        if name == "penalty":
            rows.append(("Penalty", _rules(manifest)))
        elif name in _COMPONENTS and scenarios:
            groups = scenario_sets.grouped(scenarios, [name]).values()
            sentences = [_component(name, group, name not in apart) for group in groups]
            rows.append((name.capitalize(), sentences))
        elif scenarios and name not in apart:
            rows.append((_SETTINGS.get(name, name), [_values(scenarios, name)]))
    if not {"n", "p"} & set(apart) and (pairs := _linked_sizes(manifest.scenarios)):
        rows = [row for row in rows if row[0] != _SETTINGS["p"]]
        rows = [("Sizes n × p", [pairs]) if row[0] == _SETTINGS["n"] else row for row in rows]
    if manifest.estimators:
        definitions = manifest.definitions["estimators"]
        sentences = [_estimator(label, definitions[label]) for label in manifest.estimators]
        rows.append(("Estimators", sentences))
    return rows


def case_rows(manifest: Manifest) -> list[Row]:
    """Each case, with the settings in which the cases differ."""
    apart = _settings_by_case(manifest)
    rows = []
    for (case,), scenarios in scenario_sets.grouped(manifest.scenarios, ["case"]).items():
        if case is None:
            continue
        parts = {name: _in_case(scenarios, name) for name in apart}
        if {"n", "p"} & set(apart) and (pairs := _linked_sizes(scenarios)):
            parts |= {"n": f"n × p = {pairs}", "p": ""}
        count = counted(len(scenarios), "scenario")
        settings = "; ".join(filter(None, parts.values()))
        rows.append((str(case), [f"{settings}. {count}." if settings else f"{count}."]))
    return rows


def _settings(manifest: Manifest) -> list[str]:
    """Without the options of components, which their own sentences give."""
    return [
        name
        for name in manifest.settings
        if name in _COMPONENTS
        or (name not in ("scenario", "case") and name.partition("_")[0] not in _COMPONENTS)
    ]


def _settings_by_case(manifest: Manifest) -> list[str]:
    cases = scenario_sets.grouped(manifest.scenarios, ["case"]).values()
    apart = []
    for name in _settings(manifest):
        columns = [name]
        if name in _COMPONENTS:
            columns += [column for column in manifest.settings if column.startswith(f"{name}_")]
        if len({frozenset(scenario_sets.grouped(rows, columns)) for rows in cases}) > 1:
            apart.append(name)
    if "n" in apart or "p" in apart:  # A size is read as a pair.
        return ["n", "p", *(name for name in apart if name not in ("n", "p"))]
    return apart


def _having(scenarios: Sequence[Setting], name: str) -> list[Setting]:
    return [row for row in scenarios if row.get(name) is not None]


def _in_case(scenarios: Sequence[Setting], name: str) -> str:
    scenarios = _having(scenarios, name)
    if not scenarios:
        return ""
    if name not in _COMPONENTS:
        return f"{name} = {_values(scenarios, name)}"
    groups = scenario_sets.grouped(scenarios, [name]).items()
    kinds = [_with_options(kind, _options_of(name, group)) for (kind,), group in groups]
    return f"{name} {' or '.join(kinds)}"


def _linked_sizes(scenarios: Sequence[Setting]) -> str:
    """The pairs of n and p, unless every n comes with every p."""
    pairs = list(scenario_sets.grouped(scenarios, ["n", "p"]))
    if len(pairs) == len({n for n, _ in pairs}) * len({p for _, p in pairs}):
        return ""
    if len(pairs) <= _MOST_SIZES:
        return ", ".join(f"{n} × {p}" for n, p in pairs)
    by_p = scenario_sets.grouped(scenarios, ["p"])
    if len(by_p) <= _MOST_SIZES:
        return ", ".join(f"({_values(rows, 'n')}) × {p}" for (p,), rows in by_p.items())
    (first_n, first_p), (last_n, last_p) = min(pairs), max(pairs)
    return f"{len(pairs):,} pairs from {first_n} × {first_p} to {last_n} × {last_p}"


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


def _component(family: str, scenarios: Sequence[Setting], with_options: bool = True) -> str:
    kind = scenarios[0][family]
    options = _options_of(family, scenarios) if with_options else {}
    return f"{_with_options(kind, options)}. {_meaning(family, kind)}"


def _estimator(label: str, definition: dict[str, Any]) -> str:
    text = f"{_with_options(label, definition)}. {_meaning('estimator', definition['kind'])}"
    inference = definition.get("inference")
    name = inference.get("kind") if isinstance(inference, dict) else inference
    if _built_in("estimator", definition["kind"]) and _built_in("inference", str(name)):
        text += f" Inference: {_meaning('inference', str(name))}"
    return text


def _meaning(family: str, name: str) -> str:
    kind = _built_in(family, name)
    if not kind:
        return f"The user's own code, {name}."
    return str(kind.__doc__.splitlines()[0].replace("`", ""))


def _options_of(family: str, scenarios: Sequence[Setting]) -> dict[str, str]:
    first = scenarios[0]
    columns = [name for name in first if name.startswith(f"{family}_")]
    options = {name.partition("_")[2]: _values(scenarios, name) for name in columns}
    if family == "noise" and _built_in(family, first[family]):
        # The normal law has just the options that every law has, and they are off by default.
        common = _built_in(family, "normal").model_fields
        off = {key: shown(field.default) for key, field in common.items()}
        return {key: text for key, text in options.items() if text != off.get(key)}
    return options


def _with_options(label: str, definition: dict[str, Any]) -> str:
    options = options_in_words(label, definition)
    return f"{label} ({options})" if options else label


def options_in_words(label: str, definition: dict[str, Any]) -> str:
    """Those that the label does not show already."""
    return "; ".join(
        f"{key}: {_option(value)}"
        for key, value in definition.items()
        if key not in ("kind", "code") and value not in ("", None) and f"{key}=" not in label
    )


def _option(value: Any) -> str:
    if isinstance(value, list):
        return listing(list(map(_option, value)), 20)
    if not isinstance(value, dict):
        return shown(value)
    return ", ".join(
        shown(item) if key == "kind" else f"{key} {_option(item)}" for key, item in value.items()
    )
