"""Options whose value is a component of its own, such as `refit: {kind: t, threshold: 2}`."""

from collections.abc import Mapping
from typing import Any, TypeVar

from simstudy.core import names
from simstudy.core.component import Component, Scope
from simstudy.core.errors import InputError, OptionError

Written = str | dict[str, Any]  # A kind's name, or a mapping of `kind` and options
Part = TypeVar("Part", bound=Component)


def build_part(family: type[Part], written: Any, scope: Scope | None = None) -> Part:
    """The component that an option names. The option has the name of its family."""
    options = dict(written) if isinstance(written, Mapping) else {"kind": written}
    key = names.match("kind", options)
    try:
        if key is None or options[key] is None:
            raise InputError(f"needs a `kind`: {names.listing(list(family.kinds))}")
        kind = names.choose(family.family, options.pop(key), family.kinds)
        return family.kinds[kind].build(options, scope)
    except InputError as error:
        raise OptionError(family.family, str(error)) from None


def respelt(
    options: Mapping[str, Any],
    family: type[Component],
    beside: tuple[str, ...],
    scope: Scope | None,
) -> dict[str, Any]:
    """An estimator's options, with one spelling for all the ways to write the same part.

    Results are stored under that spelling. The part's options that are listed in `beside` move out
    to the estimator's own, and a part with no others is just its name.
    """
    options = dict(options)
    if options.get(family.family) is None:
        return options
    part = build_part(family, options[family.family], scope)
    for name in part.model_fields_set.intersection(beside):
        if name in options:
            raise OptionError(name, f"is given both inside `{family.family}` and beside it")
        options[name] = getattr(part, name)
    inside = {name: value for name, value in part.identity.items() if name not in beside}
    options[family.family] = inside if len(inside) > 1 else part.kind
    return options


def part_of(estimator: Component, family: type[Part], beside: tuple[str, ...]) -> Part:
    """An estimator's part, with those of the options `beside` it that it takes."""
    part = build_part(family, getattr(estimator, family.family))
    taken = [name for name in beside if name in type(part).model_fields]
    given = {name: getattr(estimator, name) for name in taken if name in estimator.model_fields_set}
    return build_part(family, part.identity | given)
