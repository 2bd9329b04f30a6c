"""The default kind of data: y = X theta + noise, from a design, a model and a noise law."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from simstudy.arrays import Floats
from simstudy.core import limits
from simstudy.core.errors import InputError
from simstudy.core.needs import Need
from simstudy.core.streams import Streams, streams_for
from simstudy.data.base import DATA_SETTINGS, Data, Ingredients, Population, Process
from simstudy.data.designs import Design
from simstudy.data.linear_samples import LinearPopulation
from simstudy.data.models import Model
from simstudy.data.noise import Noise
from simstudy.data.row_laws import row_law_of
from simstudy.usercode.plugin import Plugin

_ALWAYS_OFFERED: frozenset[Need] = frozenset(
    ("theta", "f", "sigma", "validation", "test", "test_f")
)


class LinearData(Data):
    """y = X theta + noise, from the settings `design`, `model` and `noise`."""

    kind = "linear"
    uses = DATA_SETTINGS

    def sizes(self, scenario: Ingredients) -> dict[str, int]:
        return scenario.component("design").sizes()

    def column_names(self, scenario: Ingredients) -> tuple[str, ...] | None:
        return scenario.component("design").column_names()

    def process(self, scenario: Ingredients, seed: int, needs: set[Need]) -> Process:
        layout, design = scenario.layout, scenario.component("design")
        model, noise = scenario.component("model"), scenario.component("noise")

        def coefficients() -> Floats:
            memory = scenario.shared("memory", Counter[str])
            memory["coefficients"] += 8 * layout.p
            if memory["coefficients"] > limits.TASK_BYTES // 8:
                raise InputError("the true coefficients of all the scenarios need more than 1 GB")
            return model.draw(layout, streams_for(seed))

        with scenario.blamed("model"):
            direction = scenario.shared(("direction", model.key, layout), coefficients)
        notes = (*design.notes(), *design.notes_on(model))
        parts = LinearParts(design, direction, noise, redrawn=model if model.is_redrawn else None)
        return linear_process(scenario, parts, scenario.value("sigma"), needs, notes=notes)


@dataclass(frozen=True, eq=False)
class LinearParts:
    """y = intercept + X (C * direction) + sigma * noise"""

    design: Design
    direction: Floats
    noise: Noise
    intercept: float = 0.0
    redrawn: Model | None = None  # If given, it draws the direction for each replication.


@dataclass(frozen=True, kw_only=True, eq=False)
class LinearProcess(Process):
    parts: LinearParts
    snr: float | None  # If given, it sets sigma for each replication's theta.
    means: Floats | None  # Of the columns, if a measure needs them

    def draw_shared(self, streams: Streams) -> Floats:
        """X transposed."""
        return self.draw_rows(self.layout.n, streams.of_study() if self.is_fixed else streams)

    def draw_rows(self, n: int, streams: Streams) -> Floats:
        design, p = self.parts.design, self.layout.p
        return design.draw(n, p, streams.stream("X", n, p, design.key))

    def population(self, processes: Sequence["LinearProcess"]) -> Population:
        return LinearPopulation(processes)

    @property
    def is_fixed(self) -> bool:
        return self.parts.design.fixed

    @property
    def is_centred(self) -> bool:
        has_means = self.means is not None and self.means.any()
        return not (has_means or self.parts.intercept or self.parts.noise.moments()[0])


def linear_process(
    scenario: Ingredients,
    parts: LinearParts,
    sigma: float,
    needs: set[Need],
    notes: tuple[str, ...],
    digests: dict[str, dict[str, str]] | None = None,
) -> LinearProcess:
    """The scenario's `snr`, if it has one, takes the place of `sigma`."""
    layout, design, noise, C = scenario.layout, parts.design, parts.noise, scenario.value("C")
    snr = scenario.value("snr") if scenario.is_given("snr") else None
    if snr:
        with scenario.blamed("snr"):
            sigma = sigma_for(snr, C * parts.direction + 0.0, parts)
    means = None
    if "test_f" in needs and design.has_covariance:
        with scenario.blamed("design"):
            means = scenario.shared(("means", design.key, layout), lambda: design.means(layout))
    sigma_varies = bool(snr and parts.redrawn)
    drawn_each_time: list[object] = [noise, parts.redrawn]
    # A user's code may fail, which must not fail the scenarios that do not use it.
    own_code = tuple(part.key for part in drawn_each_time if isinstance(part, Plugin))
    return LinearProcess(
        layout=layout,
        group=(layout.n, layout.p, design.key),
        batch=(own_code, parts.redrawn is None),
        offers=_ALWAYS_OFFERED | {"covariance"} if design.has_covariance else _ALWAYS_OFFERED,
        direction=np.zeros(layout.p) if parts.redrawn else parts.direction,
        C=C,
        sigma=None if sigma_varies else sigma,
        noise_sd=None if sigma_varies else sigma * noise.moments()[1],
        notes=notes,
        digests=digests or {},
        row_law=row_law_of(design, scenario),
        parts=parts,
        snr=snr if sigma_varies else None,
        means=means,
    )


def sigma_for(snr: float, theta: Floats, parts: LinearParts) -> float:
    signal = parts.design.covariance_times(theta[None])[0] @ theta
    if not signal > 0:
        raise InputError("the signal is zero here, so no noise level gives this ratio; use `sigma`")
    return math.sqrt(signal / snr) / parts.noise.moments()[1]
