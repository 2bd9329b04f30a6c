"""Computing a thing once."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Value = TypeVar("Value")
_UNKNOWN: Any = object()


class Memo:
    """Work that several estimators or measures share."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Any] = {}

    def shared(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        if (value := self._known.get(key, _UNKNOWN)) is _UNKNOWN:
            value = self._known[key] = compute()
        return value
