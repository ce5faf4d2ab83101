"""The number of cores. It has a module of its own so that asking for it imports neither NumPy nor SymPy."""

import os


def usable_cores() -> int:
    """Those that this process may run on, which can be fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
