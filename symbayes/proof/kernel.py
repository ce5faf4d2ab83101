"""The only code that can make a theorem."""

from sympy import Basic


class Theorem:
    def __new__(cls) -> "Theorem":
        raise TypeError("Only the kernel's rules make a Theorem.")

    def proves(self, statement: Basic, assumptions: tuple[Basic, ...] = ()) -> bool:
        raise NotImplementedError
