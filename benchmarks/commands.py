"""Each command as a whole process, beside the import of SymPy."""

import tempfile
from pathlib import Path

from benchmarks.timing import IMPORT_SYMPY, print_table, process_seconds

COMMANDS = (
    ("--help",),
    ("check", "1 - Phi(z)", "--expected", "Q(z)"),
    ("check", "x > ln(t) + 1/2", "--expected", "exp(x - 1/2) > t", "--assume", "t > 0"),
    ("check", "2/3", "--problem", "derivations/cell_screening.toml", "--ask", "threshold"),
    ("solve", "derivations/cell_screening.toml"),
    ("solve", "derivations/two_gaussians.toml"),
    ("solve", "derivations/two_gaussians.toml", "--steps"),
    ("solve", "derivations/three_classes_reject.toml"),
    ("ask", "derivations/two_gaussians.toml", "roc"),
    ("prove",),
    ("verify", "OUT/working.txt"),
    ("report", "derivations/two_gaussians.toml", "-o", "OUT/report.html"),
    ("export", "derivations/two_gaussians.toml", "-o", "OUT/rule.c"),
    ("grade", "derivations/homework/assignment.toml", "derivations/homework/answers.csv", "-o", "OUT/marks"),
    ("variants", "derivations/homework/assignment.toml", "-o", "OUT/handout"),
)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "working.txt").write_text("assume t > 0\nexp(-2x) > t\n-2x > ln t\nx < -ln(t)/2\n", "utf-8")
        runs = {
            " ".join(command): ("-m", "symbayes", *(word.replace("OUT", scratch) for word in command))
            for command in COMMANDS
        }
        seconds = process_seconds({"import": IMPORT_SYMPY, **runs}, rounds=3)
    baseline = seconds.pop("import")
    rows = [(f"`{name}`", f"{time:.2f}", f"{time / baseline:.1f}x") for name, time in seconds.items()]
    print_table(("symbayes …", "Seconds", f"Against `import sympy` ({baseline:.2f} s)"), rows)


if __name__ == "__main__":
    main()
