"""Case splits: the cases that the sign of a formula makes, and their solutions put together again."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from math import inf
from statistics import fmean
from time import thread_time

from sympy import And, Basic, Eq, Expr, Or, S, ordered

from symbayes.problem.distribution import map_formulas
from symbayes.problem.problem import Problem
from symbayes.proof.prover import contradictory
from symbayes.solver.facts import Facts, relation
from symbayes.solver.forms import tidy
from symbayes.solver.numbers import value
from symbayes.solver.solution import Solution
from symbayes.solver.space import Span

# What makes two cases the same rule.
_RESULTS = ("threshold", "direction", "boundaries", "confusion", "priors", "randomize", "missing")


@dataclass(frozen=True)
class Case:
    """A problem, the processor time by which it must be done, and the signs that are taken as given."""

    problem: Problem
    deadline: float
    signs: tuple[tuple[Expr, int], ...] = ()

    def facts(self) -> Facts:
        facts = Facts(self.problem.assumptions, self.signs)
        facts.deadline = self.deadline
        return facts


def branches(case: Case, formula: Expr) -> dict[int, Case]:
    """The case for each sign that the formula may have."""
    known = case.facts().assumptions
    possible = (sign for sign in (1, -1, 0) if not contradictory((*known, relation(formula, sign))))
    found = {}
    for sign in possible:
        # SymPy raises this for a value that makes an assumption undefined, and such a value cannot occur.
        with suppress(TypeError):
            found[sign] = _where(case, formula, sign)
    return found


def _where(case: Case, formula: Expr, sign: int) -> Case:
    """An equation that gives a parameter is put into the problem, so that what it makes equal cancels."""
    if sign or not (fixed := _solved(formula)):
        return replace(case, signs=(*case.signs, (formula, sign)))
    signs = ((tidy(one.xreplace(fixed)), known) for one, known in case.signs)
    left = tuple((one, known) for one, known in signs if one.free_symbols)
    return Case(replaced(case.problem, fixed), case.deadline, left)


def replaced(problem: Problem, fixed: Mapping[Expr, Expr]) -> Problem:
    """The problem with these replacements in all its formulas, unchecked."""
    names = ("classes", "actions", "samples", "constraint", "assumptions")
    parts = {name: map_formulas(getattr(problem, name), lambda one: one.xreplace(fixed)) for name in names}
    parts["assumptions"] = tuple(one for one in parts["assumptions"] if one is not S.true)
    return problem.changed(**parts)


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
        fixed = {} if sign else _solved(formula)
        for solution in solutions:
            same = (
                signs
                for signs, other in groups
                if sign not in signs and other.when == solution.when and _same(other, solution, fixed)
            )
            if (signs := next(same, None)) is None:
                groups.append(([sign], solution))
            else:
                signs.append(sign)
    return [replace(one, when=And(_condition(formula, signs, set(found)), one.when)) for signs, one in groups]


def _same(one: Solution, other: Solution, fixed: Mapping[Expr, Expr]) -> bool:
    """Whether a solution, with a parameter's value put in, is the other."""

    def neat(formula: Basic) -> Basic:
        return tidy(formula.xreplace(fixed)) if isinstance(formula, Expr) else formula.xreplace(fixed)

    def results(solution: Solution) -> object:
        taken = tuple(cell.actions[0] for cell in solution.cells if isinstance(cell.where, Span))
        return map_formulas(tuple(getattr(solution, name) for name in _RESULTS), neat), tuple(dict.fromkeys(taken))

    return one.extras == other.extras and results(one) == results(other)


def _condition(formula: Expr, signs: list[int], possible: set[int]) -> Basic:
    if set(signs) == possible:
        return S.true
    if len(signs) == 1:
        return relation(formula, signs[0])
    (excluded,) = possible - set(signs)
    return relation(formula, excluded).negated


def _united(cases: list[Solution], assumptions: tuple[Basic, ...], deadline: float) -> list[Solution]:
    """The cases with those of one rule made one, each under the plainest condition shown to be equivalent."""

    def impossible(*conditions: Basic) -> bool:
        return thread_time() < deadline and contradictory((*assumptions, *conditions))

    groups: list[list[Solution]] = []
    for case in cases:
        if (group := next((group for group in groups if _same(group[0], case, {})), None)) is None:
            groups.append([case])
        else:
            group.append(case)
    united = []
    for group in groups:
        conditions = [_needed(one.when, impossible) for one in group]
        others = [one.when for other in groups if other is not group for one in other]
        parts = [part for condition in conditions for part in And.make_args(condition)] if len(group) > 1 else []
        single = (
            part
            for part in parts
            if all(impossible(one, part.negated) for one in conditions) and all(impossible(one, part) for one in others)
        )
        general = min(group, key=lambda one: one.when.has(Eq))  # the others may have a parameter's value put in
        united.append(replace(general, when=next(single, Or(*conditions))))
    return sorted(united, key=lambda one: _position(one.when))


def _position(condition: Basic) -> float:
    """Where on a parameter's axis a condition lies, so that cases can be listed from left to right."""
    bounds = [one for one in And.make_args(condition) if one.is_Relational and one.lhs.is_Symbol and one.rhs.is_number]
    nudge = {"<": -1e-9, "<=": -1e-9, ">": 1e-9, ">=": 1e-9}
    return fmean(value(one.rhs) + nudge.get(one.rel_op, 0) for one in bounds) if bounds else inf


def _needed(condition: Basic, impossible: Callable[..., bool]) -> Basic:
    """A conjunction without the parts that follow from the rest."""
    parts = list(ordered(And.make_args(condition)))
    for part in parts[::-1]:
        rest = [one for one in parts if one is not part]
        if rest and impossible(*rest, part.negated):
            parts = rest
    return And(*parts)


def combined(partial: Solution, cases: list[Solution], deadline: float) -> Solution:
    """The solution of the whole problem: its cases, and the results that all of them share."""
    cases = cases if len(cases) == 1 else _united(cases, partial.problem.assumptions, deadline)
    if len(cases) == 1:
        return replace(cases[0], when=S.true)
    names = (item.name for item in fields(Solution) if item.name not in ("problem", "space", "when", "cases"))
    shared = {
        name: getattr(cases[0], name)
        for name in names
        if all(getattr(one, name) == getattr(cases[0], name) for one in cases)
    }
    return replace(partial, **shared, cases=tuple(cases))
