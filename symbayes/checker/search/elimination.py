"""Linear equalities among the assumptions, such as P₁ + P₂ = 1, each used up by solving it for one variable."""

from collections.abc import Set
from fractions import Fraction
from math import prod

from symbayes.checker.search.logic import excess
from symbayes.checker.search.subterms import variables
from symbayes.proof.terms import ZERO, Term, number, replace


def eliminate(claims: list[Term], whole: Set[Term]) -> tuple[dict[Term, Term], list[Term]]:
    """Each solved variable in terms of the others, and the claims that are left, with those put in."""
    solved: dict[Term, Term] = {}
    while step := next(((claim, table) for claim in claims if (table := _solution(claim, whole))), None):
        equality, table = step
        claims = [replace(claim, table) for claim in claims if claim is not equality]
        solved = {name: replace(term, table) for name, term in solved.items()} | table
    return solved, claims


def _solution(claim: Term, whole: Set[Term]) -> dict[Term, Term]:
    """A whole variable is never solved for in terms of a continuous one, which would hardly ever leave it whole."""
    names = variables(claim) if claim.op == "=" else []
    for name in reversed([name for name in names if name not in whole] or names):
        if slope := _slope(excess(claim), name):
            return {name: replace(excess(claim), {name: ZERO}) * number(-1 / slope)}
    return {}


def _slope(term: Term, name: Term) -> Fraction | None:
    """The term's coefficient of the name, if it is linear in it with a written-out coefficient."""
    if name not in term.names or term == name:
        return Fraction(term == name)
    if term.op == "add":
        slopes = [_slope(arg, name) for arg in term.args]
        return None if None in slopes else sum(filter(None, slopes), Fraction(0))
    varying = [arg for arg in term.args if arg.op != "number"]
    if term.op != "mul" or len(varying) != 1 or (slope := _slope(varying[0], name)) is None:
        return None
    return slope * prod((arg.value for arg in term.args if arg.op == "number"), start=Fraction(1))
