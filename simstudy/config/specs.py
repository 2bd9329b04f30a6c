"""Components as a config writes them: how they inherit, fan out along axes, and get built."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from simstudy.config import axes
from simstudy.config.nodes import Node
from simstudy.core import names
from simstudy.core.component import Component, Layout, Scope
from simstudy.core.errors import InputError
from simstudy.core.formulas import names_in
from simstudy.data.base import Data
from simstudy.data.designs import Design, UserDesign
from simstudy.data.models import Model, UserModel
from simstudy.data.noise import Noise, UserNoise
from simstudy.data.user import UserData
from simstudy.estimators.base import Estimator, Penalty
from simstudy.estimators.inference.base import Inference
from simstudy.estimators.refits.base import Refit
from simstudy.estimators.user.adapter import UserEstimator
from simstudy.measures.base import Diagnostic, Measure
from simstudy.measures.user import UserDiagnostic, UserMeasure
from simstudy.usercode.plugin import Plugin

FAMILIES: dict[str, type[Component]] = {
    base.family: base
    for base in (
        Data,
        Design,
        Model,
        Noise,
        Penalty,
        Estimator,
        Refit,
        Inference,
        Measure,
        Diagnostic,
    )
}
PLUGINS: dict[str, type[Plugin]] = {
    plugin.family: plugin
    for plugin in (
        UserData,
        UserDesign,
        UserModel,
        UserNoise,
        UserEstimator,
        UserMeasure,
        UserDiagnostic,
    )
}


@dataclass(frozen=True, eq=False)
class Spec:
    family: str
    kind: Node
    options: dict[str, Node]
    varied: tuple[str, ...] = ()  # The options that came from an axis
    _built: dict[Any, Any] = field(default_factory=dict)

    @property
    def builtin(self) -> type[Component] | None:
        """The kind's class, or None for the user's own code."""
        kinds, kind = FAMILIES[self.family].kinds, self.kind.value
        is_code = callable(kind) or hasattr(kind, "fit") or ":" in str(kind)
        if is_code and self.family in PLUGINS:
            return None
        if found := names.match(kind, kinds):
            return kinds[found]
        for family, base in FAMILIES.items():
            if self.family in ("measure", "diagnostic") and names.match(kind, base.kinds):
                self.kind.fail(f"'{kind}' belongs under `{family}s:`")
        if str(kind).endswith(".py"):
            self.kind.fail(f"name the function or class too, as in {kind}:name")
        if self.family == "penalty" and isinstance(kind, int | float):
            self.kind.fail(f"for a penalty of this size, write {{kind: fixed, value: {kind}}}")
        self.kind.fail(names.unknown(self.family, kind, kinds) if kind else "needs a value")

    def with_options(self, entries: dict[str, Node]) -> "Spec":
        options, builtin = dict(self.options), self.builtin
        for name, node in entries.items():
            with node.blamed({name: node}):
                options[builtin.option_named(name) if builtin else name] = node
        return Spec(self.family, self.kind, options)

    def as_node(self) -> Node:
        return self.kind.holding({"kind": self.kind, **self.options})

    def expanded(self, lookup: axes.Lookup) -> list["Spec"]:
        vectors = (self.builtin or Component).vectors + ("values", "weights", "keep")
        points, varied = axes.crossed(self.options, lookup, vectors)
        return [Spec(self.family, self.kind, point, varied) for point in points]

    def build(self, scope: Scope) -> Any:
        """The component, built once for each set of values that its formulas see."""
        key = tuple(_known_values(self.options, scope))
        if key not in self._built:
            options = {name: node.unwrapped() for name, node in self.options.items()}
            with self.kind.blamed(self.options):
                if builtin := self.builtin:
                    options = {name: _literal(value) for name, value in options.items()}
                    self._built[key] = builtin.build(options, scope)
                else:
                    self._built[key] = PLUGINS[self.family].wrap(self.kind.value, options, scope)
        return self._built[key]

    def checked(self, scope: Scope, layout: Layout) -> Any:
        component = self.build(scope)
        with self.kind.blamed(self.options):
            component.check(layout)
            layout.refuse_ambiguous_columns(component)
        return component

    def definition(self, scope: Scope) -> dict[str, Any]:
        """What rows made by this component depend on, beyond their scenario."""
        component = self.build(scope)
        formulas = {
            name: node.as_json()
            for name, node in self.options.items()
            if any(_known_values({name: node}, scope))
        }
        code = {"code": component.digests()} if component.digests() else {}
        return {**component.identity, **formulas, **code}


def _literal(value: Any) -> Any:
    return value["literal"] if isinstance(value, dict) and set(value) == {"literal"} else value


def _known_values(options: dict[Any, Node], scope: Scope) -> Iterator[tuple[str, float]]:
    """The study's numbers that the options' formulas refer to."""
    for node in options.values():
        if isinstance(node.value, list | dict):
            nested = node.value if isinstance(node.value, dict) else dict(enumerate(node.value))
            yield from _known_values(nested, scope)
        if scope.lookup is None:
            continue
        for name in sorted(names_in(node.value)):
            # An unknown name is reported when the component is built, unless it is plain text.
            with contextlib.suppress(InputError):
                yield name, scope.lookup(name)


def default_spec(family: str, kind: str, where: str) -> Spec:
    return Spec(family, Node(kind, where, family), {})


def pop_entry(entries: dict[str, Node], name: str) -> Node | None:
    """Take out the entry under any spelling of `name`."""
    found = names.match(name, entries)
    return entries.pop(found) if found else None


def read_specs(family: str, node: Node, inherited: list[Spec]) -> list[Spec]:
    """A name or a mapping with `kind` replaces what is inherited; one without updates it."""
    specs = []
    for item in node.some_items():
        entries = item.entries()
        kinds = pop_entry(entries, "kind")
        if kinds is None and not inherited:
            item.fail(f"needs a `kind`: {names.listing(list(FAMILIES[family].kinds))}")
        bases = inherited
        if kinds is not None:
            bases = [Spec(family, kind, {}) for kind in kinds.items() or [kinds]]
        specs += [base.with_options(entries) for base in bases]
        axes.check_count(node, len(specs))
    return specs
