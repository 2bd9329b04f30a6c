"""What a config says about its figures. A results folder keeps these as they are."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from simstudy.config.conditions import Mention, Where, mentions_in
from simstudy.config.published import read_published
from simstudy.core import mathematics
from simstudy.core.component import Options, listed
from simstudy.core.errors import InputError, OptionError
from simstudy.core.names import check_file_name, counted, listing, match

KINDS_OF_SPREAD = ("histogram", "box")  # These show a measure's values, not a statistic of them.
_KINDS_THAT_TAKE = {
    "y": ("heatmap",),
    "normal": KINDS_OF_SPREAD,
    "bins": ("histogram",),
    "reference": ("curves", "heatmap", *KINDS_OF_SPREAD),
    "over": ("curves", "table", "heatmap", *KINDS_OF_SPREAD),
}


def has_limits(definition: Mapping[str, Any]) -> bool:
    """Whether a measure keeps the limits of one interval in each replication, as a zip needs."""
    return definition.get("kind") == "coverage" and not definition.get("among")


class Panel(Options):
    """One set of axes. What it leaves unset comes from its figure."""

    title: str | None = None
    x: str | None = None
    y: str | None = None  # A heat map's second setting
    measures: tuple[str, ...] = ()
    estimators: tuple[str, ...] = ()
    over: str | None = None  # The estimator whose values divide the others'
    where: Where = {}
    ylabel: str | None = None
    scale: Literal["auto", "linear", "log", "probability"] = "auto"
    reference: tuple[float, ...] = ()  # Values of the measure to draw a line at
    normal: bool = False  # Add the normal curve with the values' mean and SD.
    bins: int | None = Field(None, ge=1, le=500)

    def mentions(self) -> Iterator[Mention]:
        yield from mentions_in(self, "estimator", ["estimators"])
        yield from mentions_in(self, "baseline", ["over"])
        yield from mentions_in(self, "column", ["x", "y"])
        for name in self.where:
            yield Mention("where", "column", name)

    def with_headings_marked(self) -> Self:
        texts = {"title": self.title, "ylabel": self.ylabel}
        update = {option: mathematics.marked(text) for option, text in texts.items() if text}
        return self.model_copy(update=update)


class FigureSpec(Panel):
    name: str | None = None
    kind: Literal["curves", "paths", "table", "heatmap", "histogram", "box", "zip"] = "curves"
    columns: tuple[str, ...] = ()  # A column of panels for each value of these settings
    rows: tuple[str, ...] = ()
    panels: tuple[Panel, ...] = ()
    across: int = Field(2, ge=1, le=6)  # Panels in a row, for `panels` and paths
    show: tuple[str, ...] = ()  # The settings that a table lists
    remarks: dict[str, dict[str, str]] = {}  # A table's columns of text: heading, case, text
    published: dict[str, dict[str, Any]] = {}  # A paper's figures, by case and estimator
    published_replications: int | None = Field(None, ge=1)
    labels: dict[str, str] = {}  # How to print a setting, measure or estimator
    math: bool = False  # Its own titles, labels and remarks have formulas between dollar signs.
    same_scale: bool = True  # Panels of one row and one measure share their y axis.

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

    @model_validator(mode="after")
    def _options_suit_the_kind(self) -> Self:
        for panel in self.own_panels() or [self]:
            for option, kinds in _KINDS_THAT_TAKE.items():
                if getattr(panel, option) and self.kind not in kinds:
                    raise OptionError(option, f"is for the kinds {listing(kinds)}, not {self.kind}")
            if panel.x and panel.y and match(panel.x, [panel.y]):
                raise OptionError("y", "must be another setting than `x`")
            if self.kind == "histogram" and panel.x:
                raise OptionError("x", "a histogram has its measure along x; use `columns`")
            if self.kind == "zip" and panel.x:
                raise OptionError("x", "a zip has its intervals along x; use `columns`")
            if self.kind == "zip" and panel.scale not in ("auto", "linear"):
                raise OptionError("scale", "a zip has a linear scale")
        return self

    @model_validator(mode="after")
    def _published_figures_suit_the_measures(self) -> Self:
        if self.published and (self.kind != "table" or not self.measures):
            raise OptionError("published", "needs `kind: table`, and the `measures` that it quotes")
        for case, cells in self.published.items():
            for label, cell in cells.items():
                try:
                    count = len(read_published(cell))
                except InputError as error:
                    raise OptionError("published", f"{case}, {label}: {error}") from None
                if count not in (0, len(self.measures)):
                    counts = (
                        f"{counted(count, 'figure')} for {counted(len(self.measures), 'measure')}"
                    )
                    raise OptionError("published", f"{case}, {label} has {counts}")
        return self

    def remarks_on(self, case: str | None) -> list[str]:
        return [texts.get(match(case, texts) or "", "") for texts in self.remarks.values()]

    def texts(self) -> Iterator[tuple[str, str]]:
        """The figure's own words, each with the option that holds it."""
        yield from (("title", self.title or ""), ("ylabel", self.ylabel or ""))
        yield from (("labels", text) for text in self.labels.values())
        for panel in self.panels:
            yield from (("panels", panel.title or ""), ("panels", panel.ylabel or ""))
        for heading, remarks in self.remarks.items():
            yield from (("remarks", text) for text in (heading, *remarks.values()))

    def with_formulas_marked(self) -> "FigureSpec":
        if not self.math:
            return self
        marked = mathematics.marked
        update = {
            "panels": tuple(panel.with_headings_marked() for panel in self.panels),
            "labels": {name: marked(text) for name, text in self.labels.items()},
            "remarks": {
                marked(heading): {case: marked(text) for case, text in remarks.items()}
                for heading, remarks in self.remarks.items()
            },
        }
        return self.with_headings_marked().model_copy(update=update)

    def own_panels(self) -> "list[FigureSpec]":
        """Each of `panels`, with what it leaves unset filled in. Both `where`s apply to it."""
        return [
            self.model_copy(update=panel.model_dump(exclude_unset=True) | {"title": panel.title})
            for panel in self.panels
        ]

    def mentions(self) -> Iterator[Mention]:
        yield from super().mentions()
        yield from mentions_in(self, "column", ["columns", "rows", "show"])
        yield from self._measure_mentions("measures")
        for case, cells in self.published.items():
            yield Mention("published", "case", case)
            yield from (Mention("published", "estimator", label) for label in cells)
        for panel, filled_in in zip(self.panels, self.own_panels(), strict=True):
            for mention in panel.mentions():
                yield mention._replace(option="panels")
            yield from filled_in._measure_mentions("panels")

    def _measure_mentions(self, option: str) -> Iterator[Mention]:
        if self.kind == "zip" and not (self.panels and option == "measures"):
            yield from (Mention(option, "interval", name) for name in self.measures or [""])
        is_spread = self.kind in KINDS_OF_SPREAD
        for name in self.measures:
            yield Mention(option, "measure", name, is_divided=bool(self.over), is_spread=is_spread)
