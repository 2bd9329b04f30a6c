"""The settings of a fit to real data, where there is no grid."""

from collections.abc import Sequence

from pydantic import Field

from simstudy.config.methods import Entry, Method, read_entries
from simstudy.config.nodes import Node, parse_yaml
from simstudy.config.settings import Settings, overridden
from simstudy.config.specs import Spec
from simstudy.core import names
from simstudy.core.component import Layout, Options, Scope
from simstudy.core.errors import InputError

_DEFAULT_ESTIMATORS = ("lasso", "post_lasso", "post_fit_lasso", "post_t_lasso")


class FitSettings(Options):
    intercept: bool = True
    standardize: bool = True
    sigma: float | None = Field(None, ge=0)
    seed: int = Field(0, ge=0)
    drop: tuple[str, ...] = ()


def method_for(entry: Entry, rule: Spec | None, layout: Layout) -> Method:
    sizes = {"n": layout.n, "p": layout.p}
    scope = Scope(lookup=lambda name: sizes[names.choose("name", name, sizes)])
    return entry.method(entry.rule(rule), scope, layout)


def fit_settings(
    estimators: Sequence[str], overrides: Sequence[tuple[str, Node]]
) -> tuple[FitSettings, list[Entry], Spec | None]:
    """From `--estimator` and `--set`: the settings, the estimators and the penalty, if given.

    Any other key is an option of every estimator, such as `target`.
    """
    penalty: dict[str, Node] = {}
    own: dict[str, Node] = {}
    options: dict[str, Node] = {}
    for key, value in overrides:
        if names.match(key.partition(".")[0], ["penalty"]):
            penalty = overridden(penalty, key, value)
        elif found := names.match(key, FitSettings.model_fields):
            own[found] = value.holding(value.items()) if found == "drop" else value
        else:
            options[key.removeprefix("estimator.")] = value
    with Node(None, "--set").blamed(own):
        settings = FitSettings.build({key: node.unwrapped() for key, node in own.items()})
    items = []
    for text in estimators or _DEFAULT_ESTIMATORS:
        for part in [text] if text.lstrip().startswith(("{", "[")) else text.split(","):
            for item in parse_yaml(part, f"--estimator {part}", numbered=False).items():
                entries = item.mapping() if isinstance(item.value, dict) else {"kind": item}
                items.append(item.holding(entries | options))
    rules = Settings.read(penalty, "--set").components["penalty"] if penalty else []
    if len(rules) > 1:
        raise InputError("--set penalty: give one rule")
    return settings, read_entries("estimator", Node(items, ""), None), next(iter(rules), None)
