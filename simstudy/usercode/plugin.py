"""A component that the user wrote: its options, and how its code is called."""

import inspect
import signal
import warnings
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any, ClassVar, Literal, TypeVar

import numpy as np
from pydantic import ConfigDict, field_validator

from simstudy.arrays import Floats
from simstudy.core import names
from simstudy.core.component import Component, Scope
from simstudy.core.durations import read_timeout
from simstudy.core.errors import InputError, OptionError, SimstudyError, one_line
from simstudy.core.formulas import evaluate, names_in
from simstudy.core.streams import Stream
from simstudy.usercode import generators
from simstudy.usercode.code import find_code, reference_to
from simstudy.usercode.fingerprint import Fingerprint
from simstudy.usercode.snapshot import digest_of
from simstudy.usercode.supervision import Call, Supervisor, current_supervisor, supervised_by

Supplies = Mapping[str, Callable[[], Any]]  # How to make each parameter that the code may ask for
Value = TypeVar("Value")


class Plugin(Component):
    """The base of the adapters for users' code.

    A subclass also inherits from its family's base, lists the parameters that it can fill in as
    `supplied`, and runs the code only through `call` or `guarded`.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)
    supplied: ClassVar[tuple[str, ...]]  # Parameters that simstudy fills in by name
    positional: ClassVar[int] = 0  # Leading parameters that it fills in whatever their names
    takes_returned_values: ClassVar[bool] = False  # Whether other code may supply parameters

    code: Any  # A Code
    timeout: Any = None  # Seconds for one call, in place of the study's

    @classmethod
    def wrap(cls, target: Any, options: Mapping[str, Any], scope: Scope) -> "Plugin":
        """An option such as `timeout` is the adapter's own, unless the code takes one so named."""
        bare = cls.model_construct(code=find_code(target, {}, scope))
        own, arguments = {}, {}
        for name, value in options.items():
            if names.match(name, set(cls.model_fields) - {"code"}) and not bare._takes(name):
                own[name] = value
            else:
                arguments[str(name)] = _worked_out(value, scope)
        code = find_code(target, arguments, scope)
        plugin = cls.build({**own, "code": code}, scope) if own else cls.model_construct(code=code)
        plugin._check_arguments()
        return plugin

    @field_validator("timeout")
    @classmethod
    def _in_seconds(cls, timeout: Any) -> float | None:
        return read_timeout(timeout)

    @property
    def name(self) -> str:
        return str(self.code.reference)

    def options(self) -> dict[str, Any]:
        given = self.model_fields_set - {"code", "timeout"}
        return self.code.arguments | {name: getattr(self, name) for name in sorted(given)}

    @cached_property
    def identity(self) -> dict[str, Any]:
        own = self.model_dump(mode="json", exclude={"code", "timeout"}, exclude_defaults=True)
        return {"kind": self.name, **plain(self.code.arguments), **own}

    def digests(self) -> dict[str, str]:
        return dict(self.code.digests)

    @cached_property
    def wanted(self) -> list[str]:
        """The supplied parameters that the code asks for and no option sets."""
        parameters = self.parameters()
        return [
            name for name in self.supplied if name in parameters and name not in self.code.arguments
        ]

    def arguments(self, supplies: Supplies, stream: Stream) -> dict[str, Any]:
        """Only what is asked for is made, so an unused generator or data set costs nothing."""
        supplies = {**supplies, "rng": stream.generator}
        return {name: supplies[name]() for name in self.wanted} | self.code.arguments

    def call(self, supplies: Supplies, stream: Stream, scenario: str = "") -> Any:
        """Call the function with its options and the parameters that it asks for."""
        target = self.code.target
        return self.guarded(
            lambda: partial(target, **self.arguments(supplies, stream)), stream, scenario
        )

    def guarded(
        self, prepare: Callable[[], Callable[[], Value]], stream: Stream, scenario: str = ""
    ) -> Value:
        """Run the function that `prepare` returns, with seeded generators and under supervision."""
        supervisor = current_supervisor.get()
        function, seed = prepare(), stream.seed()
        if supervisor is None:
            with generators.preserved():
                seeded = generators.seed_all(seed)
                value = self._contained(function)
        else:
            seeded = generators.seed_all(seed)
            value = self._supervised(supervisor, function, scenario, seed)
        if generators.libraries_loaded() != seeded:  # It imported one too late for its seed.
            return self.guarded(prepare, stream, scenario)
        return value

    def _supervised(
        self, supervisor: Supervisor, function: Callable[[], Value], scenario: str, seed: int
    ) -> Value:
        call = Call(supervisor.estimator, self.code.reference, scenario, str(seed))
        # Code that calls simstudy.fit on more code is still one call.
        with supervised_by(None), warnings.catch_warnings(record=True) as caught:
            try:
                return supervisor.run(call, partial(self._contained, function), self.timeout)
            finally:
                for one in caught:
                    supervisor.warn(scenario, f"{one.category.__name__}: {one_line(one.message)}")

    def _contained(self, function: Callable[[], Value]) -> Value:
        """Whatever the code raises becomes an ordinary exception, so that the run goes on."""
        try:
            with self.code.imports():
                return function()
        except SystemExit as stop:
            raise RuntimeError(f"the code called exit({stop.code!r})") from stop
        except BaseException as error:
            hears_ctrl_c = signal.getsignal(signal.SIGINT) is not signal.SIG_IGN
            is_ctrl_c = isinstance(error, KeyboardInterrupt) and hears_ctrl_c
            if is_ctrl_c or isinstance(error, Exception):
                raise
            raise RuntimeError(f"the code raised {type(error).__name__}") from error

    def numbers(
        self, value: Any, shape: tuple[int, ...], what: str, order: Literal["K", "F"] = "K"
    ) -> Floats:
        """A copy of what the code returned, as finite floats of the right shape."""
        is_plain = type(value) is float or (type(value) is np.ndarray and value.dtype == float)
        is_usable = is_plain or (np.isrealobj(value) and not np.ma.is_masked(value))
        array = np.array(value, dtype=float, order=order) if is_usable else np.full(shape, np.nan)
        if array.shape != shape and array.squeeze().shape != tuple(n for n in shape if n != 1):
            raise SimstudyError(f"{self.name} returned {what} of shape {array.shape}, not {shape}")
        if np.count_nonzero(np.isfinite(array)) < array.size:  # Quicker than `all` for a few
            raise SimstudyError(f"{self.name} returned NaN or infinity in {what}")
        return array.reshape(shape)

    def parameters(self) -> dict[str, inspect.Parameter]:
        """Those that can be passed by name."""
        target = self.code.target
        if not callable(target):  # An estimator object
            target = type(target)
        try:
            parameters = list(inspect.signature(target).parameters.items())
        except ValueError:  # A compiled function may not say.
            return {"": inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD)}
        return dict(parameters if inspect.isclass(target) else parameters[self.positional :])

    def _takes(self, name: str) -> bool:
        parameters = self.parameters()
        takes_any = any(item.kind is item.VAR_KEYWORD for item in parameters.values())
        return takes_any or name in parameters

    def _check_arguments(self) -> None:
        parameters = self.parameters()
        for name in self.code.arguments:
            if not self._takes(name):
                raise OptionError(name, names.unknown(f"option of {self.name}", name, parameters))
        is_object = self.code.given is not None or not callable(self.code.target)
        if not (is_object or self.takes_returned_values):
            self.refuse_open_parameters()

    def refuse_open_parameters(self) -> None:
        if unset := self.open_parameters(required=True):
            raise OptionError("", f"{self.name} needs the option '{unset[0]}'")

    def open_parameters(self, required: bool = False) -> list[str]:
        """Those that neither an option nor simstudy fills in."""
        return [name for name, is_required in self._open.items() if is_required or not required]

    @cached_property
    def _open(self) -> dict[str, bool]:
        return {
            name: item.default is item.empty
            for name, item in self.parameters().items()
            if item.kind not in (item.VAR_KEYWORD, item.VAR_POSITIONAL)
            and name not in (*self.code.arguments, *self.supplied)
        }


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
    return f"{reference_to(value)}#{digest_of(Fingerprint(value).text)[:12]}"
