"""python -m benchmarks [SECTION...]"""

import importlib
import os
import platform
import sys

from threadpoolctl import threadpool_info

from benchmarks.harness import CORES

SECTIONS = [
    *("papers", "studies", "selectors", "own_code", "solvers", "subsets", "error_control"),
    *("scaling", "waiting", "tables", "corners", "release", "debiased", "survey"),
]

if __name__ == "__main__":
    kernels = {library.get("architecture") for library in threadpool_info()} - {None}
    print(
        f"{CORES} cores, {platform.machine()}, Python {platform.python_version()}, BLAS kernels {kernels}\n"
    )
    os.environ["PYTHONWARNINGS"] = "ignore"  # Peers warn about convergence, in every worker.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed program has its bytecode.
    for section in sys.argv[1:] or SECTIONS:
        importlib.import_module(f"benchmarks.{section}").main()
