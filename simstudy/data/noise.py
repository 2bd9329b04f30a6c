"""Noise laws."""

import math
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from simstudy.arrays import Floats
from simstudy.core.component import Component, Layout
from simstudy.core.errors import OptionError
from simstudy.core.names import ColumnRef
from simstudy.core.streams import Streams
from simstudy.usercode.plugin import Plugin


class Noise(Component):
    """A subclass provides `kind` and `draw`."""

    family = "noise"
    kinds: ClassVar[dict[str, Any]] = {}

    def draw(self, layout: Layout, Xt: Floats, streams: Streams) -> Floats:
        """n draws with mean 0 and SD 1."""
        raise NotImplementedError

    def moments(self) -> tuple[float, float]:
        """The mean and SD of the noise when sigma is 1."""
        return 0.0, 1.0


class _Law(Noise):
    raw: bool = False
    heteroscedastic: float | bool = 0.0
    column: ColumnRef = 0

    def textbook(self, n: int, generator: np.random.Generator) -> Floats:
        raise NotImplementedError

    def textbook_moments(self) -> tuple[float, float]:
        raise NotImplementedError

    def moments(self) -> tuple[float, float]:
        return self.textbook_moments() if self.raw else (0.0, 1.0)

    def check(self, layout: Layout) -> None:
        layout.column("column", self.column)
        if abs(self.heteroscedastic) > 20:
            raise OptionError("heteroscedastic", "must be between -20 and 20")

    @cached_property
    def law(self) -> str:
        """Names the stream, so that raw and heteroscedastic versions share their draws."""
        shape = {key: value for key, value in self.identity.items() if key not in _Law.model_fields}
        return repr(sorted(shape.items()))

    def standard(self, n: int, streams: Streams) -> Floats:
        mean, sd = self.textbook_moments()
        return (self.textbook(n, streams.stream("noise", n, self.law).generator()) - mean) / sd

    def draw(self, layout: Layout, Xt: Floats, streams: Streams) -> Floats:
        draws = self.standard(layout.n, streams)
        if not self.heteroscedastic:
            return draws
        driver = Xt[layout.column("column", self.column)]
        exponents = self.heteroscedastic * (driver - driver.mean()) / (driver.std() or 1)
        variances = np.exp(exponents - exponents.max())
        return draws * np.sqrt(variances / variances.mean())


class Normal(_Law):
    """Gaussian noise."""

    kind = "normal"

    def standard(self, n: int, streams: Streams) -> Floats:
        return streams.stream("noise", n, self.law).normal(n)

    def textbook_moments(self) -> tuple[float, float]:
        return 0.0, 1.0


class Exponential(_Law):
    """Exponential noise; raw, it has rate 1."""

    kind = "exponential"

    def textbook(self, n: int, generator: np.random.Generator) -> Floats:
        return generator.standard_exponential(n)

    def textbook_moments(self) -> tuple[float, float]:
        return 1.0, 1.0


class Uniform(_Law):
    """Uniform noise; raw, it is U(0, 1)."""

    kind = "uniform"

    def textbook(self, n: int, generator: np.random.Generator) -> Floats:
        return generator.random(n)

    def textbook_moments(self) -> tuple[float, float]:
        return 0.5, math.sqrt(1 / 12)


class StudentT(_Law):
    """Student's t, with df above 2 so that it has an SD."""

    kind = "t"
    df: float = Field(5.0, gt=2)

    def textbook(self, n: int, generator: np.random.Generator) -> Floats:
        return generator.standard_t(self.df, n)

    def textbook_moments(self) -> tuple[float, float]:
        return 0.0, math.sqrt(self.df / (self.df - 2))


class Laplace(_Law):
    """Laplace noise; raw, it has scale 1."""

    kind = "laplace"

    def textbook(self, n: int, generator: np.random.Generator) -> Floats:
        return generator.laplace(size=n)

    def textbook_moments(self) -> tuple[float, float]:
        return 0.0, math.sqrt(2)


class UserNoise(Plugin, Noise):
    """A function of `n`, `rng` and `X` that returns n draws with mean 0 and SD 1."""

    supplied = ("n", "rng", "X")

    def draw(self, layout: Layout, Xt: Floats, streams: Streams) -> Floats:
        supplies = {"n": lambda: layout.n, "X": lambda: Xt.copy().T}
        stream = streams.stream("noise", layout.n, self.key)
        return self.numbers(self.call(supplies, stream), (layout.n,), "noise")
