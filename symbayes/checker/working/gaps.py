"""The assumptions that a step takes for granted, such as the sign of what it divides by."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import sympy
from sympy import Basic, Expr, Mul

from symbayes.notation import limits
from symbayes.notation.order import is_negative, terms

MAX_SUSPECTS = 8

Conditions = tuple[Basic, ...]


def domain(formula: Basic) -> Conditions:
    """Where the quotients, logarithms and roots in a formula have a value."""
    conditions = []
    for part in _outside_ranges(formula):
        if isinstance(part, sympy.log):
            conditions.append(sympy.Gt(part.args[0], 0, evaluate=False))
        elif part.is_Pow and part.exp.is_Rational and (part.exp < 0 or part.exp.q > 1):
            relation = sympy.Ne if part.exp.q == 1 else sympy.Gt if part.exp < 0 else sympy.Ge
            conditions.append(relation(part.base, 0, evaluate=False))
    return tuple(dict.fromkeys(each for each in conditions if each.free_symbols))


def missing_assumptions(
    before: Basic, after: Basic, is_known: Callable[[Basic], bool], mends: Callable[[Conditions], bool]
) -> Conditions:
    """The weakest sign conditions found that make the step right, or none.

    `is_known` says whether a condition already follows from the assumptions, and `mends` whether some suffice.
    """
    suspects = [each for each in _suspects(before, after) if not (is_known(each > 0) or is_known(each < 0))]
    needed = tuple(sympy.Gt(each, 0, evaluate=False) for each in suspects)
    if not needed or not mends(needed):
        singles = (relation(each, 0, evaluate=False) for relation in (sympy.Gt, sympy.Lt) for each in suspects)
        needed = next(((single,) for single in singles if mends((single,))), ())
    for condition in needed:
        others = tuple(each for each in needed if each != condition)
        weaker = [(relation(condition.lhs, 0, evaluate=False),) for relation in (sympy.Ne, _or_equal(condition))]
        needed = next((others + each for each in [()] * bool(others) + weaker if mends(others + each)), needed)
    return needed


def _or_equal(condition: Basic) -> type[Basic]:
    relation: type[Basic] = sympy.Ge if isinstance(condition, sympy.Gt) else sympy.Le
    return relation


def _outside_ranges(formula: Basic) -> Iterator[Basic]:
    if not isinstance(formula, sympy.Sum | sympy.Product | sympy.Integral | sympy.Piecewise):
        for part in formula.args:
            yield from _outside_ranges(part)
        yield formula


def _suspects(before: Basic, after: Basic) -> list[Expr]:
    """The factors of whatever is divided by, multiplied by, squared, or put under a root, a logarithm or bars."""
    found = []
    for part in (part for formula in (after, before) for part in _outside_ranges(formula)):
        if isinstance(part, sympy.log | sympy.Abs) or (part.is_Pow and not (part.exp.is_Integer and part.exp > 2)):
            found.append(part.args[0])
    if before.is_Relational and after.is_Relational:
        found[:0] = _multiplier(before.lhs - before.rhs, after.lhs - after.rhs)
        found += [*before.args, *after.args] if _squares(before, after) else []
    factors = [factor.as_base_exp()[0] for each in found for factor in Mul.make_args(each)]
    upright = (-each if is_negative(terms(each)[0]) else each for each in factors if each.free_symbols)
    distinct: dict[frozenset[Expr], Expr] = {}
    for each in upright:
        distinct.setdefault(frozenset((each, -each)), each)
    return list(distinct.values())[:MAX_SUSPECTS]


def _multiplier(before: Expr, after: Expr) -> list[Expr]:
    """What both sides of a relation were multiplied or divided by, if that is all that happened."""
    with suppress(limits.TooMuchWork, sympy.PolynomialError, TypeError), limits.bounded():
        if all(abs(power.exp) < 10 for power in (before / after).atoms(sympy.Pow) if power.exp.is_Rational):
            ratio = sympy.factor(before / after)
            parts = {factor.as_base_exp()[0] for factor in Mul.make_args(ratio)}
            left_over = any(
                sympy.expand(sympy.numer(sympy.together(after)) - sign * part) == 0
                for part in parts
                for sign in (1, -1)
            )
            return [] if left_over else [ratio]
    return []


def _squares(before: Basic, after: Basic) -> bool:
    pairs: Sequence[tuple[Basic, Basic]] = [(one, other) for one in before.args for other in after.args]
    return any(one**2 == other or one == other**2 for one, other in pairs if one.free_symbols)
