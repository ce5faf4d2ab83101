"""A report with its figures, as a whole process, against importing SymPy: `python -m benchmarks.report`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import IMPORT_SYMPY, print_table, process_seconds

TARGET = 6  # times the import of SymPy
DERIVATIONS = Path(__file__).parent.parent / "derivations"


def main() -> None:
    sources = {path.stem: str(path) for path in sorted(DERIVATIONS.glob("*.toml"))} | {"theory": "theory"}
    jobs = [(name, "tex") for name in sources] + [("two_gaussians", form) for form in ("html", "md")]
    with TemporaryDirectory() as folder:
        commands = {
            f"{name}.{form}": ("-m", "symbayes", "report", sources[name], "-o", f"{folder}/{name}.{form}")
            for name, form in jobs
        }
        seconds = process_seconds({"import sympy": IMPORT_SYMPY, **commands}, rounds=3)
    unit = seconds["import sympy"]
    rows = [(name, f"{taken:.2f}", f"{taken / unit:.1f}") for name, taken in seconds.items()]
    print_table(("Process", "Seconds", f"Times `import sympy` (target: under {TARGET})"), rows)


if __name__ == "__main__":
    main()
