"""Importing this loads what every worker needs. Only the fork server does so."""

import gc
import importlib
from contextlib import suppress

from simstudy import kernels
from simstudy.core.memory import tune_memory

tune_memory()
gc.disable()  # Loading makes no garbage.
with suppress(Exception):  # A worker will meet the fault again, and can report it.
    importlib.import_module("simstudy.runner.workers.process")
    importlib.import_module("simstudy.kernels.noise_updates")
    kernels.seeding.seed_generators(0, 0)  # The first kernel to be called readies numba.
gc.freeze()
gc.enable()
