"""Conditions as `and` and `or` of relations, and their truth at a point."""

from collections.abc import Callable
from functools import lru_cache

from symbayes.checker.search.gauge import Gauge, Sign
from symbayes.proof.balls import Point
from symbayes.proof.terms import RELATIONS, ZERO, Term, both, either, implies, rebuilt, unequal

_ALLOWED = {
    "<": (Sign.NEGATIVE,),
    "<=": (Sign.NEGATIVE, Sign.ZERO),
    "=": (Sign.ZERO,),
    "!=": (Sign.NEGATIVE, Sign.POSITIVE),
    "integer": (Sign.ZERO,),
}
_OPPOSITE = {"<": "<=", "<=": "<", "=": "!=", "!=": "="}


def positive_form(claim: Term, deny: bool = False) -> Term:
    """The claim with each `not` moved into a relation, so that a point where a side is undefined stays outside."""
    match claim.op:
        case "not":
            return positive_form(claim.args[0], not deny)
        case "implies":
            return positive_form(either(Term("not", claim.args[:1]), claim.args[1]), deny)
        case "iff":
            return positive_form(both(implies(*claim.args), implies(*claim.args[::-1])), deny)
        case "and" | "or":
            join = both if (claim.op == "and") != deny else either
            return join(*(positive_form(arg, deny) for arg in claim.args))
        case "integer" if deny:
            return unequal(excess(claim), 0)
    return Term(_OPPOSITE[claim.op], claim.args[::-1]) if deny else claim


def with_simple_roots(claim: Term) -> Term:
    """The claim with x - a = 0 for (x - a)⁶⁰ = 0, whose root is as plain but whose degree is beyond a search."""
    if claim.op in ("and", "or"):
        return rebuilt(claim, map(with_simple_roots, claim.args))
    return rebuilt(claim, map(_bases, claim.args)) if claim.op in ("=", "!=") and ZERO in claim.args else claim


def _bases(product: Term) -> Term:
    if product.op == "pow" and (product.args[1].whole or 0) > 0:
        return _bases(product.args[0])
    return rebuilt(product, map(_bases, product.args)) if product.op == "mul" else product


def conjuncts(claim: Term) -> list[Term]:
    return [part for arg in claim.args for part in conjuncts(arg)] if claim.op == "and" else [claim]


def relations(claim: Term) -> list[Term]:
    """The relations that a claim joins."""
    return [claim] if claim.op in RELATIONS else [part for arg in claim.args for part in relations(arg)]


@lru_cache(maxsize=4096)
def excess(relation: Term) -> Term:
    """The number whose sign settles a relation: its left side less its right."""
    left, *right = relation.args
    return left - (right[0] if right else Term("floor", (left,)))


def truth(claim: Term, gauge: Gauge, point: Point, on_root: bool = False) -> bool | None:
    """Whether a claim in positive form holds, or None. On a root, a ball around zero is taken for zero."""

    def sign(relation: Term) -> Sign:
        seen = gauge.sign(excess(relation), point)
        same = len(relation.args) == 2 and relation.args[0] == relation.args[1]
        return Sign.ZERO if seen is Sign.NEAR_ZERO and (on_root or same) else seen

    return _truth(claim, sign)


def _truth(claim: Term, sign: Callable[[Term], Sign]) -> bool | None:
    if claim.op in RELATIONS:
        seen = sign(claim)
        return None if seen in (Sign.NEAR_ZERO, Sign.UNSURE) else seen in _ALLOWED[claim.op]
    settles = claim.op == "or"
    result: bool | None = not settles
    for arg in claim.args:
        if (part := _truth(arg, sign)) is settles:
            return settles
        if part is None:
            result = None
    return result
