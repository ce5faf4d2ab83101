"""Case splits: the cases that the sign of a formula makes, and their solutions put together again."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

from sympy import And, Basic, Expr, S

from symbayes.problem.distribution import map_formulas
from symbayes.problem.problem import Problem
from symbayes.proof.prover import contradictory
from symbayes.solver.facts import Facts, relation
from symbayes.solver.forms import tidy
from symbayes.solver.solution import Solution

# What makes two cases the same rule.
_RESULTS = ("threshold", "direction", "boundaries", "confusion", "randomize", "missing")


@dataclass(frozen=True)
class Case:
    """A problem, and the signs that are taken as given."""

    problem: Problem
    signs: tuple[tuple[Expr, int], ...] = ()

    def facts(self) -> Facts:
        return Facts(self.problem.assumptions, self.signs)


def branches(case: Case, formula: Expr) -> dict[int, Case]:
    """The case for each sign that the formula may have."""
    known = case.facts().assumptions
    possible = (sign for sign in (1, -1, 0) if not contradictory((*known, relation(formula, sign))))
    return {sign: _where(case, formula, sign) for sign in possible}


def _where(case: Case, formula: Expr, sign: int) -> Case:
    """An equation that gives a parameter is put into the problem, so that what it makes equal cancels."""
    if sign or not (value := _solved(formula)):
        return replace(case, signs=(*case.signs, (formula, sign)))
    parts = {
        name: getattr(case.problem, name) for name in ("classes", "actions", "samples", "constraint", "assumptions")
    }
    parts = {name: map_formulas(part, lambda one: one.xreplace(value)) for name, part in parts.items()}
    parts["assumptions"] = tuple(one for one in parts["assumptions"] if one is not S.true)
    signs = ((tidy(one.xreplace(value)), known) for one, known in case.signs)
    return Case(case.problem.changed(**parts), tuple((one, known) for one, known in signs if one.free_symbols))


def _solved(formula: Expr) -> dict[Expr, Expr]:
    """A parameter and the value that makes the formula 0, if the formula is that parameter plus others."""
    for name in sorted(formula.free_symbols, key=str, reverse=True):
        if (slope := formula.diff(name)).is_number and slope != 0:
            return {name: tidy(-formula.xreplace({name: S.Zero}) / slope)}
    return {}


def merged(formula: Expr, found: Mapping[int, list[Solution]]) -> list[Solution]:
    """The solutions for each sign of a formula as one list. Signs that give the same rule share a case."""
    groups: list[tuple[list[int], Solution]] = []
    for sign, solutions in found.items():
        value = {} if sign else _solved(formula)
        for solution in solutions:
            same = (signs for signs, other in groups if sign not in signs and _same(other, solution, value))
            if (signs := next(same, None)) is None:
                groups.append(([sign], solution))
            else:
                signs.append(sign)
    return [replace(one, when=And(_condition(formula, signs, set(found)), one.when)) for signs, one in groups]


def _same(one: Solution, other: Solution, value: Mapping[Expr, Expr]) -> bool:
    """Whether a solution, with a parameter's value put in, is the other."""

    def neat(formula: Basic) -> Basic:
        return tidy(formula.xreplace(value)) if isinstance(formula, Expr) else formula.xreplace(value)

    return all(
        map_formulas(getattr(one, name), neat) == map_formulas(getattr(other, name), neat)
        for name in ("when", *_RESULTS)
    )


def _condition(formula: Expr, signs: list[int], possible: set[int]) -> Basic:
    if set(signs) == possible:
        return S.true
    if len(signs) == 1:
        return relation(formula, signs[0])
    (excluded,) = possible - set(signs)
    return relation(formula, excluded).negated


def combined(partial: Solution, cases: list[Solution]) -> Solution:
    """The solution of the whole problem: its cases, and the results that all of them share."""
    if len(cases) == 1:
        return replace(cases[0], when=S.true)
    names = (item.name for item in fields(Solution) if item.name not in ("problem", "space", "when", "cases"))
    shared = {
        name: getattr(cases[0], name)
        for name in names
        if all(getattr(one, name) == getattr(cases[0], name) for one in cases)
    }
    return replace(partial, **shared, cases=tuple(cases))
