"""Models: the shape of the true coefficients, before they are multiplied by C."""

from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from simstudy.arrays import Floats
from simstudy.core.component import Component, Layout
from simstudy.core.errors import OptionError
from simstudy.core.streams import Stream, Streams
from simstudy.usercode.plugin import Plugin


class Model(Component):
    """A subclass provides `kind` and `coefficients`."""

    family = "model"
    kinds: ClassVar[dict[str, Any]] = {}
    unlisted = ("support", "signs")
    support: Literal["first", "random"] = "first"
    signs: Literal["positive", "alternating", "random"] = "positive"

    @property
    def is_redrawn(self) -> bool:
        """Whether each replication has its own coefficients."""
        return "random" in (self.support, self.signs)

    def streams_of_values(self, streams: Streams) -> Streams:
        """The values stay the same where only their places or signs are drawn again."""
        return streams.of_study()

    def draw(self, layout: Layout, streams: Streams) -> Floats:
        """The coefficients, with the non-zero ones signed and placed as the options say."""
        stream = self.streams_of_values(streams).stream("model", layout.p, self.key)
        theta = self.coefficients(layout, stream)
        if (self.support, self.signs) == ("first", "positive"):
            return theta
        columns = theta.nonzero()[0]
        values, count = theta[columns], len(columns)
        generator = streams.stream("arrangement", layout.p, self.key).generator()
        if self.signs == "alternating":
            values[1::2] *= -1
        elif self.signs == "random":
            values[generator.random(count) < 0.5] *= -1
        if self.support == "random":
            columns = generator.choice(layout.p, count, replace=False)
        arranged = np.zeros(layout.p)
        arranged[columns] = values
        return arranged

    def coefficients(self, layout: Layout, stream: Stream) -> Floats:
        raise NotImplementedError


class _WithSize(Model):
    s: int = Field(5, ge=0)

    def check(self, layout: Layout) -> None:
        hint = "" if "s" in self.model_fields_set else f"; write `model: {{s: {layout.p}}}` or less"
        if self.s > layout.p:
            raise OptionError("s", f"s = {self.s} coefficients do not fit in p = {layout.p}{hint}")


class Parametric(_WithSize):
    """s ones, then zeros."""

    kind = "parametric"

    def coefficients(self, layout: Layout, stream: Stream) -> Floats:
        return (np.arange(layout.p) < self.s).astype(float)


class Nonparametric(Model):
    """Coefficient j is 1 / j ** decay."""

    kind = "nonparametric"
    decay: float = Field(1.0, ge=0)

    def coefficients(self, layout: Layout, stream: Stream) -> Floats:
        return np.arange(1.0, layout.p + 1) ** -self.decay


class Spaced(_WithSize):
    """s ones, evenly spaced from the first column to the last."""

    kind = "spaced"

    def coefficients(self, layout: Layout, stream: Stream) -> Floats:
        theta = np.zeros(layout.p)
        theta[np.linspace(1, layout.p, self.s).round().astype(int) - 1] = 1
        return theta


class Linear(_WithSize):
    """s coefficients that fall evenly from 10 to 0.5, then zeros."""

    kind = "linear"

    def coefficients(self, layout: Layout, stream: Stream) -> Floats:
        return np.append(np.linspace(10, 0.5, self.s), np.zeros(layout.p - self.s))


class Geometric(_WithSize):
    """s ones, then coefficients that halve."""

    kind = "geometric"

    def coefficients(self, layout: Layout, stream: Stream) -> Floats:
        j = np.arange(1.0, layout.p + 1)
        return 0.5 ** np.maximum(j - self.s, 0)


class Explicit(Model):
    """The given values, padded with zeros or keyed by column name; `s` keeps the first s."""

    kind = "explicit"
    vectors = ("values",)
    values: tuple[float, ...] | dict[str, float]
    s: int | None = Field(None, ge=0)

    def check(self, layout: Layout) -> None:
        if self.s is not None and self.s > len(self.values):
            raise OptionError("s", f"s = {self.s}, but there are {len(self.values)} values")
        if len(entries := self._entries(layout)) > layout.p:
            raise OptionError("values", f"{len(entries)} values do not fit in p = {layout.p}")
        if len(dict(entries)) < len(entries):
            raise OptionError("values", "two names mean the same column")

    def coefficients(self, layout: Layout, stream: Stream) -> Floats:
        theta = np.zeros(layout.p)
        for column, value in self._entries(layout):
            theta[column] = value
        return theta

    def _entries(self, layout: Layout) -> list[tuple[int, float]]:
        if isinstance(self.values, tuple):
            return list(enumerate(self.values))[: self.s]
        named = list(self.values.items())[: self.s]
        return [(layout.column("values", name), value) for name, value in named]


class UserModel(Plugin, Model):
    """A function of `p`, `n` and `rng` that returns theta: once, or with `redraw` each time."""

    supplied = ("p", "n", "rng")
    redraw: bool = False

    @property
    def is_redrawn(self) -> bool:
        return self.redraw or super().is_redrawn

    def streams_of_values(self, streams: Streams) -> Streams:
        return streams if self.redraw else streams.of_study()

    def coefficients(self, layout: Layout, stream: Stream) -> Floats:
        supplies = {"n": lambda: layout.n, "p": lambda: layout.p}
        return self.numbers(self.call(supplies, stream), (layout.p,), "theta")
