"""From settings to the points of the grid, with each point's arithmetic worked out."""

import itertools
import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from pydantic import Field

from simstudy.config import axes
from simstudy.config.nodes import Node
from simstudy.config.settings import COMPONENTS, NUMBERS, SETTINGS, SWITCHES, Settings
from simstudy.config.specs import Spec
from simstudy.core import limits, names
from simstudy.core.component import Layout, Options, Scope
from simstudy.core.errors import InputError


class _Values(Options):
    """What each plain setting may be. `let` stands for any of the user's own numbers."""

    n: int = Field(2, ge=2, le=10**9)
    p: int = Field(1, ge=1, le=10**9)
    C: float = Field(1.0, ge=-1e100, le=1e100)
    sigma: float = Field(1.0, ge=0, le=1e100)
    snr: float = Field(1.0, gt=0)
    intercept: bool = True
    standardize: bool = True
    let: int | float = 0


class Point:
    """One value of every setting. Formulas are worked out on demand, so in dependency order."""

    def __init__(
        self, origin: Node, values: dict[str, Node], specs: dict[str, Spec], scope: Scope
    ) -> None:
        self.origin, self.values, self.specs = origin, values, specs
        self.scope = scope._replace(lookup=self.number)
        self._known: dict[str, Any] = {}
        self._pending: list[str] = []

    @property
    def own_names(self) -> list[str]:
        return [name for name in self.values if name not in SETTINGS]

    @cached_property
    def layout(self) -> Layout:
        design = self.specs["design"].build(self.scope)
        for name, size in design.sizes().items():
            if self.value(name) != size:
                self.values[name].fail(f"is {self.value(name)}, but the design's file gives {size}")
        return Layout(self.value("n"), self.value("p"), design.column_names())

    def value(self, name: str) -> Any:
        if name not in self._known:
            if name in self._pending:
                chain = " -> ".join([*self._pending[self._pending.index(name) :], name])
                raise InputError(f"these depend on each other in a circle: {chain}")
            if len(self._pending) > limits.FORMULA_DEPTH:
                raise InputError(f"formulas may build on each other {limits.FORMULA_DEPTH} deep")
            self._pending.append(name)
            try:
                self._known[name] = self._work_out(name)
            finally:
                self._pending.pop()
        return self._known[name]

    def number(self, name: str) -> float:
        """A name in a formula: a setting, one of `let`, or an option such as `model_s`."""
        known = dict.fromkeys([*self.values, *NUMBERS[:4], *self._option_names()])
        for absent in (*SWITCHES, "sigma" * ("snr" in known)):
            known.pop(absent, None)
        return float(self.value(name if name in known else names.choose("name", name, known)))

    def _option_names(self) -> Iterator[str]:
        for family, spec in self.specs.items():
            defaults = spec.builtin.model_fields if spec.builtin else {}
            numeric = [key for key, item in defaults.items() if item.annotation in (int, float)]
            yield from (f"{family}_{option}" for option in {*numeric, *spec.options})

    def _work_out(self, name: str) -> Any:
        family, _, option = name.partition("_")
        node = self.values.get(name)
        if family in COMPONENTS:
            spec = self.specs[family]
            if option not in spec.options:
                return spec.build(self.scope).options()[option]
            node = spec.options[option]
        if node is None:
            return self._unset(name)
        if axes.is_axis(node):
            raise InputError(f"a range cannot depend on '{name}', which varies")
        field = name if name in _Values.model_fields else "let"
        with node.blamed({field: node}):
            return getattr(_Values.build({field: node.unwrapped()}, self.scope), field)

    def _unset(self, name: str) -> Any:
        if name not in ("n", "p"):
            return _Values.model_fields[name].default
        size = self.specs["design"].build(self.scope).sizes().get(name)
        return size or self.origin.fail(f"`{name}` is required")


class Grid:
    """The axes of one case, or of a study that has no cases."""

    def __init__(self, settings: Settings, origin: Node, scope: Scope) -> None:
        self.settings, self._origin, self._scope = settings, origin, scope
        plain = {family: specs[0] for family, specs in settings.components.items()}
        self.lookup = Point(origin, settings.values, plain, scope).number  # For ranges' ends
        self._values = {
            name: axes.alternatives(node, self.lookup) for name, node in settings.values.items()
        }
        self._specs: dict[str, list[Spec]] = {family: [] for family in settings.components}
        for family, specs in settings.components.items():
            for spec in specs:
                self._specs[family] += spec.expanded(self.lookup)
                axes.check_count(spec.kind, len(self._specs[family]))

    def __len__(self) -> int:
        return min(math.prod(map(len, (self._specs | self._values).values())), 2**62)

    def axes(self) -> list[str]:
        """The columns that were given as lists or ranges."""
        found = [name for name, values in self._values.items() if len(values) > 1]
        for family, specs in self._specs.items():
            if len(self.settings.components[family]) > 1:
                found += [family, *(f"{family}_{key}" for spec in specs for key in spec.options)]
            found += [f"{family}_{option}" for spec in specs for option in spec.varied]
        return found

    def points(self) -> Iterator[Point]:
        # C varies fastest, so that each fit can start from one with nearly the same response.
        order = sorted(self._values, key=lambda name: name in ("sigma", "snr", "C"))
        for specs in itertools.product(*self._specs.values()):
            for values in itertools.product(*(self._values[name] for name in order)):
                chosen = dict(zip(order, values, strict=True))
                yield Point(
                    self._origin, chosen, dict(zip(self._specs, specs, strict=True)), self._scope
                )
