"""Terms as rational functions of whatever in them is not arithmetic, with FLINT's exact polynomials. Trusted."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from math import comb
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from symbayes.proof.terms import NotProved, Term

MAX_POWER = 1000  # the degree of a polynomial; a higher power is an atom
MAX_MONOMIALS = 200_000
MAX_COEFFICIENT_BITS = 200_000

Polynomial = Any
Ratio = tuple[Polynomial, Polynomial]


def is_arithmetic(term: Term) -> bool:
    if term.op == "pow":
        return (n := term.args[1].whole) is not None and abs(n) <= MAX_POWER
    return term.op in ("number", "add", "mul")


def atoms(*terms: Term) -> list[Term]:
    """The largest parts that are not arithmetic, in order of appearance."""
    return list(dict.fromkeys(atom for term in terms for atom in _atoms(term)))


@lru_cache(maxsize=8192)
def _atoms(term: Term) -> tuple[Term, ...]:
    return tuple(atoms(*term.args)) if is_arithmetic(term) else (term,)


class Field:
    """The rational functions of some atoms. The earlier an atom, the higher it ranks in a leading term."""

    def __init__(self, generators: Sequence[Term]) -> None:
        self.generators = generators
        self.ring = fmpq_mpoly_ctx.get(("x", max(1, len(generators))), "lex")
        self.one = self.ring.constant(1)
        self.known = {atom: (self.ring.gen(index), self.one) for index, atom in enumerate(generators)}

    def fraction(self, term: Term) -> Ratio:
        """A numerator and denominator. Wherever the term is defined, the denominator is not 0."""
        if (found := self.known.get(term)) is None:
            found = self.known[term] = self._fraction(term)
        return found

    def _fraction(self, term: Term) -> Ratio:
        if term.op == "number":
            return self.ring.constant(fmpq(term.value.numerator, term.value.denominator)), self.one
        if term.op == "pow":
            n = int(term.args[1].value)
            top, bottom = self.fraction(term.args[0])[:: 1 if n >= 0 else -1]
            if bottom.is_zero():
                raise NotProved("a division by zero")
            return _power(top, abs(n)), _power(bottom, abs(n))
        fractions = [self.fraction(arg) for arg in term.args] or [(self.ring.constant(int(term.op == "mul")), self.one)]
        top, bottom = reduce(_product if term.op == "mul" else _sum, fractions)
        if bottom.is_constant():
            return top, bottom
        common = top.gcd(bottom)
        return top / common, bottom / common


def _product(a: Ratio, b: Ratio) -> Ratio:
    return _times(a[0], b[0]), a[1] if b[1].is_one() else _times(a[1], b[1])


def _sum(a: Ratio, b: Ratio) -> Ratio:
    if a[1] == b[1]:
        return a[0] + b[0], a[1]
    common = a[1].gcd(b[1])
    return _times(a[0], b[1] / common) + _times(b[0], a[1] / common), _times(a[1], b[1] / common)


def _times(a: Polynomial, b: Polynomial) -> Polynomial:
    if len(a) * len(b) > MAX_MONOMIALS or a.total_degree() + b.total_degree() > MAX_POWER:
        raise NotProved("the polynomials are too large")
    return a * b


def _power(base: Polynomial, n: int) -> Polynomial:
    if n > 1 and (
        comb(len(base) + n - 1, n) > MAX_MONOMIALS
        or n * base.total_degree() > MAX_POWER
        or n * max((c.height_bits() for c in base.coeffs()), default=0) > MAX_COEFFICIENT_BITS
    ):
        raise NotProved("the polynomials are too large")
    return base**n


def remainder(polynomial: Polynomial, zeros: Iterable[Polynomial]) -> Polynomial:
    """The polynomial less some multiples of those given."""
    for zero in sorted((each for each in zeros if not each.is_zero()), key=lambda each: each.monomial(0), reverse=True):
        degrees = zip(polynomial.degrees(), zero.monomial(0), strict=True)
        rounds = max(0, int(min((have // need for have, need in degrees if need), default=0)))
        if comb(len(zero) + rounds - 1, rounds) * len(polynomial) > MAX_MONOMIALS:
            raise NotProved("the polynomials are too large")
        polynomial %= zero
    return polynomial


def vanishes(term: Term, zeros: Sequence[Term]) -> bool:
    """Whether the term is 0 wherever it is defined and the others are 0. False means only that this was not shown."""
    field = Field(sorted(atoms(term, *zeros), key=lambda atom: -atom.size))
    return bool(remainder(field.fraction(term)[0], (field.fraction(zero)[0] for zero in zeros)).is_zero())
