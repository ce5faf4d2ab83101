"""A comparison is made simpler as it would be by hand: divide out what has a known sign, and take logarithms."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from symbayes.proof import kernel
from symbayes.proof.algebra import Polynomial, atoms
from symbayes.proof.kernel import Theorem
from symbayes.proof.search.context import Context, joined, result
from symbayes.proof.search.normal import Powers, Quotient, flat, identity, is_closed, product, simplified, value_of
from symbayes.proof.terms import ZERO, NotProved, Term, exp, iff, log, mul, number

MAX_LOGARITHMS = 3


def reduced(context: Context, relation: Term) -> Theorem | None:
    """relation ↔ the same comparison of 0 with something simpler."""
    if relation.op == "integer" or not context.holds(*(each for side in relation.args for each in side.domain)):
        return None
    (a, b), links = relation.args, []
    for _ in range(MAX_LOGARITHMS):
        rest, link = _without_positive_factors(context, a, b)
        links.append(link)
        if (sides := _exponential_sides(context, rest, closed_too=relation.op == "=")) is None:
            break
        links += [_compared(*sides, rest, [], None), kernel.law("log increases", *sides)]
        a, b = log(sides[0]), log(sides[1])
    else:
        return None
    goal = iff(relation, Term(relation.op, (ZERO, rest)))
    return kernel.arith(goal, *map(context.settle, links), seconds=context.seconds())


def _compared(a: Term, b: Term, rest: Term, positive: Powers, simpler: Theorem | None) -> Theorem:
    rule = kernel.law("positive factors", a, b, rest, *flat(positive))
    difference, factored = rule.hypotheses[0].args
    return kernel.cut(rule, joined(difference, simpler, identity(value_of(difference, simpler), factored)))


def _without_positive_factors(context: Context, a: Term, b: Term) -> tuple[Term, Theorem]:
    simpler = simplified(context, b - a)
    coefficient, factors = Quotient(context, value_of(b - a, simpler)).factors()
    if not coefficient:
        return ZERO, _compared(a, b, ZERO, [], simpler)
    positive, unknown, way = [(number(abs(coefficient)), 1)], [], 1 if coefficient > 0 else -1
    for factor, power in factors:
        if (sign := context.sign(factor)) is None:
            unknown.append((factor, power))
        else:
            positive.append((factor if sign > 0 else -factor, power))
            way *= sign ** abs(power)
    rest = product(unknown) if way > 0 else -product(unknown)
    return rest, _compared(a, b, rest, positive, simpler)


def _exponential_sides(context: Context, term: Term, closed_too: bool) -> tuple[Term, Term] | None:
    """Positive A and B with term = B - A, each a single product of exponentials and a coefficient."""
    growing = [atom for atom in atoms(term) if atom.op == "exp" and (closed_too or not is_closed(atom))]
    if not growing or not (quotient := Quotient(context, term)).bottom.is_one():
        return None
    groups: dict[tuple[int, ...], Polynomial] = defaultdict(int)
    for degrees, coefficient in quotient.top.terms():
        key = tuple(int(degree) for atom, degree in zip(quotient.atoms, degrees, strict=True) if atom in growing)
        groups[key] += quotient.field.ring.term(coefficient, degrees)
    if len(groups) != 2:
        return None
    one, other = groups.values()
    for larger, smaller in ((one, -other), (other, -one)):
        sides = _factored(context, quotient.polynomial(smaller)), _factored(context, quotient.polynomial(larger))
        if all(context.sign(side) == 1 for side in sides):
            return sides
    return None


def _factored(context: Context, term: Term) -> Term:
    coefficient, factors = Quotient(context, term).factors()
    return mul(number(coefficient), product(factors))


def exponentiated(context: Context, relation: Term) -> Iterator[Theorem]:
    """What a comparison of logarithms says of their arguments."""
    if len(relation.args) == 2 and any(atom.op == "log" and not is_closed(atom) for atom in atoms(*relation.args)):
        difference = relation.args[1] - relation.args[0]
        with suppress(NotProved):
            if (equation := simplified(context, exp(difference))) is not None and result(equation).size < 400:
                yield from [context.settle(equation), context.settle(kernel.law("range of exp", difference))]
