"""A treatment that depends on many controls (Belloni, Chernozhukov and Hansen, 2014).

    d = c_d w'beta + v,    y = effect * d + c_y w'beta + noise,    X = (d, w)

That is a linear model in X, so the scenarios that share a treatment are drawn and fitted together.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field

from simstudy.arrays import Floats
from simstudy.core.component import Layout
from simstudy.core.errors import InputError
from simstudy.core.needs import Need
from simstudy.core.streams import Stream, Streams
from simstudy.data.base import Data, Ingredients, Process
from simstudy.data.designs import Design
from simstudy.data.linear import LinearParts, LinearProcess, linear_process


class TreatmentData(Data):
    """X1 is a treatment with this `effect`; the other columns, from `design`, confound it.

    They explain a share `r2_d` of the treatment's variance, and `r2_y` of that of y less the
    treatment's part. Control j counts in both as 1 / j ** `decay`. That is at C = 1; as with any
    model, `C` multiplies every coefficient of y.
    """

    kind = "treatment"
    uses = ("design", "noise", "sigma", "C")
    effect: float = Field(0.5, ge=-1e100, le=1e100)
    r2_d: float = Field(0.5, ge=0, lt=1)
    r2_y: float = Field(0.5, ge=0, lt=1)
    decay: float = Field(2.0, ge=0)

    def sizes(self, scenario: Ingredients) -> dict[str, int]:
        return _with_one_more_column(scenario.component("design").sizes())

    def column_names(self, scenario: Ingredients) -> tuple[str, ...] | None:
        controls: Sequence[str] | None = scenario.component("design").column_names()
        if controls is None:
            return None
        name = "treatment"
        while name in controls:
            name += "_"
        return (name, *controls)

    def process(self, scenario: Ingredients, seed: int, needs: set[Need]) -> Process:
        layout, controls = scenario.layout, scenario.component("design")
        noise, sigma = scenario.component("noise"), scenario.value("sigma")
        if layout.p < 2:
            with scenario.blamed("p"):
                raise InputError("counts the treatment and its controls, so it must be at least 2")
        with scenario.blamed("design"):
            beta = scenario.shared(
                ("confounding", controls.key, layout, self.decay),
                lambda: _confounding(controls, _of_controls(layout), self.decay),
            )
        design = _TreatedDesign.model_construct(
            controls=controls,
            slopes=_multiple_for(self.r2_d) * beta,
            source=(controls.key, self.r2_d, self.decay),
            fixed=controls.fixed,
        )
        noise_sd = sigma * noise.moments()[1]
        theta = np.append(self.effect, _multiple_for(self.r2_y) * noise_sd * beta)
        parts = LinearParts(design, theta, noise)
        return _TreatmentProcess(
            **vars(linear_process(scenario, parts, sigma, needs, controls.notes()))
        )


def _confounding(controls: Design, layout: Layout, decay: float) -> Floats:
    """beta, scaled so that w'beta has variance 1."""
    controls.check(layout)
    beta = np.arange(1.0, layout.p + 1) ** -decay
    variance = controls.covariance_times(beta[None])[0] @ beta
    if not variance > 0:
        raise InputError("the controls cancel each other, so they can explain nothing")
    return beta / math.sqrt(variance)


def _multiple_for(share: float) -> float:
    """Of a part of variance 1, so that it explains this share beside noise of variance 1."""
    return math.sqrt(share / (1 - share))


def _of_controls(layout: Layout) -> Layout:
    return Layout(layout.n, layout.p - 1, layout.names and layout.names[1:])


def _with_one_more_column(sizes: dict[str, int]) -> dict[str, int]:
    return sizes | {"p": sizes["p"] + 1} if "p" in sizes else sizes


class _TreatedDesign(Design):
    """The treatment, which is slopes'w plus standard normal noise, and then the controls w."""

    controls: Design
    slopes: Any
    source: tuple[str, float, float]  # Tells one such design from another

    @cached_property
    def identity(self) -> dict[str, Any]:
        return {"treatment": self.source}

    def draw(self, n: int, p: int, stream: Stream) -> Floats:
        columns = np.empty((p, n))
        columns[0] = stream.normal(n)
        columns[1:] = self.controls.draw(n, p - 1, stream)
        columns[0] += self.slopes @ columns[1:]
        return columns

    def covariance_times(self, vectors: Floats) -> Floats:
        on_treatment = vectors[:, :1]
        with_controls = self.controls.covariance_times(vectors[:, 1:] + on_treatment * self.slopes)
        return np.hstack([with_controls @ self.slopes[:, None] + on_treatment, with_controls])

    def variances(self, p: int) -> Floats:
        explained = self.controls.covariance_times(self.slopes[None])[0] @ self.slopes
        return np.append(explained + 1, self.controls.variances(p - 1))

    def means(self, layout: Layout) -> Floats:
        of_controls = self.controls.means(_of_controls(layout))
        return np.append(self.slopes @ of_controls, of_controls)

    def sizes(self) -> dict[str, int]:
        return _with_one_more_column(self.controls.sizes())


@dataclass(frozen=True, kw_only=True, eq=False)
class _TreatmentProcess(LinearProcess):
    def draw_rows(self, n: int, streams: Streams) -> Floats:
        """Every `r2_d` has the same controls and the same v, so they can be compared in pairs."""
        design, p = self.parts.design, self.layout.p
        assert isinstance(design, _TreatedDesign)
        return design.draw(n, p, streams.stream("treated X", n, p, design.controls.key))
