"""Timing that the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence

IMPORT_SYMPY = ("-c", "import sympy")


def process_seconds(commands: Mapping[str, Sequence[str]], rounds: int = 5) -> dict[str, float]:
    """The best wall time of each `python ARGUMENTS`. They take turns, after one round that warms the caches."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}

    def seconds(arguments: Sequence[str]) -> float:
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)
        return time.perf_counter() - start

    runs = [{name: seconds(arguments) for name, arguments in commands.items()} for _ in range(rounds + 1)]
    return {name: min(run[name] for run in runs[1:]) for name in commands}


def print_table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print()
