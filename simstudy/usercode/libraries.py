"""Telling a user's own modules, which are hashed, from installed libraries, which are not."""

import importlib.util
import inspect
import sys
from pathlib import Path
from typing import Any


def is_library(module_name: str, location: str | Path) -> bool:
    top_name = module_name.partition(".")[0]
    if top_name in sys.stdlib_module_names or top_name == "simstudy":
        return True
    return any(part in ("site-packages", "dist-packages") for part in Path(location).parts)


def is_the_users(value: Any) -> bool:
    """Whether the user wrote this function, class or module."""
    module = inspect.getmodule(value)
    if module is None or module.__name__ == "__main__":
        return True
    return not is_library(module.__name__, getattr(module, "__file__", None) or "")


def location_of(top_name: str) -> Path | None:
    """The file or folder that `import top_name` would load, if there is one."""
    try:
        spec = importlib.util.find_spec(top_name)
    except (ImportError, ValueError):
        return None
    if spec is None:
        return None
    if spec.submodule_search_locations:
        return Path(next(iter(spec.submodule_search_locations)))
    return Path(spec.origin) if spec.origin and spec.has_location else None


def names_a_library(top_name: str) -> bool:
    return is_library(top_name, location_of(top_name) or "")
