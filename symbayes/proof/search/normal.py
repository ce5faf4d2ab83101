"""Normal forms: each atom is rewritten until it stays put, and the arithmetic around the atoms is multiplied out."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import Any

from flint import fmpq, fmpz

from symbayes.proof import kernel
from symbayes.proof.algebra import Field, Polynomial, atoms, remainder
from symbayes.proof.kernel import Theorem
from symbayes.proof.search.context import Context, joined, result
from symbayes.proof.terms import (
    BINDERS,
    CONNECTIVES,
    FORMULAS,
    ONE,
    RELATIONS,
    ZERO,
    NotProved,
    Term,
    add,
    equal,
    mul,
    number,
)

MAX_FACTORED_TERMS = 400
MAX_FACTORED_DEGREE = 40
MAX_ROOT = 64

Powers = list[tuple[Term, int]]


def simplified(context: Context, term: Term) -> Theorem | None:
    """term = the same with its atoms in normal form, or None if they are. A number must be defined."""
    if term.op in FORMULAS:
        found = [_normal(context, atom) for atom in atoms(*sides_in(term)) if context.holds(*atom.domain)]
    else:
        found = [_normal(context, atom) for atom in atoms(term)]
    equations = [each for each in found if each is not None]
    if len(equations) == 1 and equations[0].conclusion.args[0] == term:
        return equations[0]
    return kernel.rewrite(term, *equations) if equations else None


def relations_in(formula: Term) -> Iterator[Term]:
    if formula.op in RELATIONS:
        yield formula
    for part in formula.args if formula.op in CONNECTIVES else ():
        yield from relations_in(part)


def sides_in(formula: Term) -> list[Term]:
    return [side for relation in relations_in(formula) for side in relation.args]


def _normal(context: Context, atom: Term) -> Theorem | None:
    context.refresh()
    edition = context.edition
    if atom in context.normal:
        return context.normal[atom]
    context.seconds()
    if atom.op == "apply":
        context.consult(atom)
    if is_constant(atom) and context is not context.constants:
        return _normal(context.constants, atom)
    if context.outer and context.is_outside(atom) and context.outer.holds(*atom.domain):
        return _normal(context.outer, atom)
    context.normal[atom] = None  # so that a circle of definitions ends
    try:
        step = context.definitions.get(atom) or context.step(atom)
        equation = step and joined(atom, step, simplified(context, result(step)))
    except NotProved:
        equation = None
    except BaseException:
        context.normal.pop(atom, None)
        raise
    if context.shared.edition == edition:
        context.normal[atom] = equation
    return equation


@lru_cache(maxsize=1024)
def relation_of(atom: Term) -> Theorem | None:
    """The polynomial equation that an atom satisfies, as the square of a square root does."""
    match atom.op, atom.args:
        case "pow", (base, exponent) if (index := root_index(atom)) is not None:
            power = kernel.law("power of power", base, exponent, number(index))
            return joined(atom**index, power, kernel.algebra(result(power), base))
        case "abs", (inner,):
            return kernel.law("abs squared", inner)
        case "cos", (angle,):
            return kernel.law("range of cos", angle)
        case "exp", (inner,) if inner.op in ("W0", "W-1"):
            both = kernel.law(f"range of {inner.op}", *inner.args)
            return kernel.cut(kernel.assume(both.conclusion.args[0]), both)
    return None


def root_index(atom: Term) -> int | None:
    """q, if the atom is a q-th root."""
    if atom.op == "pow" and (power := atom.args[1]).op == "number" and power.value.numerator == 1:
        return int(power.value.denominator) if 1 < power.value.denominator <= MAX_ROOT else None
    return None


def relations_among(*terms: Term) -> list[Theorem]:
    found: dict[Term, Theorem] = {}
    waiting = atoms(*terms)
    while waiting:
        if (atom := waiting.pop()) not in found and (relation := relation_of(atom)) is not None:
            found[atom] = relation
            waiting += atoms(*relation.conclusion.args)
    return list(found.values())


def identity(left: Term, right: Term) -> Theorem:
    """left = right by algebra, with the relations of their atoms if need be."""
    try:
        return kernel.algebra(left, right)
    except NotProved:
        if not (relations := relations_among(left, right)):
            raise
    return kernel.algebra(left, right, *relations)


class Quotient:
    """A term whose atoms are normal, as a reduced quotient of polynomials in them."""

    def __init__(self, context: Context, term: Term) -> None:
        zeros = [a - b for a, b in (each.conclusion.args for each in relations_among(term))]
        ranks = context.shared.ranks
        found = atoms(term, *zeros)
        for atom in found:
            ranks.setdefault(atom, len(ranks))
        self.atoms = sorted(found, key=lambda atom: (-atom.size, ranks[atom]))
        self.field = Field(self.atoms)
        top, bottom = self.field.fraction(term)
        if zeros:
            top, bottom = self._reduced(top, bottom, [self.field.fraction(zero)[0] for zero in zeros])
        scale = bottom.leading_coefficient()
        self.top, self.bottom = top / scale, bottom / scale

    def _reduced(self, top: Polynomial, bottom: Polynomial, zeros: list[Polynomial]) -> tuple[Polynomial, Polynomial]:
        for index, atom in enumerate(self.atoms):
            if (root := root_index(atom)) and (power := int(bottom.term_content().degrees()[index]) % root):
                extra = self.field.ring.gen(index) ** (root - power)
                top, bottom = remainder(top * extra, zeros), remainder(bottom * extra, zeros)
        top, bottom = remainder(top, zeros), remainder(bottom, zeros)
        if bottom.is_zero():
            raise NotProved("a division by zero")
        common = top.gcd(bottom)
        return top / common, bottom / common

    def monomial(self, degrees: Any) -> Term:
        return product([(atom, int(degree)) for atom, degree in zip(self.atoms, degrees, strict=False)])

    def polynomial(self, polynomial: Polynomial) -> Term:
        return total([scaled(fraction(c), self.monomial(degrees)) for degrees, c in polynomial.terms()])

    def term(self) -> Term:
        top = self.polynomial(self.top)
        return top if self.bottom.is_one() else top / self.polynomial(self.bottom)

    def is_negative(self) -> bool:
        """True for just one of u and -u, whatever their values."""
        return bool(self.top.leading_coefficient() < 0)

    def summands(self) -> list[tuple[Fraction, Term]]:
        """The term as Σ c·m, with each m free of a numeric factor."""
        if len(self.bottom) == 1:
            below = self.bottom.monomial(0)
            powers = ((c, [a - b for a, b in zip(above, below, strict=True)]) for above, c in self.top.terms())
            return [(fraction(c), self.monomial(degrees)) for c, degrees in powers]
        whole, rest = divmod(self.top, self.bottom)
        bottom = self.polynomial(self.bottom)
        wholes = [(fraction(c), self.monomial(degrees)) for degrees, c in whole.terms()]
        return wholes + [(fraction(c), self.monomial(degrees) / bottom) for degrees, c in rest.terms()]

    def constant(self) -> Fraction:
        return sum((c for c, monomial in self.summands() if monomial == ONE), Fraction())

    def factors(self) -> tuple[Fraction, Powers]:
        """The term as c·Π f^k."""
        (above, tops), (below, bottoms) = _factored(self.top), _factored(self.bottom)
        powers = [(self.polynomial(f), way * int(k)) for way, found in ((1, tops), (-1, bottoms)) for f, k in found]
        return fraction(above / below), powers


def _factored(polynomial: Polynomial) -> tuple[fmpq, list[tuple[Polynomial, int]]]:
    if polynomial.is_zero():
        return fmpq(0), []
    content = polynomial.term_content()
    rest = polynomial / content
    if len(rest) > MAX_FACTORED_TERMS or rest.total_degree() > MAX_FACTORED_DEGREE:
        return fmpq(1), [*content.factor()[1], (rest, 1)]
    scale, found = rest.factor()
    return scale, content.factor()[1] + found


def canonical(context: Context, term: Term) -> Theorem | None:
    """term = its normal form, multiplied out, or None if it is that already."""
    first = simplified(context, term)
    plain = term if first is None else result(first)
    if atoms(plain) == [plain] or plain.op == "number":
        return first
    final = Quotient(context, plain).term()
    return first if final == plain else joined(term, first, identity(plain, final))


def value_of(term: Term, equation: Theorem | None) -> Term:
    return term if equation is None else result(equation)


def equated(context: Context, left: Term, right: Term) -> Theorem:
    """left = right, if their normal forms agree."""
    one, other = context.steadily(lambda: (simplified(context, left), simplified(context, right)))
    a, b = value_of(left, one), value_of(right, other)
    middle = None if a == b and (one or other) else identity(a, b)
    equation = joined(left, one, middle, other)
    if equation.conclusion != equal(left, right):
        raise NotProved("the chain doubled back")
    return equation


def fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def primes(value: Fraction) -> Powers:
    """The factors of a positive fraction, as far as they are quick to find."""
    found = []
    for whole, way in ((value.numerator, 1), (value.denominator, -1)):
        factors = fmpz(whole).factor() if whole < 2**64 else fmpz(whole).factor_smooth(bits=12, proved=0)
        found += [(number(int(prime)), way * int(power)) for prime, power in factors]
    return found


def product(powers: Powers) -> Term:
    factors = [base if power == 1 else base**power for base, power in powers if power]
    return factors[0] if len(factors) == 1 else mul(*factors) if factors else ONE


def total(terms: list[Term]) -> Term:
    return terms[0] if len(terms) == 1 else add(*terms) if terms else ZERO


def scaled(coefficient: Fraction, term: Term) -> Term:
    return term if coefficient == 1 else number(coefficient) if term == ONE else number(coefficient) * term


def flat(powers: Powers) -> list[Term]:
    """Bases and exponents in turn, as the laws take them."""
    return [each for base, power in powers for each in (base, number(power))]


@lru_cache(maxsize=4096)
def is_closed(term: Term) -> bool:
    """Whether it is a plain number or a claim about such."""
    return not term.names and term.op not in ("apply", "space", "forall") and all(map(is_closed, term.args))


@lru_cache(maxsize=4096)
def is_constant(term: Term) -> bool:
    """Whether it is closed, with no sum or integral whose value a fact or an antiderivative might give."""
    return not term.names and term.op != "apply" and term.op not in BINDERS and all(map(is_constant, term.args))
