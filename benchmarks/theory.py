"""The time to check the whole theory, beside the time to import SymPy."""

from benchmarks.timing import IMPORT_SYMPY, print_table, process_seconds

BASELINE = 'python -c "import sympy"'


def main() -> None:
    commands = {BASELINE: IMPORT_SYMPY}
    for arguments in ("prove", "prove theory", "prove likelihood-ratio"):
        commands[f"symbayes {arguments}"] = ("-m", "symbayes", *arguments.split())
    seconds = process_seconds(commands)
    rows = [(f"`{name}`", f"{time:.2f}", f"{time / seconds[BASELINE]:.2f}") for name, time in seconds.items()]
    print_table(("Whole process", "Seconds", "Times SymPy's import"), rows)


if __name__ == "__main__":
    main()
