"""Reading a config's figures and claims, and checking the names that they use."""

from typing import TypeVar

from simstudy.config.claims import Claim
from simstudy.config.figures import Figure
from simstudy.config.labelled_lists import Entry
from simstudy.config.nodes import Node
from simstudy.config.result_columns import STANDARD_MEASURES
from simstudy.config.specs import FAMILIES
from simstudy.core import names
from simstudy.core.result_names import POOLED

Item = TypeVar("Item", Figure, Claim)
KnownNames = dict[str, list[str]]  # Under "column", "estimator" and "measure", where they are known


def known_names(lists: dict[str, list[Entry]], columns: list[str]) -> KnownNames:
    labels = {family: [entry.label for entry in entries] for family, entries in lists.items()}
    # A figure may still list a built-in estimator that the user has taken out of a copied config.
    estimators = list(dict.fromkeys([*labels["estimator"], *FAMILIES["estimator"].kinds]))
    known = {"column": columns, "estimator": estimators}
    if all(entry.spec.builtin for entry in lists["estimator"]):  # Users' code can add measures.
        known["measure"] = [*STANDARD_MEASURES, *POOLED, *labels["measure"], *labels["diagnostic"]]
    return known


def read_figures(node: Node, study: str, known: KnownNames) -> tuple[Figure, ...]:
    figures = _read(node, Figure, known)
    if len({(figure.name or study).casefold() for figure in figures}) < len(figures):
        node.fail("each figure needs a `name` of its own")
    return figures


def read_claims(node: Node, known: KnownNames) -> tuple[Claim, ...]:
    return _read(node, Claim, known)


def _read(items: Node, kind: type[Item], known: KnownNames) -> tuple[Item, ...]:
    built = []
    for node in items.items():
        entries = node.mapping(kind.model_fields)
        with node.blamed(entries):
            built.append(kind.build({name: item.unwrapped() for name, item in entries.items()}))
        for option, what, name in built[-1].references():
            if what in known and not names.match(name, known[what]):
                entries.get(option, node).fail(names.unknown(what, name, known[what]))
    return tuple(built)
