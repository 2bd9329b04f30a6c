"""How figures and claims refer to a study's scenarios, estimators and measures."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator

from simstudy.core.component import Options, listed
from simstudy.core.errors import InputError


def check_condition(wanted: Any) -> Any:
    """A condition on a column is a value, {from, to} with either end open, or a list of these."""
    if isinstance(wanted, list):
        return list(map(check_condition, wanted))
    if isinstance(wanted, dict):
        numbers = all(type(end) in (int, float) for end in wanted.values())
        if not numbers or not set(wanted) <= {"from", "to"}:
            raise InputError(f"a range here has the numbers `from` and `to`, not {wanted}")
    return wanted


Where = dict[str, Annotated[Any, AfterValidator(check_condition)]]
# A baseline is an estimator that `over` names; an interval is a measure that a zip shows.
NameKind = Literal["column", "case", "estimator", "baseline", "measure", "interval"]


class Mention(NamedTuple):
    """A name that a figure or claim uses, and that the study must therefore have."""

    option: str  # Where it is written
    what: NameKind
    name: str
    is_divided: bool = False  # A measure under `over`
    is_spread: bool = False  # A measure whose values are drawn, as in a histogram


def mentions_in(item: Options, what: NameKind, options: list[str]) -> Iterator[Mention]:
    """The names in these options, each of which holds one name, several or none."""
    for option in options:
        for name in listed(getattr(item, option)):
            yield Mention(option, what, name)
