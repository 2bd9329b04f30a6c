"""What a config says about its claims. A results folder keeps these as they are."""

from collections.abc import Iterator
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from simstudy.config.conditions import Mention, Where, mentions_in
from simstudy.core.component import Options, listed
from simstudy.core.errors import InputError, OptionError
from simstudy.core.formulas import evaluate
from simstudy.core.result_names import POOLED


class Quantity(Options):
    """One side of a comparison. What it leaves unset comes from the claim."""

    measure: str | None = None
    estimator: str | None = None
    at: Where = {}  # Another scenario: the one that differs in these settings
    minus: "Quantity | None" = None
    setting: str | None = None  # In place of all those: the scenario's value of this column

    def terms(self) -> Iterator[tuple[int, "Quantity"]]:
        yield 1, self
        if self.minus:
            yield from ((-sign, term) for sign, term in self.minus.terms())


def _read_side(side: Any) -> float | Quantity:
    """A number, an estimator's label, or a quantity."""
    if isinstance(side, dict):
        return Quantity.build(side)
    if isinstance(side, bool) or not isinstance(side, int | float | str):
        raise InputError("needs a number, an estimator, a mapping or a list of these")
    try:
        return evaluate(str(side), None)
    except InputError:
        return Quantity(estimator=str(side))


class Claim(Options):
    says: str
    short: str = ""  # In place of `says` in the grid that `reproduce` prints
    headline: str = ""  # Makes it one of the main findings there, in these words
    source: str = ""
    where: Where = {}
    by: str | None = None  # A verdict for each value of this setting
    measure: tuple[str, ...] = Field(min_length=1)
    estimator: tuple[str, ...] = ()
    over: str | None = None  # The estimator whose values divide those of both sides
    minus: Quantity | None = None
    less_than: tuple[Any, ...] = ()
    above: tuple[Any, ...] = ()
    close_to: tuple[Any, ...] = ()
    margin: float = Field(0.0, ge=0)
    ratio: float = Field(1.0, gt=0)
    level: float = Field(0.05, gt=0, lt=1)

    @field_validator("less_than", "above", "close_to", mode="before")
    @classmethod
    def _read_sides(cls, value: Any) -> Any:
        return list(map(_read_side, listed(value)))

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        relations = [sides for sides in (self.less_than, self.above, self.close_to) if sides]
        if len(relations) != 1:
            raise InputError("needs exactly one of `less_than`, `above` and `close_to`")
        if self.close_to and (self.ratio < 1 or (self.ratio == 1 and self.margin == 0)):
            raise OptionError("close_to", "needs a `margin`, or a `ratio` above 1")
        of_sides = [term.measure for term in self._terms() if term.measure]
        are_biases = [measure in POOLED for measure in (*self.measure, *of_sides)]
        if of_sides and any(are_biases) and not all(are_biases):
            raise OptionError("measure", "a bias can be compared only with another bias")
        return self

    @property
    def others(self) -> tuple[float | Quantity, ...]:
        return self.less_than + self.above + self.close_to

    def _terms(self) -> list[Quantity]:
        sides = [side for side in (self.minus, *self.others) if isinstance(side, Quantity)]
        return [term for side in sides for _, term in side.terms()]

    def mentions(self) -> Iterator[Mention]:
        is_divided = bool(self.over)
        for name in self.measure:
            yield Mention("measure", "measure", name, is_divided)
        yield from mentions_in(self, "estimator", ["estimator"])
        yield from mentions_in(self, "baseline", ["over"])
        yield from mentions_in(self, "column", ["by"])
        for name in self.where:
            yield Mention("where", "column", name)
        for term in self._terms():
            if term.measure:
                yield Mention("", "measure", term.measure, is_divided)
            if term.estimator:
                yield Mention("", "estimator", term.estimator)
            for name in (*term.at, *listed(term.setting)):
                yield Mention("", "column", name)
