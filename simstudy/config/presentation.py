"""Reading a config's figures and claims, and checking the names that they use."""

import re
from typing import Any, TypeVar

from simstudy.config.claims import Claim
from simstudy.config.conditions import Mention
from simstudy.config.figures import FigureSpec, has_limits
from simstudy.config.labelled_lists import Entry
from simstudy.config.nodes import Node
from simstudy.config.result_columns import STANDARD_MEASURES
from simstudy.config.specs import FAMILIES
from simstudy.config.statistics import check_divisible, read_statistic, refuse_pooled
from simstudy.core import mathematics, names
from simstudy.core.errors import InputError
from simstudy.core.result_names import POOLED

Item = TypeVar("Item", FigureSpec, Claim)
# The valid names for each `what` of a Mention. Any name passes for one that is left out.
KnownNames = dict[str, list[str]]


def known_names(lists: dict[str, list[Entry]], columns: list[str], cases: list[str]) -> KnownNames:
    labels = {family: [entry.label for entry in entries] for family, entries in lists.items()}
    known = names_of_study(columns, labels["estimator"], labels["measure"], labels["diagnostic"])
    known["case"] = cases
    known["interval"] = [entry.label for entry in lists["measure"] if _has_limits(entry)]
    if not all(entry.spec.builtin for entry in lists["estimator"]):
        known["some measures"] = known.pop("measure")  # A user's estimator can return more.
    return known


def _has_limits(entry: Entry) -> bool:
    options = {name.casefold(): node.value for name, node in entry.spec.options.items()}
    return has_limits(options | {"kind": getattr(entry.spec.builtin, "kind", None)})


def names_of_study(
    columns: list[str], estimators: list[str], measures: list[str], diagnostics: list[str]
) -> KnownNames:
    return {
        "column": columns,
        # A figure may still list a built-in estimator that was taken out of a copied config.
        "estimator": list(dict.fromkeys([*estimators, *FAMILIES["estimator"].kinds])),
        "baseline": estimators,
        "measure": list(dict.fromkeys([*STANDARD_MEASURES, *POOLED, *measures, *diagnostics])),
        "diagnostic": diagnostics,
    }


def read_figures(node: Node, study: str, known: KnownNames) -> tuple[FigureSpec, ...]:
    figures = _read(node, FigureSpec, known)
    if len({(figure.name or study).casefold() for figure in figures}) < len(figures):
        node.fail("each figure needs a `name` of its own")
    return figures


def read_claims(node: Node, known: KnownNames) -> tuple[Claim, ...]:
    return _read(node, Claim, known)


def _read(items: Node, kind: type[Item], known: KnownNames) -> tuple[Item, ...]:
    built = []
    for node in _with_quantiles_rejoined(items).items():
        entries = node.mapping(kind.model_fields)
        with node.blamed(entries):
            item = kind.build({name: entry.unwrapped() for name, entry in entries.items()})
        for mention in item.mentions():
            with entries.get(mention.option, node).blamed():
                _check(mention, known)
        if isinstance(item, FigureSpec) and item.math:
            for option, text in item.texts():
                with entries.get(option, node).blamed():
                    mathematics.check_formulas(text)
        built.append(item)
    return tuple(built)


def _check(mention: Mention, known: KnownNames) -> None:
    if mention.what == "measure":
        _check_measure(mention, known)
    elif mention.what == "interval":
        _check_interval(mention.name, known.get("interval"))
    elif mention.what in known:
        what = "estimator" if mention.what == "baseline" else mention.what
        names.choose(what, mention.name, known[mention.what])


def _check_interval(name: str, usable: list[str] | None) -> None:
    """An empty name stands for any of the measures that a zip can show."""
    if usable is None or (names.match(name, usable) if name else usable):
        return
    need = "a zip shows the intervals of a `coverage` measure that has a `target` and no `among`"
    if usable:
        raise InputError(f"{need}; choose from {names.listing(usable)}")
    raise InputError(f"{need}; add `coverage` to the study's `measures`, and run it")


def _check_measure(mention: Mention, known: KnownNames) -> None:
    measures = known.get("measure") or known.get("some measures") or [*STANDARD_MEASURES, *POOLED]
    statistic = read_statistic(mention.name, measures, others_exist="measure" not in known)
    if mention.is_divided:
        check_divisible(statistic.measure, known.get("diagnostic", []))
    if mention.is_spread:
        refuse_pooled(statistic.measure, "has no spread to show")
        if statistic.kind != "mean":
            raise InputError(
                f"this kind of figure shows all the values of a measure; write {statistic.measure}"
            )


def _with_quantiles_rejoined(node: Node) -> Node:
    """Between YAML's [] or {}, the comma in quantile(risk, 0.9) splits it in two. Undo that."""
    if isinstance(node.value, list):
        items: list[Node] = []
        for item in node.value:
            if items and _are_halves(items[-1].value, item.value):
                items[-1] = items[-1].holding(f"{items[-1].value}, {item.value}")
            else:
                items.append(_with_quantiles_rejoined(item))
        return node.holding(items)
    if isinstance(node.value, dict):
        entries: dict[Any, Node] = {}
        last_key = None
        for key, item in node.value.items():
            # In a mapping, the second half has become a key with no value.
            if entries and item.value is None and _are_halves(entries[last_key].value, key):
                entries[last_key] = entries[last_key].holding(f"{entries[last_key].value}, {key}")
            else:
                entries[key] = _with_quantiles_rejoined(item)
                last_key = key
        return node.holding(entries)
    return node


def _are_halves(first: Any, second: Any) -> bool:
    if not isinstance(first, str) or not isinstance(second, str):
        return False
    is_open = first.count("(") > first.count(")")
    return is_open and re.fullmatch(r"[-+.\deE%\s]+\)", second) is not None
