"""Memory settings for simstudy's own processes. A user's process keeps its own."""

import gc


def tune_memory() -> None:
    gc.set_threshold(50_000)  # Imports make many objects and no garbage.
    # Once glibc has freed a block this large, it reuses smaller ones instead of handing them back
    # to the system, which would have to clear them again for every data set.
    bytes(31 * 2**20)
