"""Lists and ranges: the values that one setting or option takes across the grid."""

import itertools
import math
from collections.abc import Callable
from typing import Any

from pydantic import Field

from simstudy.config.nodes import Node
from simstudy.core import limits, names
from simstudy.core.component import Options, Scope
from simstudy.core.errors import InputError, OptionError
from simstudy.core.formulas import tidy

Lookup = Callable[[str], float] | None


class Range(Options):
    start: float
    to: float
    step: float | None = None
    count: int | None = Field(None, ge=1)
    log: bool = False

    def values(self) -> list[float]:
        if (self.step is None) == (self.count is None):
            raise InputError("a range needs either `step` or `count`")
        if self.log and (self.count is None or min(self.start, self.to) <= 0):
            raise OptionError("log", "needs `count`, and both ends above 0")
        intervals = self._intervals()
        if intervals >= limits.SCENARIOS:
            raise InputError(f"a range may have {limits.SCENARIOS:,} values at most")
        shares = [index / max(intervals, 1) for index in range(intervals + 1)]
        if self.log:
            return [_whole(self.start * (self.to / self.start) ** share) for share in shares]
        values = [self.start + (self.to - self.start) * share for share in shares]
        noise = 1e-14 * max(abs(self.start), abs(self.to))
        return [_whole(value) if abs(value) > noise else 0 for value in values]

    def _intervals(self) -> int:
        if self.count == 1 and self.start != self.to:
            raise OptionError("count", "must be 2 or more; both ends belong to a range")
        if self.count is not None:
            return self.count - 1
        steps = (self.to - self.start) / self.step if self.step else -1
        if steps < 0:
            raise OptionError("step", f"does not lead from {self.start:g} to {self.to:g}")
        steps = min(steps, limits.SCENARIOS)
        if not math.isclose(steps, round(steps), abs_tol=1e-6):
            raise OptionError("step", f"misses {self.to:g}; both ends belong to a range")
        return round(steps)


def _whole(value: float) -> float:
    value = tidy(value)
    return int(value) if value.is_integer() and abs(value) < 1e15 else value


def is_range(node: Node) -> bool:
    return isinstance(node.value, dict) and any(
        names.match(key, ["from", "to"]) for key in node.value
    )


def _range(node: Node, lookup: Lookup) -> list[Node]:
    entries = node.mapping(["from", "to", "step", "count", "log"], "key of a range")
    if "from" not in entries or "to" not in entries:
        node.fail("a range needs both `from` and `to`")
    entries["start"] = entries.pop("from")
    with node.blamed(entries):
        options: dict[str, Any] = {key: item.unwrapped() for key, item in entries.items()}
        values = Range.build(options, Scope(lookup=lookup)).values()
    return [node.holding(value) for value in values]


def is_axis(node: Node, vector: bool = False) -> bool:
    if vector:  # Only a list of vectors varies.
        return any(isinstance(item.value, list) for item in node.items())
    return isinstance(node.value, list) or is_range(node)


def alternatives(node: Node, lookup: Lookup, vector: bool = False) -> list[Node]:
    """The values along an axis, or the single value of something that is not one."""
    if is_range(node):
        values = _range(node, lookup)
        return [node.holding(values)] if vector else values
    if not is_axis(node, vector):
        return [node]
    found: list[Node] = []
    for item in node.value:
        if isinstance(item.value, list) and not vector:
            item.fail("a list inside a list is not an axis; for a vector write {literal: [...]}")
        found += _range(item, lookup) if is_range(item) else [item]
        check_count(node, len(found))
    if not found:
        node.fail("the list is empty")
    return found


def crossed(
    options: dict[str, Node], lookup: Lookup, vectors: tuple[str, ...] = ()
) -> tuple[list[dict[str, Node]], tuple[str, ...]]:
    """Every combination of the options' values, and the names of those that are axes."""
    choices, count = {}, 1
    for name, node in options.items():
        choices[name] = alternatives(node, lookup, name in vectors)
        count *= len(choices[name])
        check_count(node, count)
    points = [
        dict(zip(choices, point, strict=True)) for point in itertools.product(*choices.values())
    ]
    return points, tuple(name for name, node in options.items() if is_axis(node, name in vectors))


def check_count(node: Node, count: int) -> None:
    if count > limits.SCENARIOS:
        node.fail(f"this makes {count:,} scenarios or more; the limit is {limits.SCENARIOS:,}")
