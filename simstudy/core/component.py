"""The base of every design, model, noise law, penalty, estimator and measure.

A kind is one class that holds its options, their validation and its behaviour. Giving the class a
`kind` is all it takes for configs and `simstudy list` to find it.
"""

import importlib
import json
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from simstudy.core import names
from simstudy.core.errors import InputError, OptionError
from simstudy.core.formulas import evaluate
from simstudy.core.memo import Memo
from simstudy.core.names import ColumnRef, column_index


class Scope(NamedTuple):
    """Where options are read: the folder that paths start from, and the names for formulas."""

    folder: Path = Path()
    lookup: Callable[[str], float] | None = None
    memo: Memo | None = None  # For what a config works out once, such as a user's files


class Layout(NamedTuple):
    """The shape of the data that a component has to suit."""

    n: int
    p: int
    names: tuple[str, ...] | None = None

    def column(self, option: str, column: ColumnRef) -> int:
        return column_index(option, column, self.p, self.names)

    def refuse_ambiguous_columns(self, component: "Component") -> None:
        """Check the column numbers that the user gave; `column` cannot tell 0 from a default."""
        for option in sorted(component.model_fields_set & {"keep", "target", "column"}):
            for column in listed(getattr(component, option)):
                if isinstance(column, int):
                    names.refuse_ambiguous_number(option, column, self.names or ())


@cache
def _leaves(annotation: Any) -> tuple[Any, ...]:
    """The scalar types and literal words that an annotation admits."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return arguments
    if not arguments:
        return (annotation,)
    inner = arguments[1:] if origin is dict else arguments  # A mapping's keys are only names.
    return tuple(leaf for argument in inner for leaf in _leaves(argument))


def _read_value(value: Any, leaves: tuple[Any, ...], scope: Scope) -> Any:
    """Settle the spelling of words, and work out formulas."""
    takes_numbers = float in leaves or int in leaves
    if isinstance(value, list | tuple):
        return [_read_value(item, leaves, scope) for item in value]
    if isinstance(value, dict) and takes_numbers:
        return {str(key): _read_value(item, leaves, scope) for key, item in value.items()}
    if isinstance(value, int) and abs(value) > 1e300:
        raise InputError("is too large")
    if isinstance(value, bool) and takes_numbers and bool not in leaves:
        raise InputError(f"needs a number, not {str(value).lower()}")
    if isinstance(value, int | float) and str in leaves and not takes_numbers:
        return str(value)  # Such as a column named 2020
    if isinstance(value, str) and str not in leaves:
        words = [leaf for leaf in leaves if isinstance(leaf, str)]
        return _read_text(value, words, takes_numbers, scope)
    return value


def _read_text(text: str, words: list[str], takes_numbers: bool, scope: Scope) -> Any:
    """One of the option's own words, or else a formula."""
    if word := names.match(text, words):
        return word
    if takes_numbers:
        try:
            return evaluate(text, scope.lookup)
        except InputError:
            if not (words and text.isalpha()):  # A lone word was more likely meant as one of those.
                raise
    if words:
        raise InputError(names.unknown("choice", text, words))
    return text


def listed(value: Any) -> list[Any]:
    """For options that take one value or several."""
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


class Options(BaseModel):
    """Validated, frozen options, read as people type them."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _read(cls, value: Any, info: ValidationInfo) -> Any:
        annotation: Any = cls.model_fields[str(info.field_name)].annotation
        if get_origin(annotation) is tuple:
            value = listed(value)
        return _read_value(value, _leaves(annotation), info.context or Scope())

    @classmethod
    def option_named(cls, name: object) -> str:
        if found := names.match(name, cls.model_fields):
            return found
        if isinstance(name, int):
            raise OptionError(str(name), f"a comma split the number before {name}; write a point")
        what = f"option of {cls.kind}" if hasattr(cls, "kind") else "option"
        if not cls.model_fields:
            raise OptionError(str(name), "this kind takes no options")
        raise OptionError(str(name), names.unknown(what, name, cls.model_fields))

    @classmethod
    def build(cls, options: Mapping[Any, Any], scope: Scope | None = None) -> Self:
        spelt = {cls.option_named(name): value for name, value in options.items()}
        if len(spelt) < len(options):
            raise OptionError("", "an option is given twice, in two spellings")
        try:
            return cls.model_validate(spelt, context=scope or Scope())
        except ValidationError as error:
            raise _explain(error) from None


def _explain(error: ValidationError) -> InputError:
    """pydantic's first complaint, in the words of a config."""
    first = error.errors()[0]
    option = str(first["loc"][0]) if first["loc"] else ""
    cause = first.get("ctx", {}).get("error")
    if isinstance(cause, OptionError):
        return OptionError(".".join(filter(None, [option, cause.option])), cause.message)
    if cause is not None:
        return OptionError(option, str(cause))
    if first["type"] == "missing":
        return OptionError(option, "is required")
    expected = first["msg"].replace("Input should", "must").replace("a valid tuple", "a list")
    expected = expected.split(", unable")[0].split(", got")[0].replace("valid ", "")
    if first["type"] == "int_from_float":
        return OptionError(
            option, f"must be a whole number, not {first['input']:g}; a formula can round"
        )
    given = "nothing" if first["input"] is None else repr(first["input"])[:60]
    return OptionError(option, f"{expected.replace('a integer', 'a whole number')}, not {given}")


class Component(Options):
    """A family's base sets `family` and its own `kinds`. Each of its kinds sets `kind`."""

    family: ClassVar[str]
    kinds: ClassVar[dict[str, Any]]  # By name
    kind: ClassVar[str]
    vectors: ClassVar[tuple[str, ...]] = ()  # Options for which a list is not an axis
    unlisted: ClassVar[tuple[str, ...]] = ()  # Options that get a column only where they are given

    @classmethod
    def __pydantic_init_subclass__(cls, **_: Any) -> None:
        if "kind" in cls.__dict__:
            cls.kinds[cls.kind] = cls

    @property
    def name(self) -> str:
        return self.kind

    def options(self) -> dict[str, Any]:
        """Each becomes a column of the results."""
        return dict(
            self.model_dump(mode="json", exclude=set(self.unlisted) - self.model_fields_set)
        )

    @cached_property
    def identity(self) -> dict[str, Any]:
        """The kind and what differs from its defaults, so that a new option changes nothing."""
        return {"kind": self.name, **self.model_dump(mode="json", exclude_defaults=True)}

    @cached_property
    def key(self) -> str:
        return json.dumps(self.identity, sort_keys=True)

    def digests(self) -> dict[str, str]:
        """A hash of each file that this component's behaviour depends on."""
        return {}

    def check(self, layout: Layout) -> None:
        """Raise OptionError if the options do not suit data of this shape."""


def register_kinds(package: str, skip: Sequence[str] = ()) -> None:
    """Import a package's modules, so that a new kind needs no mention outside its own file."""
    for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
        if not module.name.startswith(tuple(f"{package}.{name}" for name in skip)):
            importlib.import_module(module.name)
