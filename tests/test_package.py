"""What holds for the source as a whole."""

import ast
import doctest
import importlib
import inspect
import pkgutil
from collections import Counter
from pathlib import Path

import pytest

import simstudy
import simstudy.api

SOURCES = sorted(Path(simstudy.__file__).parent.rglob("*.py"))
API = [f"simstudy.api.{module.name}" for module in pkgutil.iter_modules(simstudy.api.__path__)]


def test_no_two_classes_share_a_name():
    nodes = [node for path in SOURCES for node in ast.walk(ast.parse(path.read_bytes()))]
    counts = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in counts.items() if count > 1] == []


@pytest.mark.parametrize("name", sorted(set(simstudy.__all__) - {"__version__"}))
def test_the_public_api_has_examples(name):
    assert ">>> " in inspect.getdoc(getattr(simstudy, name))


@pytest.mark.parametrize("module", [*API, "simstudy.core.errors"])
def test_the_examples_in_docstrings_run(module):
    assert doctest.testmod(importlib.import_module(module)).failed == 0
