"""Normal forms: exponentials split over sums, and logarithms, roots and absolute values over irreducible factors."""

import math
from fractions import Fraction

from symbayes.proof import kernel
from symbayes.proof.kernel import Theorem
from symbayes.proof.search.context import Context
from symbayes.proof.search.quotient import Powers, flat, primes, scaled, total
from symbayes.proof.search.rules import applied, flipped, joined, recast, result, with_arguments
from symbayes.proof.search.shapes import MAX_ROOT
from symbayes.proof.terms import HALF, ONE, Term, absolute, at_most, equal, exp, gamma, less, number

MAX_UNIT = 40  # exp(u/q) for a larger q is an atom of its own
MAX_MULTIPLE = 48  # and so is a higher power of one
MAX_WRITTEN_SHAPE = 12  # of a gamma tail that is written out

law = kernel.law


def unit_for(context: Context, key: Term, wanted: Fraction, most: int) -> int | None:
    """The q for which the key's atom is a q-th part, made fine enough that `wanted` is a small multiple of 1/q."""
    before = context.shared.units.get(key)
    unit = math.lcm(before or 1, wanted.denominator)
    if unit > most or abs(wanted * unit) > max(MAX_MULTIPLE, most):
        return None
    context.shared.units[key] = unit
    context.shared.edition += before not in (None, unit)
    return unit


def exp_step(context: Context, atom: Term) -> Theorem | None:
    (power,) = atom.args
    if power.op == "log":
        return law("exp of log", *power.args)
    if power.op == "gamma_P_inv" and 0 < (power.args[0].whole or 0) <= MAX_WRITTEN_SHAPE:
        return _exp_of_quantile(context, atom)
    if not context.splits_exponentials:
        return None
    summands = context.quotient(power).summands
    if len(summands) == 1 and summands[0][1].op == "log":
        coefficient, logarithm = summands[0]
        return applied(atom, flipped(law("power by exp", *logarithm.args, number(coefficient))))
    pieces: Powers = []
    for coefficient, monomial in summands:
        unit = None if monomial.op == "log" else unit_for(context, exp(monomial), coefficient, MAX_UNIT)
        size = Fraction(1, unit) if unit else abs(coefficient)
        pieces.append((scaled(size, monomial), int(coefficient / size)))
    if len(pieces) == 1 and pieces[0][1] == 1:
        return None
    return applied(atom, law("exp of sum", *flat(pieces)))


def _exp_of_quantile(context: Context, atom: Term) -> Theorem:
    """For a whole shape n, gamma_P(n, x) is 1 - exp(-x)·Σ xᵏ/k!, so at a quantile exp(x) is a polynomial in x."""
    (x,) = atom.args
    shape, p = x.args
    tail = law("gamma_P of gamma_P_inv", shape, p)
    facts, terms = [tail, law("gamma_P of one", x), law("exp of sum", x, -ONE)], [ONE]
    facts.append(recast(exp(-x), facts[-1].conclusion.args[0].args[0]))
    for n in map(number, range(1, int(shape.value))):
        step = law("gamma_P steps", n, x)
        factorial = kernel.ball(equal(gamma(n + 1), math.factorial(int(n.value))))
        facts += [step, factorial, recast(step.conclusion.args[0], number(n.value + 1), x)]
        terms.append(x**n / result(factorial))
    return kernel.arith(equal(atom, total(terms) / (ONE - p)), *facts, seconds=context.seconds() / 4)


def _over_factors(context: Context, atom: Term, name: str, *first: Term) -> Theorem | None:
    """For f(u) with u ≥ 0, the named law applied to the factors of u. None if u is a single factor already.

    The laws want factors that are not negative, so if the sign of one is unknown they are given those of |u|.
    """
    inner = atom.args[0]
    coefficient, factors = context.quotient(inner).factors
    constants = primes(abs(coefficient)) if coefficient else []
    if not coefficient or [power for _, power in constants + factors] == [1]:
        return None
    signs = [context.sign(factor) or context.sign(factor, strict=False) for factor, _ in factors]
    if None not in signs:
        positive = [(f if sign == 1 else -f, power) for (f, power), sign in zip(factors, signs, strict=True)]
        return applied(atom, law(name, *first, *flat(constants + positive)))
    signed = [(number(coefficient), 1), *factors]
    split = applied(absolute(inner), law("abs of product", *flat(signed)))
    unsigned = joined(inner, flipped(law("abs of positive", inner)), split)
    rule = law(name, *first, *flat([(absolute(factor), power) for factor, power in signed]))
    return joined(atom, with_arguments(atom, unsigned, *(None for _ in first)), rule)


def log_step(context: Context, atom: Term) -> Theorem | None:
    (inner,) = atom.args
    if inner.op == "exp":
        return law("log of exp", *inner.args)
    if inner.op == "pow" and inner.args[1].whole is None and context.holds(less(0, inner.args[0])):
        return applied(atom, law("log of product", *inner.args))
    return _log_of_lambert(atom) or _over_factors(context, atom, "log of product")


def _log_of_lambert(atom: Term) -> Theorem | None:
    """log |W(x)| = log |x| - W(x)"""
    inner = atom.args[0]
    sign, w = (-ONE, inner.args[1]) if inner.op == "mul" and inner.args[:-1] == (-ONE,) else (ONE, inner)
    return applied(atom, law(f"log of {w.op}", sign, *w.args)) if w.op in ("W0", "W-1") else None


def power_step(context: Context, atom: Term) -> Theorem | None:
    base, exponent = atom.args
    if base == ONE:
        return law("power by exp", base, exponent)
    if exponent.op != "number":
        return law("power by exp", base, exponent) if context.holds(less(0, base)) else _whole_part(context, atom)
    if exponent.whole is not None:
        return None
    if base.op == "exp":
        return law("power by exp", base, exponent)
    if base.op == "pow" and base.args[1].whole is None and context.holds(at_most(0, base.args[0])):
        return law("power of power", *base.args, exponent)
    if (factored := _over_factors(context, atom, "power of product", exponent)) is not None:
        return factored
    unit = unit_for(context, base**HALF, exponent.value, MAX_ROOT)
    if unit is None or exponent.value * unit == 1:
        return None
    rule = law("power of power", base, number(Fraction(1, unit)), number(exponent.value * unit))
    return applied(atom, flipped(rule))


def _whole_part(context: Context, atom: Term) -> Theorem | None:
    """b^(n + 2) = b^n·b², for a base that may not be positive."""
    base, exponent = atom.args
    constant = number(context.quotient(exponent).constant)
    rest = context.multiplied_out(exponent - constant)
    if constant.whole and context.holds(*(base**rest).domain, *(base**constant).domain):
        return applied(atom, law("power of sum", base, rest, constant))
    return None


def abs_step(context: Context, atom: Term) -> Theorem | None:
    (inner,) = atom.args
    if (sign := context.sign(inner, strict=False)) is not None:
        return law("abs of positive" if sign > 0 else "abs of negative", inner)
    coefficient, factors = context.quotient(inner).factors
    if coefficient == 1 and [power for _, power in factors] == [1]:
        return None
    return applied(atom, law("abs of product", number(coefficient), ONE, *flat(factors)))
