"""`python -m symbayes` is the `symbayes` command."""

from symbayes.cli.main import main

if __name__ == "__main__":
    main()
