"""Compiled numerics: arrays in, arrays out.

The modules load on first use, so that reading a config never pays for importing numba.

Two habits here are for speed. An index is cast with `np.uint64` so that numba skips its test for
negative indexes. Loops step by WIDTH, and work on that many numbers at once: see `lanes.py`.
"""

import importlib
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

# Raise this when a change alters any stored number beyond rounding: it stops old and new rows
# from being mixed in one results folder.
NUMERICS_REVISION = 2

if TYPE_CHECKING:
    from simstudy.kernels import auto_start as auto_start
    from simstudy.kernels import columns as columns
    from simstudy.kernels import concave as concave
    from simstudy.kernels import dantzig as dantzig
    from simstudy.kernels import entries as entries
    from simstudy.kernels import factor as factor
    from simstudy.kernels import gram as gram
    from simstudy.kernels import half_samples as half_samples
    from simstudy.kernels import lasso as lasso
    from simstudy.kernels import noise_updates as noise_updates
    from simstudy.kernels import normal as normal
    from simstudy.kernels import oracle as oracle
    from simstudy.kernels import path as path
    from simstudy.kernels import quantile as quantile
    from simstudy.kernels import refit as refit
    from simstudy.kernels import scoring as scoring
    from simstudy.kernels import seeding as seeding
    from simstudy.kernels import stepwise as stepwise
    from simstudy.kernels import subsets as subsets
    from simstudy.kernels import subsets_frames as subsets_frames
    from simstudy.kernels import trace as trace
else:

    def __getattr__(name: str) -> ModuleType:
        if not Path(__file__).with_name(f"{name}.py").exists():
            raise AttributeError(name)
        return importlib.import_module(f"{__name__}.{name}")
