"""Monte Carlo studies of the lasso and of least squares after selection."""

import importlib.util
from typing import TYPE_CHECKING, Any

from simstudy.core.errors import InputError, SimstudyError
from simstudy.version import __version__

if TYPE_CHECKING:
    from simstudy.api.fitting import Fit, LassoPath, fit, lasso_path
    from simstudy.api.regressor import Regressor as Regressor
    from simstudy.api.result_folders import load, merge
    from simstudy.api.results import Results
    from simstudy.api.running import run

# `Regressor` is left out, so that `import *` and `help` work without scikit-learn.
__all__ = [
    "Fit",
    "InputError",
    "LassoPath",
    "Results",
    "SimstudyError",
    "__version__",
    "fit",
    "lasso_path",
    "load",
    "merge",
    "run",
]

# Each loads on first use, so that `simstudy --help` and every worker start quickly.
_MODULES = {
    **dict.fromkeys(["Fit", "LassoPath", "fit", "lasso_path"], "fitting"),
    **dict.fromkeys(["load", "merge"], "result_folders"),
    "Results": "results",
    "run": "running",
    "Regressor": "regressor",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'simstudy' has no attribute '{name}'")
    return getattr(importlib.import_module(f"simstudy.api.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    has_scikit_learn = importlib.util.find_spec("sklearn") is not None
    return [*__all__, "Regressor"] if has_scikit_learn else __all__
