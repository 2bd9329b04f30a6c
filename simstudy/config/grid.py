"""From settings to the points of the grid."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from simstudy.config import axes
from simstudy.config.nodes import Node
from simstudy.config.points import Point
from simstudy.config.settings import Settings, settings_used_by
from simstudy.config.specs import Spec
from simstudy.core.component import Scope
from simstudy.data.base import DATA_SETTINGS


class Grid:
    """The axes of one case, or of a study that has no cases."""

    def __init__(self, settings: Settings, origin: Node, scope: Scope) -> None:
        self.settings, self._origin, self._scope = settings, origin, scope
        plain = {family: specs[0] for family, specs in settings.components.items()}
        self.lookup = Point(origin, settings.values, plain, scope).number  # For ranges' ends
        self._values = {
            name: axes.alternatives(node, self.lookup) for name, node in settings.values.items()
        }
        self._specs: dict[str, list[Spec]] = {family: [] for family in settings.components}
        for family, specs in settings.components.items():
            for spec in specs:
                self._specs[family] += spec.expanded(self.lookup)
                axes.check_count(spec.kind, len(self._specs[family]))

    def __len__(self) -> int:
        sizes = [map(len, self._choices(data).values()) for data in self._specs["data"]]
        return min(sum(map(math.prod, sizes)), 2**62)

    def _choices(self, data: Spec) -> dict[str, list[Any]]:
        """The values of each setting that has an effect with this kind of data."""
        # C varies fastest, so that each fit can start from one with nearly the same response.
        order = sorted(self._values, key=lambda name: name in ("sigma", "snr", "C"))
        choices: dict[str, list[Any]] = {
            **self._specs,
            "data": [data],
            **{name: self._values[name] for name in order},
        }
        unused = set(DATA_SETTINGS) - set(settings_used_by(data))
        return {name: values for name, values in choices.items() if name not in unused}

    def axes(self) -> list[str]:
        """The columns that were given as lists or ranges."""
        found = [name for name, values in self._values.items() if len(values) > 1]
        for family, specs in self._specs.items():
            if len(self.settings.components[family]) > 1:
                found += [family, *(f"{family}_{key}" for spec in specs for key in spec.options)]
            found += [f"{family}_{option}" for spec in specs for option in spec.varied]
        return found

    def points(self) -> Iterator[Point]:
        for data in self._specs["data"]:
            choices = self._choices(data)
            for combination in itertools.product(*choices.values()):
                values = dict(zip(choices, combination, strict=True))
                specs = {family: values.pop(family) for family in self._specs if family in values}
                yield Point(self._origin, values, specs, self._scope)
