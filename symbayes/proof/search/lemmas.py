"""z3 knows nothing of the functions in a claim. These are the instances of laws that it is told."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, islice, product

from flint import arb

from symbayes.proof import kernel
from symbayes.proof.algebra import is_arithmetic
from symbayes.proof.balls import enclose
from symbayes.proof.kernel import Theorem
from symbayes.proof.laws import LAWS
from symbayes.proof.search.rules import relation_of, unconditional
from symbayes.proof.search.shapes import is_closed
from symbayes.proof.terms import FUNCTIONS, RELATIONS, NotProved, Term, at_most, both, equal, integer, number, parts

MAX_PAIRS = 40
MAX_BOUND_BITS = 4000

_INVERSES = {"log": "exp", "Phi_inv": "Phi", "gamma_P_inv": "gamma_P", "beta_I_inv": "beta_I"}


def lemmas_for(formulas: Sequence[Term]) -> list[Theorem]:
    """Facts about each atom, and about each pair of like atoms."""
    inside = parts(*formulas)
    atoms = [part for part in inside if part.op in FUNCTIONS and not is_arithmetic(part)]
    lemmas = [lemma for atom in atoms for lemma in _about(atom)]
    if any(part.op in ("integer", "floor") for part in inside):
        lemmas += _integers(inside)
    lemmas += islice(_comparisons(atoms), 3 * MAX_PAIRS)
    lemmas += islice(_congruences(inside), MAX_PAIRS)
    return list(dict.fromkeys(lemmas))


@lru_cache(maxsize=4096)
def _instance(name: str, *terms: Term) -> Theorem:
    return unconditional(kernel.law(name, *terms))


@lru_cache(maxsize=4096)
def _about(atom: Term) -> tuple[Theorem, ...]:
    lemmas = []
    if atom.op not in ("abs", "cos", "min", "max") and (relation := relation_of(atom)) is not None:
        lemmas.append(unconditional(relation))
    if is_closed(atom) and atom.op not in ("abs", "min", "max"):
        with suppress(NotProved, ArithmeticError):
            return (*lemmas, _bounds(atom))
    names = [name for name in (f"range of {atom.op}", f"sign of {atom.op}") if name in LAWS]
    lemmas += [_instance(name, *atom.args) for name in names]
    return tuple(lemmas)


def _bounds(atom: Term) -> Theorem:
    ball = enclose(atom, bits=80)
    middle, slack = _fraction(ball.mid()), _fraction(ball.rad())
    step = Fraction(2) ** (middle.numerator.bit_length() - middle.denominator.bit_length() - 60)
    low, high = (middle - slack) // step * step, -((-middle - slack) // step) * step
    return kernel.ball(both(at_most(number(low - step), atom), at_most(atom, number(high + step))))


def _fraction(point: arb) -> Fraction:
    mantissa, exponent = map(int, point.man_exp())
    if abs(exponent) > MAX_BOUND_BITS:
        raise NotProved("the number is too large or too small for z3")
    return Fraction(mantissa) * Fraction(2) ** exponent


def _comparisons(atoms: list[Term]) -> Iterator[Theorem]:
    # y = f(f⁻¹(y)) is one more value of f to compare with.
    present, values = {atom.op for atom in atoms}, list(atoms)
    for atom in atoms:
        if (outer := _INVERSES.get(atom.op)) in present:
            values.append(Term(outer, (*atom.args[:-1], atom)))
            yield _instance(f"{outer} of {atom.op}", *atom.args)
    for a, b in combinations(values, 2):
        if a.op != b.op or (is_closed(a) and is_closed(b) and a in atoms and b in atoms):
            continue
        if f"{a.op} increases" in LAWS and a.args[:-1] == b.args[:-1]:
            yield _instance(f"{a.op} increases", a.args[-1], b.args[-1], *a.args[:-1])
        if a.op == "Phi":
            yield _instance("reflect Phi", *b.args)
            yield _instance("Phi increases", a.args[0], -b.args[0])
        if a.op == "Phi_inv":
            yield _instance("reflect Phi_inv", *b.args)
            yield _instance("Phi_inv increases", a.args[0], number(1) - b.args[0])
        if a.op == "pow" and a.args[1] == b.args[1]:
            yield _instance("power increases", a.args[0], b.args[0], a.args[1])


def _congruences(inside: Sequence[Term]) -> Iterator[Theorem]:
    """A function has equal values at equal arguments."""
    applied = [part for part in inside if part.op in ("apply", "floor", "gamma", "binomial", "sin", "cos")]
    for a, b in combinations(applied, 2):
        if (a.op, a.value, len(a.args)) == (b.op, b.value, len(b.args)):
            pairs = list(zip(a.args, b.args, strict=True))
            if not any(x != y and x.op == y.op == "number" for x, y in pairs):
                yield unconditional(kernel.rewrite(a, *(kernel.assume(equal(x, y)) for x, y in pairs)))


def _integers(inside: Sequence[Term]) -> Iterator[Theorem]:
    claimed = [part.args[0] for part in inside if part.op == "integer"]
    whole = {part for part in inside if part.whole is not None or part.op == "floor"}
    whole |= {term for term in claimed if not is_arithmetic(term)}
    for part in inside:
        if part.op in ("add", "mul") and whole.issuperset(part.args):
            whole.add(part)
            yield _instance(f"integer {part.op}", *part.args)
        elif part.op == "pow" and part.args[0] in whole and (part.args[1].whole or 0) > 0:
            whole.add(part)
            yield _instance("integer power", *part.args)
        elif part.op in RELATIONS and len(part.args) == 2 and whole.issuperset(part.args):
            yield _instance("integers are apart", *part.args)
    for a, b in islice(product((term for term in claimed if term not in whole), claimed), MAX_PAIRS):
        yield unconditional(kernel.rewrite(integer(a), kernel.assume(equal(a, b))))
