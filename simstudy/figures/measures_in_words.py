"""What each measure of a study means."""

import inspect
from typing import Any, NamedTuple

from simstudy.analysis.chosen_estimates import users_estimators
from simstudy.analysis.scenario_sets import shown
from simstudy.config.figures import FigureSpec
from simstudy.config.result_columns import kind_of
from simstudy.core import names
from simstudy.core.component import listed
from simstudy.core.mathematics import as_typed
from simstudy.core.result_names import UNPROVEN, infinite_share
from simstudy.figures.design_in_words import options_in_words
from simstudy.figures.source import Source

# Those that have no class, and those that every reader meets, which deserve more than one line.
_MEANINGS = {
    "risk": "The squared error of the fit at the rows that it was fitted to: the mean of "
    "(f − fitted)² over the n rows. It leaves out the noise, so a perfect fit has 0.",
    "bias": "The length of the mean error in the coefficients, ‖mean(θ̂ − θ)‖, with the mean "
    "taken over the replications. Simulation noise alone lifts it above 0.",
    "bias_corrected": "The length of the mean error in the coefficients, ‖mean(θ̂ − θ)‖, less what "
    "simulation noise adds to it: the root of an unbiased estimate of its square, or 0 if that "
    "estimate is negative.",
    "lam": "The penalty λ that the estimator's rule chose.",
    UNPROVEN: "The share of fits whose search for the best subset ended without a proof.",
}
_SD = "_sd"


class Meaning(NamedTuple):
    measure: str
    text: str


def meanings(source: Source, measures: list[str]) -> list[Meaning]:
    return [Meaning(name, _meaning(source, name) + _in_figures(source, name)) for name in measures]


def _in_figures(source: Source, name: str) -> str:
    """What the figures call a measure, if that is not its name."""
    labels = [figure.get("labels", {}).get(name) for figure in source.manifest.figures]
    headings = [as_typed(label) for label in labels if label]
    headings = headings or [source.wording(FigureSpec()).heading(name)]
    others = [f"“{one}”" for one in dict.fromkeys(headings) if not names.match(one, [name])]
    return f" In figures: {' or '.join(others)}." if others else ""


def _meaning(source: Source, name: str) -> str:
    definitions = source.manifest.definitions
    definition = definitions["measures"].get(name) or definitions["diagnostics"].get(name)
    kind = kind_of(name, definitions)
    if name in _MEANINGS and not definition:
        return _MEANINGS[name]
    if kind:
        text = " ".join((inspect.getdoc(kind) or "").partition("\n\n")[0].split())
    elif definition:
        text = f"What the user's own code {definition['kind']} returns."
    elif name.endswith(_SD) and name not in source.summary.value_types:
        return f"The standard deviation of {name.removesuffix(_SD)} across the replications."
    elif lengths := [label for label in definitions["measures"] if infinite_share(label) == name]:
        return (
            f"The share of the intervals of {lengths[0]} that are infinite. Any such interval "
            "makes the mean length infinite."
        )
    else:
        owners = dict.fromkeys(
            row.estimator for row in source.summary.estimates if row.measure == name
        )
        if name == "ridge" and not set(owners) & set(users_estimators(source.manifest)):
            return "The weight of the elastic net's ridge term, as its rule chose it."
        text = f"A number that is returned with each fit of {', '.join(owners)}."
    if kind and kind.value_type == "event":
        text = f"The share of replications in which this is so: {text}"
    if definition and (options := options_in_words(name, _with_defaults(kind, definition))):
        text += f" Here, {options}."
    if kind and definition:
        text = " ".join(
            [text, *_remarks(definition), *_nominal(source.manifest.nominal.get(name, {}))]
        )
    if name in source.manifest.diagnostics:
        text += " It describes the data set, and no estimator."
    return text.replace("`", "")


def _remarks(definition: dict[str, Any]) -> list[str]:
    remarks = []
    if definition.get("among"):
        remarks.append("The estimate pools the columns of all the replications.")
    if definition.get("of") == "projection":
        remarks.append(
            "The truth is the coefficient in the regression of f on the selected columns."
        )
    elif definition["kind"] == "coverage" and not definition.get("of"):
        remarks.append(
            "The truth is what each method promises to cover: θ, or the coefficient in the "
            "regression of f on the selected columns."
        )
    return remarks


def _nominal(levels: dict[str, Any]) -> list[str]:
    """`levels` has, for each estimator, one level or each scenario's."""
    estimators: dict[str, list[str]] = {}
    for label, level in levels.items():
        values = dict.fromkeys(shown(one) for one in listed(level) if one is not None)
        estimators.setdefault(" or ".join(values), []).append(label)
    return [
        f"Nominally {level} for {names.listing(some, 12)}." for level, some in estimators.items()
    ]


def _with_defaults(kind: Any, definition: dict[str, Any]) -> dict[str, Any]:
    """A definition leaves them out, but an interval means little without its target and level."""
    if kind is None:
        return definition
    fields = kind.model_fields.items()
    options = {key: one.default for key, one in fields if not one.is_required()} | definition
    if options.get("among"):
        del options["target"]
    elif type(options.get("target")) is int:
        options["target"] = f"X{options['target'] + 1}"
    return options
