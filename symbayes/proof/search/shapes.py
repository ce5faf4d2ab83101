"""What can be told from a term's shape alone."""

from collections.abc import Iterator
from functools import lru_cache

from symbayes.proof.terms import BINDERS, CONNECTIVES, RELATIONS, Term

MAX_ROOT = 64  # a higher root is an atom with no known relation
INEQUALITIES = ("<", "<=", "!=")


def relations_in(formula: Term) -> Iterator[Term]:
    if formula.op in RELATIONS:
        yield formula
    for part in formula.args if formula.op in CONNECTIVES else ():
        yield from relations_in(part)


def sides_in(formula: Term) -> list[Term]:
    return [side for relation in relations_in(formula) for side in relation.args]


def domain_of(formula: Term) -> list[Term]:
    """The conditions under which every side of the formula's relations is defined."""
    return [condition for side in sides_in(formula) for condition in side.domain]


@lru_cache(maxsize=4096)
def is_closed(term: Term) -> bool:
    """Whether it is a plain number or a claim about such."""
    return not term.names and term.op not in ("apply", "space", "forall") and all(map(is_closed, term.args))


@lru_cache(maxsize=4096)
def is_constant(term: Term) -> bool:
    """Whether it is closed, with no sum or integral whose value a fact or an antiderivative might give."""
    return not term.names and term.op != "apply" and term.op not in BINDERS and all(map(is_constant, term.args))


def root_index(atom: Term) -> int | None:
    """q, if the atom is a q-th root."""
    if atom.op == "pow" and (power := atom.args[1]).op == "number" and power.value.numerator == 1:
        return int(power.value.denominator) if 1 < power.value.denominator <= MAX_ROOT else None
    return None
