"""The source code of a formula or of a rule."""

from collections.abc import Sequence
from typing import Any, Literal

from symbayes.numeric.export import c, python
from symbayes.numeric.export.units import formula_unit, rule_unit
from symbayes.solver.solution import Solution

Target = Literal["python", "c"]


def formula_code(
    formula: Any,
    to: Target = "python",
    *,
    arguments: str | None = None,
    assume: Sequence[str] = (),
    name: str = "f",
    language: str = "en",
) -> str:
    """A function of the formula's names, in alphabetical order unless `arguments` lists them.

    >>> print(formula_code("1 - Phi(z)", "c"))
    // Written by symbayes export...
    double f(double z)
    {
        return erfc(0.7071067811865476 * z) * 0.5;
    }
    """
    write = {"python": python.formula_module, "c": c.formula_file}[to]
    return write(formula_unit(formula, arguments, assume, name, language))


def rule_code(solution: Solution, to: Target = "python", *, name: str = "rule", language: str = "en") -> str:
    """Functions for the decision, the posteriors and the conditional risks. In C their names start with `name`."""
    write = {"python": python.rule_module, "c": c.rule_file}[to]
    return write(rule_unit(solution, name, language))
