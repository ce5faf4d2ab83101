"""Marking a class with `symbayes grade`, beside a loop of Math-Verify over the same cells.

The class is synthetic: ten questions, with half of each question's answers distinct. Both sides are timed as whole
processes. Math-Verify is given each key, and is spared reading the gradebook's layout and writing any output.
"""

import csv
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import erfc, log, sqrt
from pathlib import Path

import psutil

from benchmarks.timing import print_table

HOMEWORK = Path(__file__).parent.parent / "derivations" / "homework"
PROBLEMS = f"""
problems.cells = {{ file = '{HOMEWORK / "cells.toml"}', values = {{ P = 0.9, p_2 = 0.4, miss = 6 }} }}
problems.parts = {{ file = '{HOMEWORK / "parts.toml"}', values = {{ P = 0.8, d = 4, miss = 2 }} }}
"""
PEER = """
import csv, json, sys
from math_verify import parse, verify
keys = [parse(f"${key}$") for key in json.loads(sys.argv[2])]
for row in list(csv.reader(open(sys.argv[1], encoding="utf-8")))[1:]:
    for key, answer in zip(keys, row[1:]):
        verify(key, parse(f"${answer}$"))
"""


@dataclass(frozen=True)
class Item:
    """A question's entry in the assignment, its key in LaTeX, and a source of answers, right and wrong."""

    entry: str
    key: str
    answer: Callable[[random.Random], str]


def number_near(key: float) -> Callable[[random.Random], str]:
    def answer(rng: random.Random) -> str:
        value = key * rng.choice((1, 1, rng.uniform(0.2, 1.2)))
        below = rng.randint(3, 400)
        digits = rng.randint(3, 6)
        return rng.choice(
            (
                f"{value:.{digits}f}",
                f"{value:.{digits}f}",
                f"{round(value * below)}/{below}",
                rf"\frac{{{round(value * below)}}}{{{below}}}",
            )
        )

    return answer


def formula_like(*forms: str) -> Callable[[random.Random], str]:
    """Each form is right where the numbers A and B are equal."""

    def answer(rng: random.Random) -> str:
        a = rng.randint(2, 40)
        b = rng.choice((a, rng.randint(2, 40)))
        return rng.choice(forms).replace("A", str(a)).replace("B", str(b))

    return answer


def ask(problem: str, result: str, more: str = "") -> str:
    return f'problem = "{problem}"\nask = "{result}"\n{more}'


BOUNDARY = 2 + log(2)
MISS = erfc((4 - BOUNDARY) / 2 / sqrt(2)) / 2
ITEMS = (
    Item(ask("cells", "posterior.normal"), r"\frac{9}{11}", number_near(9 / 11)),
    Item(ask("cells", "risk.normal", 'follows = "Q1"'), r"\frac{12}{11}", number_near(12 / 11)),
    Item(ask("cells", "threshold"), r"\frac{2}{3}", number_near(2 / 3)),
    Item(ask("parts", "threshold"), r"\frac{1}{2}", number_near(1 / 2)),
    Item(ask("parts", "boundaries"), r"2 + \ln 2", number_near(BOUNDARY)),
    Item(ask("parts", "class_error.faulty"), f"{MISS:.6f}", number_near(MISS)),
    Item(ask("parts", "regions.good"), r"x < 2 + \ln 2", formula_like(r"A x < B (2 + \ln 2)", r"x + A < B + 2.693")),
    Item(
        'expected = "mu/2 + sigma^2 ln(eta)/mu"\nassume = ["mu > 0", "sigma > 0", "eta > 0"]',
        r"\frac{\mu}{2} + \frac{\sigma^2 \ln \eta}{\mu}",
        formula_like(
            r"\frac{\mu}{2} + \frac{A \sigma^2 \ln \eta}{B \mu}",
            r"\frac{A \mu^2 + 2 \cdot A \sigma^2 \ln(\eta)}{2 \cdot B \mu}",
        ),
    ),
    Item(
        'expected = "1/(1 + exp(-z))"',
        r"\frac{1}{1 + e^{-z}}",
        formula_like(r"\frac{A}{B + A e^{-z}}", r"\frac{A e^{z}}{B (1 + e^{z})}"),
    ),
    Item(
        'expected = "c (1 - p)/p"\nassume = ["0 < p < 1", "c > 0"]',
        r"\frac{c (1 - p)}{p}",
        formula_like(r"\frac{A c - B c p}{A p}", r"\frac{c}{p} - \frac{A c}{B}"),
    ),
)


def write_class(folder: Path, students: int) -> tuple[Path, Path]:
    rng = random.Random(students)
    columns = []
    for item in ITEMS:
        distinct: dict[str, None] = {}
        while len(distinct) < students // 2:
            distinct[item.answer(rng)] = None
        column = [*distinct, *rng.choices(list(distinct)[:20], k=students - len(distinct))]
        columns.append(rng.sample(column, students))
    assignment, answers = folder / "assignment.toml", folder / f"answers{students}.csv"
    entries = (f"[questions.Q{index}]\n{item.entry}\n" for index, item in enumerate(ITEMS, 1))
    assignment.write_text(PROBLEMS + "\n".join(entries), "utf-8")
    with answers.open("w", encoding="utf-8", newline="") as file:
        header = ["Student ID", *(f"Q{index}" for index in range(1, len(ITEMS) + 1))]
        rows = ([f"{index:06}", *row] for index, row in enumerate(zip(*columns, strict=True)))
        csv.writer(file).writerows([header, *rows])
    return assignment, answers


def measure(arguments: Sequence[object]) -> tuple[float, float, float]:
    """The wall seconds, CPU seconds and peak megabytes of `python ARGUMENTS` and its workers together."""
    before, start, peak = psutil.Process().cpu_times(), time.perf_counter(), 0
    process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))
        time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    after = psutil.Process().cpu_times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return time.perf_counter() - start, cpu, peak / 1e6


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, large = write_class(folder, 300), write_class(folder, 3000)
        grade = ("-m", "symbayes", "grade")
        measure([*grade, *write_class(folder, 4), "-o", folder / "warm"])
        runs = {
            "symbayes grade, 300 students": measure([*grade, *small, "-o", folder / "small"]),
            "the same with one worker": measure([*grade, *small, "-o", folder / "single", "--jobs", 1]),
            "Math-Verify loop, 300 students": measure(["-c", PEER, small[1], json.dumps([item.key for item in ITEMS])]),
            "symbayes grade, 3,000 students": measure([*grade, *large, "-o", folder / "large"]),
        }
    ours = runs["symbayes grade, 300 students"][0]
    rows = [
        (name, f"{wall:.2f}", f"{wall / ours:.1f}x", f"{cpu:.2f}", f"{peak:.0f}")
        for name, (wall, cpu, peak) in runs.items()
    ]
    print_table(("10 questions, half of the answers distinct", "Seconds", "Relative", "CPU seconds", "Peak MB"), rows)


if __name__ == "__main__":
    main()
