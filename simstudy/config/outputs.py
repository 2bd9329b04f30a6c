"""What a config says about its figures and claims. A results folder keeps these as they are."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from simstudy.core.columns import POOLED
from simstudy.core.component import Options, listed
from simstudy.core.errors import InputError, OptionError
from simstudy.core.formulas import evaluate
from simstudy.core.names import check_file_name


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
Reference = tuple[str, str, str]  # (option, "measure" | "estimator" | "column", name)


class Panel(Options):
    """One set of axes. What it leaves unset comes from its figure."""

    title: str | None = None
    x: str | None = None
    measures: tuple[str, ...] = ()
    estimators: tuple[str, ...] = ()
    where: Where = {}
    ylabel: str | None = None
    scale: Literal["auto", "linear", "log", "probability"] = "auto"

    def references(self) -> Iterator[Reference]:
        yield from (("measures", "measure", name) for name in self.measures)
        yield from (("estimators", "estimator", name) for name in self.estimators)
        yield from (("where", "column", name) for name in self.where)
        yield from (("x", "column", name) for name in listed(self.x))


class Figure(Panel):
    name: str | None = None
    kind: Literal["curves", "paths", "table"] = "curves"
    columns: tuple[str, ...] = ()  # A column of panels for each value of these settings
    rows: tuple[str, ...] = ()
    panels: tuple[Panel, ...] = ()
    across: int = Field(2, ge=1, le=6)  # Panels in a row, for `panels` and paths
    show: tuple[str, ...] = ()  # The settings that a table lists
    remarks: dict[str, dict[str, str]] = {}  # A table's columns of text: heading, case, text
    labels: dict[str, str] = {}  # How to print a setting, measure or estimator

    @field_validator("name")
    @classmethod
    def _is_file_name(cls, name: str | None) -> str | None:
        return name and check_file_name(name)

    @field_validator("panels", mode="before")
    @classmethod
    def _read_panels(cls, value: Any, info: ValidationInfo) -> Any:
        return [
            Panel.build(item, info.context) if isinstance(item, dict) else item
            for item in listed(value)
        ]

    def references(self) -> Iterator[Reference]:
        yield from super().references()
        for option in ("columns", "rows", "show"):
            yield from ((option, "column", name) for name in getattr(self, option))
        for panel in self.panels:
            yield from (("panels", *reference[1:]) for reference in panel.references())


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
    source: str = ""
    where: Where = {}
    by: str | None = None  # A verdict for each value of this setting
    measure: tuple[str, ...] = Field(min_length=1)
    estimator: tuple[str, ...] = ()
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
        if sum(map(bool, (self.less_than, self.above, self.close_to))) != 1:
            raise InputError("needs exactly one of `less_than`, `above` and `close_to`")
        if self.close_to and (self.ratio < 1 or (self.ratio == 1 and self.margin == 0)):
            raise OptionError("close_to", "needs a `margin`, or a `ratio` above 1")
        named = {term.measure in POOLED for term in self._terms() if term.measure}
        if named and len(named | {measure in POOLED for measure in self.measure}) > 1:
            raise OptionError("measure", "a bias can be compared only with another bias")
        return self

    @property
    def others(self) -> tuple[float | Quantity, ...]:
        return self.less_than + self.above + self.close_to

    def _terms(self) -> list[Quantity]:
        sides = [side for side in (self.minus, *self.others) if isinstance(side, Quantity)]
        return [term for side in sides for _, term in side.terms()]

    def references(self) -> Iterator[Reference]:
        yield from (("measure", "measure", name) for name in self.measure)
        yield from (("estimator", "estimator", name) for name in self.estimator)
        yield from (("where", "column", name) for name in self.where)
        yield from (("by", "column", name) for name in listed(self.by))
        for term in self._terms():
            yield from (("", "measure", name) for name in listed(term.measure))
            yield from (("", "estimator", name) for name in listed(term.estimator))
            yield from (("", "column", name) for name in (*term.at, *listed(term.setting)))
