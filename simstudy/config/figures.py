"""What a config says about its figures. A results folder keeps these as they are."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from simstudy.config.conditions import Reference, Where
from simstudy.core.component import Options, listed
from simstudy.core.names import check_file_name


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
