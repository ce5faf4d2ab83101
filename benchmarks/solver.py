"""The solver beside SymPy's solveset and integrate, beside the import of SymPy, and on ever larger problems."""

import json
import math
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import sympy

import symbayes as sb
from benchmarks.timing import IMPORT_SYMPY, print_table, process_seconds
from symbayes.problem.distribution import x
from symbayes.solver.numbers import value

PEER_SECONDS = 20

# Each problem's two models and its first prior.
PAIRS = {
    "equal variances": ("Normal(mean=4, sd=1)", "Normal(mean=10, sd=1)", "2/3"),
    "unequal variances": ("Normal(mean=4, sd=2)", "Normal(mean=10, sd=1)", "1/2"),
    "a rare wide class": ("Normal(mean=-2, sd=0.5)", "Normal(mean=2, sd=2)", "0.9"),
    "40 deviations apart": ("Normal(mean=0, sd=1)", "Normal(mean=40, sd=1)", "1/2"),
    "microvolts": ("Normal(mean=0, sd=1e-6)", "Normal(mean=3e-6, sd=2e-6)", "0.9"),
    "no boundary": ("Normal(mean=0.5, sd=1)", "Normal(mean=0, sd=2)", "0.1"),
    "exponentials": ("Exponential(rate=2)", "Exponential(rate=0.5)", "0.6"),
    "Rayleighs": ("Rayleigh(sigma=1)", "Rayleigh(sigma=2)", "1/2"),
    "gammas": ("Gamma(shape=3, rate=1)", "Gamma(shape=3, rate=2)", "1/2"),
    "Cauchys": ("Cauchy(loc=0, scale=1)", "Cauchy(loc=2, scale=1)", "0.6"),
    "betas": ("Beta(a=2, b=5)", "Beta(a=5, b=2)", "0.8"),
}
WARM_UP = ("Normal(mean=1, sd=3)", "Normal(mean=2, sd=3)", "1/4")


def pair(first: str, second: str, prior: str) -> Any:
    return sb.Problem({"w1": {"prior": prior, "model": first}, "w2": {"prior": f"1 - {prior}", "model": second}})


def by_symbayes(problem: Any) -> float:
    return value(sb.solve(problem).error)


def with_proofs(problem: Any) -> float:
    solution = sb.solve(problem)
    assert solution.derivation.steps
    return value(solution.error)


def by_sympy(problem: Any) -> float:
    """The boundaries by solveset, and the lesser weighted density integrated between them."""
    first, second = (one.prior * one.model.pieces[0].density for one in problem.classes)
    piece = problem.classes[0].model.pieces[0]
    roots = sympy.solveset(first - second, x, sympy.Interval.open(piece.low, piece.high))
    if not isinstance(roots, sympy.FiniteSet) and roots is not sympy.EmptySet:
        return math.nan
    ends, error = [piece.low, *sorted(roots), piece.high], 0
    for low, high in pairwise(ends):
        inner = (
            (low + high) / 2
            if (high - low).is_finite
            else low + 1
            if low.is_finite
            else high - 1
            if high.is_finite
            else 0
        )
        error += sympy.integrate(first if (first - second).subs(x, inner) < 0 else second, (x, low, high))
    return float(error.evalf())


ROUTES: dict[str, Callable[[Any], float]] = {"solve": by_symbayes, "proofs": with_proofs, "sympy": by_sympy}


def measure(route: str, name: str) -> None:
    """One problem in a fresh process, after another has loaded the code, so that no cache holds its answer."""
    ROUTES[route](pair(*WARM_UP))
    problem, start = pair(*PAIRS[name]), time.process_time()
    error = ROUTES[route](problem)
    print(json.dumps([time.process_time() - start, error]))


def measured(route: str, name: str) -> tuple[float, float]:
    command = [sys.executable, "-m", "benchmarks.solver", route, name]
    try:
        output = subprocess.run(command, capture_output=True, check=True, timeout=PEER_SECONDS).stdout
    except subprocess.TimeoutExpired:
        return math.inf, math.nan
    seconds, error = json.loads(output)
    return seconds, error


def beside_sympy() -> None:
    rows, times = [], []
    for name in PAIRS:
        (alone, error), (proved, _), (peer, peer_error) = (measured(route, name) for route in ROUTES)
        outcome = (
            "right"
            if math.isclose(error, peer_error, rel_tol=1e-9)
            else "no answer"
            if math.isnan(peer_error)
            else "wrong"
        )
        rows.append(
            (
                name,
                f"{alone * 1e3:.1f}",
                f"{proved * 1e3:.0f}",
                f"{peer * 1e3:.0f}" if peer < math.inf else f"over {PEER_SECONDS} s",
                outcome,
            )
        )
        times += [(alone, proved, peer)] if outcome != "no answer" else []
    alone, proved, peer = map(statistics.median, zip(*times, strict=True))
    ratios = f"{peer / alone:.0f}x, and {peer / proved:.1f}x with proofs"
    rows.append(
        ("median where SymPy answers", f"{alone * 1e3:.1f}", f"{proved * 1e3:.0f}", f"{peer * 1e3:.0f}", ratios)
    )
    print_table(("Problem", "solve (ms)", "with proofs (ms)", "solveset + integrate (ms)", "SymPy's error rate"), rows)


def beside_import(paths: list[Path]) -> None:
    code = "import sys, symbayes as sb; sb.solve(sb.load(sys.argv[1])).to_dict()"
    seconds = process_seconds(
        {"import": IMPORT_SYMPY} | {path.stem: ("-c", code, str(path)) for path in paths}, rounds=2
    )
    base = seconds.pop("import")
    rows = [(name, f"{one:.2f}", f"{one / base:.1f}x") for name, one in seconds.items()]
    print_table(("Whole process: load, solve, to_dict", "s", f"import sympy ({base:.2f} s)"), rows)


def classes(count: int, draw: random.Random) -> Any:
    models = (f"Normal(mean={index}, sd={draw.randint(10, 19) / 10})" for index in range(count))
    return sb.Problem({f"w{index}": {"prior": f"1/{count}", "model": model} for index, model in enumerate(models)})


def mixtures(count: int, draw: random.Random) -> Any:
    def part() -> str:
        return f"1/{count}*Normal(mean={draw.randint(-200, 200) / 10}, sd={draw.randint(3, 20) / 10})"

    first, second = (" + ".join(part() for _ in range(count)) for _ in range(2))
    return pair(first, second, "1/2")


def binomials(count: int, _: random.Random) -> Any:
    models = {"w1": {"model": f"Binomial(n={count}, p=0.3)"}, "w2": {"model": f"Binomial(n={count}, p=0.31)"}}
    return sb.Problem(models, neyman_pearson={"hold": "w1", "level": 0.05})


def growth() -> None:
    rows = []
    for label, build, sizes in (
        ("classes", classes, (2, 5, 10, 20, 50)),
        ("mixture components in each of two classes", mixtures, (2, 5, 10, 20)),
        ("binomial trials, Neyman–Pearson", binomials, (10, 100, 1000, 10_000)),
    ):
        for size in sizes:
            problem, start = build(size, random.Random(size)), time.process_time()
            assert "class_error" in sb.solve(problem).to_dict()
            rows.append((label, size, f"{time.process_time() - start:.2f}"))
    print_table(("Growth in", "size", "solve and to_dict (s)"), rows)


if __name__ == "__main__":
    if sys.argv[1:] and sys.argv[1] in ROUTES:
        measure(*sys.argv[1:])
    else:
        beside_sympy()
        beside_import([Path(name) for name in sys.argv[1:]] or sorted(Path("derivations").glob("*.toml")))
        growth()
