"""One point of the grid, with its arithmetic worked out."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from pydantic import Field

from simstudy.arrays import Floats
from simstudy.config import axes
from simstudy.config.fit_settings import method_for
from simstudy.config.labelled_lists import read_entries
from simstudy.config.nodes import LocatedError, Node, from_python
from simstudy.config.settings import SETTINGS, SWITCHES, settings_used_by
from simstudy.config.specs import Spec
from simstudy.core import limits, names
from simstudy.core.component import Layout, Options, Scope
from simstudy.core.errors import InputError, describe
from simstudy.core.memo import Memo, Value
from simstudy.core.streams import streams_for
from simstudy.core.threads import one_thread
from simstudy.data.base import DATA_SETTINGS, RealFit
from simstudy.estimators.columns import Columns
from simstudy.estimators.problem import Context, Problem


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
    """One value of every setting. Formulas are worked out on demand, so in dependency order.

    It is also the `Ingredients` from which a kind of data makes its process.
    """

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
        data = self.component("data")
        for name, size in data.sizes(self).items():
            if self.value(name) != size:
                source = "the design's file gives" if "design" in self.specs else "the data have"
                self.values[name].fail(f"is {self.value(name)}, but {source} {size}")
        return Layout(self.value("n"), self.value("p"), data.column_names(self))

    def component(self, family: str) -> Any:
        return self.specs[family].build(self.scope)

    def is_given(self, setting: str) -> bool:
        return setting in self.values

    def uses(self, setting: str) -> bool:
        return setting not in DATA_SETTINGS or setting in settings_used_by(self.specs["data"])

    @contextmanager
    def blamed(self, setting: str) -> Iterator[None]:
        """Report any failure inside, such as one of the user's code, at the setting's line."""
        try:
            yield
        except LocatedError:
            raise
        except Exception as error:
            node = self.specs[setting].kind if setting in self.specs else self.values[setting]
            node.fail(describe(error))

    def shared(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        return (self.scope.memo or Memo()).shared(key, compute)

    def fit(self, estimator: Any, Xt: Floats, y: Floats) -> RealFit:
        """As `simstudy fit` would, with its default seed."""
        node = self.specs["data"].options.get("estimator")
        entries = read_entries("estimator", node or from_python(estimator, "data"), None)
        if len(entries) != 1:
            raise InputError("`estimator` must be a single one")
        method = method_for(entries[0], None, self.layout, self.scope.folder)
        switches = self.value("intercept"), self.value("standardize")
        with one_thread():
            problem = Problem(Columns(Xt, *switches, self.layout.names), y[None])
            found = method.estimator.fit(problem, method.penalty, Context(streams_for(0)))
        if found.errors:
            raise InputError(f"{method.label}: {found.errors[0]}")
        if found.lacks or found.predictors:
            raise InputError(f"{method.label} is not a linear fit, so it cannot be the truth")
        return RealFit(found.sparse.to_dense(problem.p)[0], found.offset[0], found.sigma_hat[0])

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
        defaulted = ["n", "p", "C"] if "snr" in self.values else ["n", "p", "C", "sigma"]
        settings = [
            one for one in [*self.values, *defaulted] if self.uses(one) and one not in SWITCHES
        ]
        known = dict.fromkeys([*settings, *self._option_names()])
        return float(self.value(name if name in known else names.choose("name", name, known)))

    def _option_names(self) -> Iterator[str]:
        for family, spec in self.specs.items():
            defaults = spec.builtin.model_fields if spec.builtin else {}
            numeric = [key for key, item in defaults.items() if item.annotation in (int, float)]
            yield from (f"{family}_{option}" for option in {*numeric, *spec.options})

    def _work_out(self, name: str) -> Any:
        family, _, option = name.partition("_")
        node = self.values.get(name)
        if node is None and family in self.specs:
            spec = self.specs[family]
            if option not in spec.options:
                return getattr(spec.build(self.scope), option)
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
        sizes = self.component("data").sizes(self)
        if name not in sizes:
            self.origin.fail(f"`{name}` is required")
        return sizes[name]
