"""Reading the conditions that `--where` gives as text."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from simstudy.config.yaml_files import parse_yaml
from simstudy.core.errors import InputError


def read_where(conditions: Sequence[str]) -> dict[str, Any]:
    """From texts such as C=1, C=1,2 or C={from: 1}. Repeating a column allows each value."""
    where: dict[str, list[Any]] = {}
    for text in conditions:
        column, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"--where {text}: write COLUMN=VALUE, as in --where C=1")
        wanted = where.setdefault(column.strip(), [])
        wanted.append(value)  # It may be a label, which need not be valid YAML.
        with suppress(InputError):
            wanted.append(parse_yaml(f"[{value}]", "--where").unwrapped())
    return where
