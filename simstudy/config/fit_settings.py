"""The settings of a fit to real data, where there is no grid."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

from simstudy.config.labelled_lists import Entry, Method, read_entries
from simstudy.config.nodes import Node
from simstudy.config.settings import Settings, overridden
from simstudy.config.specs import Spec
from simstudy.config.yaml_files import parse_yaml
from simstudy.core import names
from simstudy.core.component import Layout, Scope
from simstudy.core.errors import InputError
from simstudy.data.tables.options import TableOptions

_DEFAULT_ESTIMATORS = ("lasso", "post_lasso", "post_fit_lasso", "post_t_lasso")
_DEFAULT_WITH_INFERENCE = ("post_lasso",)  # The one that every kind of inference suits


class FitSettings(TableOptions):
    """How to read the table, and what all its estimators share."""

    intercept: bool = True
    standardize: bool = True
    sigma: float | None = Field(None, ge=0)
    seed: int = Field(0, ge=0)


def method_for(entry: Entry, rule: Spec | None, layout: Layout, folder: Path = Path()) -> Method:
    sizes = {"n": layout.n, "p": layout.p}
    scope = Scope(folder, lookup=lambda name: sizes[names.choose("name", name, sizes)])
    if entry.spec.builtin and "keep" in entry.spec.options:
        keep = _kept_columns(entry.spec.options["keep"], layout)
        entry = entry._replace(spec=entry.spec.with_options({"keep": keep}))
    method = entry.method(entry.rule(rule), scope, layout)
    layout.refuse_ambiguous_columns(method.estimator)
    return method


def _kept_columns(keep: Node, layout: Layout) -> Node:
    """`keep`, with all its indicators in the place of a column of categories."""
    given = [item.value for item in keep.items()]
    is_zeros_and_ones = len(given) == layout.p > 2 and all(value in (0, 1) for value in given)
    if is_zeros_and_ones or any(isinstance(value, bool) for value in given):
        keep.fail("needs names or positions, not a mask; numpy.flatnonzero gives the positions")
    header = layout.names or ()
    columns = []
    for value, item in zip(given, keep.items(), strict=True):
        indicators = []
        if isinstance(value, str) and not names.match(value, header):
            indicators = names.indicators_of(value, header)
        columns += [item.holding(name) for name in indicators] or [item]
    return keep.holding(columns)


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
            own[found] = value
        else:
            _set_option(options, key.removeprefix("estimator."), value)
    with Node(None, "--set").blamed(own):
        settings = FitSettings.build({key: node.unwrapped() for key, node in own.items()})
    defaults = _DEFAULT_WITH_INFERENCE if names.match("inference", options) else _DEFAULT_ESTIMATORS
    estimator_nodes = _estimator_nodes(estimators or defaults, options)
    rules = Settings.read(penalty, "--set").components["penalty"] if penalty else []
    if len(rules) > 1:
        raise InputError("--set penalty: give one rule")
    return settings, read_entries("estimator", estimator_nodes, None), next(iter(rules), None)


def _set_option(options: dict[str, Node], key: str, value: Node) -> None:
    """A key such as `inference.sigma` sets an option of what an earlier `--set` named."""
    outer, _, inner = key.partition(".")
    if not inner:
        options[key] = value
    elif outer in options:
        options[outer] = value.holding(options[outer].entries() | {inner: value})
    else:
        value.fail(f"name its kind first, with --set {outer}=KIND")


def _estimator_nodes(texts: Sequence[str], options: dict[str, Node]) -> Node:
    """Each text is YAML, or names with commas between them. `options` are added to each."""
    items = []
    for text in texts:
        is_yaml = text.lstrip().startswith(("{", "["))
        for part in [text] if is_yaml else text.split(","):
            for item in parse_yaml(part, f"--estimator {part}", numbered=False).items():
                entries = item.entries()
                items.append(item.holding(entries | options))
    return Node(items, "")
