"""Telling a user's own modules, which are hashed, from installed libraries, which are not."""

import importlib.util
import inspect
import sys
from functools import cache
from pathlib import Path
from typing import Any


def is_library(module_name: str, location: str | Path) -> bool:
    top_name = module_name.partition(".")[0]
    if top_name in sys.stdlib_module_names or top_name == "simstudy":
        return True
    if any(part in ("site-packages", "dist-packages") for part in Path(location).parts):
        return True
    on_the_path = [folder for folder in Path(location).parents if str(folder) in sys.path]
    return any(top_name in _installed_in(folder) for folder in on_the_path)


@cache
def _installed_in(folder: Path) -> set[str]:
    """The top-level modules that an installer put in a folder, as `pip install --target` does."""
    from importlib.metadata import Distribution

    records = [Distribution.at(path) for path in folder.glob("*.dist-info")]
    return {file.parts[0].partition(".")[0] for record in records for file in record.files or ()}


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
