"""Where a polynomial inequality holds. The roots are never solved for: the claim itself shows them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations

from symbayes.proof import kernel
from symbayes.proof.algebra import atoms
from symbayes.proof.kernel import Theorem
from symbayes.proof.search.context import Context
from symbayes.proof.search.normal import equated, simplified
from symbayes.proof.search.rules import consequence, joined, value_of
from symbayes.proof.search.shapes import domain_of, relations_in
from symbayes.proof.search.signs import same_order
from symbayes.proof.terms import ONE, ZERO, NotProved, Term, less, mul, replace


def by_stated_roots(context: Context, goal: Term) -> Theorem:
    """a < b ↔ r < x < s, or a < b ↔ x < r or s < x, if b - a is a multiple of (x - r)(x - s)."""
    if goal.op != "iff" or goal.args[0].op != "<" or not context.holds(*domain_of(goal)):
        raise NotProved("not a solved inequality")
    (a, b), (x, solved) = goal.args[0].args, _solution_law(goal.args[1])
    quadratic = _coefficients(context, value_of(b - a, context.steadily(lambda: simplified(context, b - a))), x)
    if len(quadratic) != 3:
        raise NotProved("not a quadratic")
    signed = solved.conclusion.args[0].args[1]
    size = quadratic[-1] if goal.args[1].op == "or" else -quadratic[-1]
    ordered = kernel.law("positive factors", a, b, signed, size, ONE)
    ordered = kernel.cut(ordered, equated(context, *ordered.hypotheses[0].args))
    return context.settle(joined(goal.args[0], consequence(ordered.conclusion.args[0], ordered), solved))


def _solution_law(solution: Term) -> tuple[Term, Theorem]:
    """x, and the law 0 < ±(x - r)(x - s) ↔ solution."""
    if solution.op in ("and", "or") and [part.op for part in solution.args] == ["<", "<"]:
        (first, second), (third, fourth) = (part.args for part in solution.args)
        if solution.op == "and" and second == third:
            return second, kernel.law("between the roots", second, first, fourth)
        if solution.op == "or" and first == fourth:
            return first, kernel.law("outside the roots", first, second, third)
    raise NotProved("not a range between or outside two roots")


def by_shown_roots(context: Context, goal: Term) -> Theorem:
    """A reduced claim about where x lies, if its linear comparisons show a root of each of its quadratic ones."""
    sides = _sides(goal)
    for x in (atom for atom in atoms(*sides) if atom.op in ("name", "log") and atom.names):
        polynomials = {side: terms for side in sides if (terms := _coefficients(context, side, x))}
        if {len(terms) for terms in polynomials.values()} != {2, 3}:
            continue
        with suppress(NotProved):
            zeros = _zeros(context, polynomials)
            links = [_as_product(context, side, terms[-1], x, zeros[side]) for side, terms in polynomials.items()]
            roots = list(dict.fromkeys(root for own in zeros.values() for root in own))
            facts = [*links, *_in_order(context, roots)]
            return kernel.arith(goal, *facts, *polynomials, *roots, seconds=context.seconds() / 4)
    raise NotProved("no roots are shown")


def _sides(reduced: Term) -> list[Term]:
    """What a reduced claim compares with 0."""
    return list(dict.fromkeys(relation.args[-1] for relation in relations_in(reduced)))


def _zeros(context: Context, polynomials: dict[Term, list[Term]]) -> dict[Term, list[Term]]:
    """The root of each line. A quadratic is guessed to share the first line's, and its other one is by Vieta."""
    zeros = {side: [context.multiplied_out(-c[0] / c[1])] for side, c in polynomials.items() if len(c) == 2}
    (shared,) = next(iter(zeros.values()))
    quadratics = {side: c for side, c in polynomials.items() if len(c) == 3}
    return zeros | {side: [shared, context.multiplied_out(-c[1] / c[2] - shared)] for side, c in quadratics.items()}


def _as_product(context: Context, polynomial: Term, lead: Term, x: Term, roots: Sequence[Term]) -> Theorem:
    """That a polynomial has the sign of ±Π(x - r) over its roots."""
    if (sign := context.sign(lead)) is None:
        raise NotProved("the leading coefficient has no known sign")
    signed = mul(sign, *(x - root for root in roots))
    return context.settle(same_order(ZERO, polynomial, signed, [(lead if sign > 0 else -lead, 1)]))


def _in_order(context: Context, roots: Sequence[Term]) -> list[Theorem]:
    orders = (less(a, b) if context.holds(less(a, b)) else less(b, a) for a, b in combinations(roots, 2))
    return [context.prove(order, hard=False) for order in orders]


def values_at_roots(context: Context, goal: Term) -> Iterator[Theorem]:
    """Each function of x, at each point that a linear comparison names. A monotone one can then be compared with it."""
    sides = _sides(goal)
    for x in (atom for atom in atoms(*sides) if atom.op == "name"):
        curved = [atom for atom in atoms(*sides) if x in atom.names and atom.op in ("exp", "log", "Phi", "pow")]
        for line in (_coefficients(context, side, x) for side in sides if curved):
            for atom in curved if len(line) == 2 else ():
                with suppress(NotProved):
                    value = replace(atom, {x: context.multiplied_out(-line[0] / line[1])})
                    yield context.settle(simplified(context, value) or kernel.rewrite(value))


def _coefficients(context: Context, term: Term, x: Term) -> list[Term]:
    """Those of 1, x, x² and so on, or none if the term is not a polynomial in x."""
    quotient = context.quotient(term)
    if x not in quotient.atoms or any(x.names & atom.names for atom in quotient.atoms if atom != x):
        return []
    index = quotient.atoms.index(x)
    if quotient.bottom.degrees()[index]:
        return []
    rest, terms = quotient.top, []
    while not rest.is_zero():
        rest, constant = divmod(rest, quotient.field.ring.gen(index))
        terms.append(quotient.polynomial(constant))
    return terms if quotient.bottom.is_one() else [each / quotient.polynomial(quotient.bottom) for each in terms]
