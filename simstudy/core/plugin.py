"""A component that the user wrote: its options, and how its arguments are supplied."""

import inspect
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from pydantic import ConfigDict

from simstudy.arrays import Floats
from simstudy.core import names
from simstudy.core.component import Component, Scope
from simstudy.core.errors import InputError, OptionError, SimstudyError
from simstudy.core.formulas import evaluate, names_in
from simstudy.core.streams import Stream
from simstudy.core.usercode import Code

Supplies = Mapping[str, Callable[[], Any]]


class Plugin(Component):
    model_config = ConfigDict(arbitrary_types_allowed=True)
    supplied: ClassVar[tuple[str, ...]]  # Parameters that simstudy fills in by name
    positional: ClassVar[int] = 0  # Leading parameters that it fills in whatever their names

    code: Any
    arguments: dict[str, Any]

    @classmethod
    def wrap(cls, target: Any, options: Mapping[str, Any], scope: Scope) -> "Plugin":
        arguments = {str(name): _worked_out(value, scope) for name, value in options.items()}
        plugin = cls.model_construct(code=Code.find(target, scope.folder), arguments=arguments)
        plugin._check_arguments()
        return plugin

    @property
    def name(self) -> str:
        return str(self.code.reference)

    def options(self) -> dict[str, Any]:
        return self.arguments

    @cached_property
    def identity(self) -> dict[str, Any]:
        return {"kind": self.name, **{name: plain(value) for name, value in self.arguments.items()}}

    def digests(self) -> dict[str, str]:
        return dict(self.code.digests())

    @cached_property
    def wanted(self) -> list[str]:
        """The supplied parameters that the code asks for and no option sets."""
        parameters = self._parameters()
        return [name for name in self.supplied if name in parameters and name not in self.arguments]

    def call(self, target: Any, supplies: Supplies, stream: Stream, *leading: Any) -> Any:
        """Only what is asked for is made, so an unused generator or data set costs nothing."""
        supplies = {**supplies, "rng": stream.generator}
        asked = {name: supplies[name]() for name in self.wanted}
        np.random.seed(stream.seed())  # For code that draws from NumPy's global generator
        try:
            return target(*leading, **asked, **self.arguments)
        except SystemExit as stop:
            raise RuntimeError(f"the code called exit({stop.code!r})") from stop

    def numbers(self, value: Any, shape: tuple[int, ...], what: str) -> Floats:
        """A copy of what the code returned, as finite floats of the right shape."""
        array = np.array(value, dtype=float) if np.isrealobj(value) else np.array(np.nan)
        if array.shape != shape and array.squeeze().shape != tuple(n for n in shape if n != 1):
            raise SimstudyError(f"{self.name} returned {what} of shape {array.shape}, not {shape}")
        if not np.isfinite(array).all():
            raise SimstudyError(f"{self.name} returned NaN or infinity in {what}")
        return array.reshape(shape)

    def _parameters(self) -> dict[str, inspect.Parameter]:
        target = self.code.load()
        if not callable(target):  # An estimator object
            target = type(target)
        try:
            parameters = list(inspect.signature(target).parameters.items())
        except ValueError:
            return {"": inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD)}
        return dict(parameters[0 if inspect.isclass(target) else self.positional :])

    def _check_arguments(self) -> None:
        parameters = self._parameters()
        takes_any = any(item.kind is item.VAR_KEYWORD for item in parameters.values())
        for name in self.arguments:
            if name not in parameters and not takes_any:
                raise OptionError(name, names.unknown(f"option of {self.name}", name, parameters))
        for name, item in parameters.items():
            variadic = item.kind in (item.VAR_KEYWORD, item.VAR_POSITIONAL)
            given = name in self.arguments or name in self.supplied or self.code.given is not None
            if item.default is item.empty and not variadic and not given:
                raise OptionError("", f"{self.name} needs the option '{name}'")


def _worked_out(value: Any, scope: Scope) -> Any:
    """Text is a formula only if it reads as one in the study's own names."""
    if isinstance(value, dict) and set(value) == {"literal"}:
        return value["literal"]
    if isinstance(value, str) and (names_in(value) or "/" in value or "*" in value):
        try:
            return evaluate(value, scope.lookup)
        except InputError:
            return value
    return value


def plain(value: Any) -> Any:
    """A value as JSON can hold it. An object from Python is known by its name and content."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    code = Code.find(value, Scope().folder)
    return f"{code.reference}#{code.digests()[code.reference][:12]}"
