"""One step towards the normal form of each function.

Exponentials split over sums, and logarithms, roots and absolute values over irreducible factors. Of a tail and its
mirror image just one is kept.
"""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction
from math import lcm

from flint import fmpq

from symbayes.proof import kernel
from symbayes.proof.algebra import atoms
from symbayes.proof.balls import Formula
from symbayes.proof.kernel import Theorem
from symbayes.proof.search.context import Context, joined, result
from symbayes.proof.search.normal import (
    MAX_ROOT,
    Powers,
    Quotient,
    canonical,
    flat,
    fraction,
    identity,
    is_closed,
    primes,
    scaled,
    total,
)
from symbayes.proof.terms import (
    HALF,
    ONE,
    PI,
    ZERO,
    NotProved,
    Term,
    absolute,
    at_most,
    call,
    equal,
    exp,
    gamma,
    integer,
    less,
    negated,
    number,
)

MAX_UNIT = 40
MAX_MULTIPLE = 48
MAX_WRITTEN_SHAPE = 12
MAX_GAMMA_STEPS = 12

law = kernel.law


def function_step(context: Context, atom: Term) -> Theorem | None:
    if atom.op == "if":
        test = atom.args[0]
        if context.holds(test):
            return law("first piece", *atom.args)
        return law("second piece", *atom.args) if context.holds(negated(test)) else None
    if atom.op == "atan" and (angle := _angle_of_tangent(context, atom)) is not None:
        return angle
    equations = [canonical(context, arg) for arg in atom.args]
    if any(equations):
        return with_arguments(atom, *equations)
    if atom.op != "apply" and {arg.op for arg in atom.args} == {"number"} and (exact := _exact(atom)) is not None:
        return exact
    return _STEPS[atom.op](context, atom) if atom.op in _STEPS else None


def with_arguments(atom: Term, *equations: Theorem | None) -> Theorem:
    """atom = the same function of other arguments, given an equation for each one that changes."""
    return kernel.rewrite(atom, *(each or kernel.rewrite(arg) for arg, each in zip(atom.args, equations, strict=True)))


def _recast(atom: Term, *args: Term) -> Theorem:
    """atom = the same function of these arguments, which equal its own by algebra."""
    return with_arguments(atom, *(None if a == b else identity(a, b) for a, b in zip(atom.args, args, strict=True)))


def _by(atom: Term, rule: Theorem, *more: Theorem) -> Theorem:
    """Recast an atom to be the left side of a law, and apply that."""
    left = rule.conclusion.args[0]
    return joined(atom, None if left == atom else _recast(atom, *left.args), rule, *more)


def _exact(atom: Term) -> Theorem | None:
    try:
        value = Formula(atom).value()
    except ArithmeticError:
        return None
    return kernel.ball(equal(atom, number(fraction(value)))) if type(value) is fmpq else None


def _unit(context: Context, key: Term, wanted: Fraction, most: int) -> int | None:
    """The q for which the key's atom is a q-th part, made fine enough that `wanted` is a small multiple of 1/q."""
    before = context.shared.units.get(key)
    unit = lcm(before or 1, wanted.denominator)
    if unit > most or abs(wanted * unit) > max(MAX_MULTIPLE, most):
        return None
    context.shared.units[key] = unit
    context.shared.edition += before not in (None, unit)
    return unit


def _exp(context: Context, atom: Term) -> Theorem | None:
    (power,) = atom.args
    if power.op == "log":
        return law("exp of log", *power.args)
    if power.op == "gamma_P_inv" and 0 < (power.args[0].whole or 0) <= MAX_WRITTEN_SHAPE:
        return _exp_of_quantile(context, atom)
    summands = Quotient(context, power).summands()
    if len(summands) == 1 and summands[0][1].op == "log":
        coefficient, logarithm = summands[0]
        return _by(
            atom,
            joined(exp(number(coefficient) * logarithm), law("power by exp", *logarithm.args, number(coefficient))),
        )
    pieces: Powers = []
    for coefficient, monomial in summands:
        unit = None if monomial.op == "log" else _unit(context, exp(monomial), coefficient, MAX_UNIT)
        size = Fraction(1, unit) if unit else abs(coefficient)
        pieces.append((scaled(size, monomial), int(coefficient / size)))
    if len(pieces) == 1 and pieces[0][1] == 1:
        return None
    return _by(atom, law("exp of sum", *flat(pieces)))


def _exp_of_quantile(context: Context, atom: Term) -> Theorem:
    """For a whole shape n, gamma_P(n, x) is 1 - exp(-x)·Σ xᵏ/k!, so at a quantile exp(x) is a polynomial in x."""
    (x,) = atom.args
    shape, p = x.args
    tail = law("gamma_P of gamma_P_inv", shape, p)
    facts, terms = [tail, law("gamma_P of one", x), law("exp of sum", x, -ONE)], [ONE]
    facts.append(_recast(exp(-x), facts[-1].conclusion.args[0].args[0]))
    for n in map(number, range(1, int(shape.value))):
        step = law("gamma_P steps", n, x)
        factorial = kernel.ball(equal(gamma(n + 1), math.factorial(int(n.value))))
        facts += [step, factorial, _recast(step.conclusion.args[0], number(n.value + 1), x)]
        terms.append(x**n / result(factorial))
    return kernel.arith(equal(atom, total(terms) / (ONE - p)), *facts, seconds=context.seconds() / 4)


def _unsigned(context: Context, atom: Term) -> tuple[Powers, Theorem | None] | None:
    """The factors of |u|, each with no sign left, for an atom f(u) with u ≥ 0. None if u is such a factor itself.

    Where some sign is unknown, also the equation from u to their product.
    """
    inner = atom.args[0]
    coefficient, factors = Quotient(context, inner).factors()
    if not coefficient:
        return None
    constants = primes(abs(coefficient))
    if len(constants + factors) == 1 and (constants + factors)[0][1] == 1:
        return None
    signs = [context.sign(factor) or context.sign(factor, strict=False) for factor, _ in factors]
    if None not in signs:
        return constants + [(f if sign == 1 else -f, k) for (f, k), sign in zip(factors, signs, strict=True)], None
    signed = [(number(coefficient), 1), *factors]
    unsigned = [(absolute(factor), power) for factor, power in signed]
    size = joined(inner, law("abs of positive", inner))
    return unsigned, joined(inner, size, _by(absolute(inner), law("abs of product", *flat(signed))))


def _log(context: Context, atom: Term) -> Theorem | None:
    (inner,) = atom.args
    if inner.op == "exp":
        return law("log of exp", *inner.args)
    if inner.op == "pow" and inner.args[1].whole is None and context.holds(less(0, inner.args[0])):
        return _by(atom, law("log of product", *inner.args))
    if (logarithm := _log_of_lambert(atom)) is not None:
        return logarithm
    if (found := _unsigned(context, atom)) is None:
        return None
    rule = law("log of product", *flat(found[0]))
    return _by(atom, rule) if found[1] is None else joined(atom, with_arguments(atom, found[1]), rule)


def _log_of_lambert(atom: Term) -> Theorem | None:
    """log |W(x)| = log |x| - W(x)"""
    inner = atom.args[0]
    sign, w = (-ONE, inner.args[1]) if inner.op == "mul" and inner.args[:-1] == (-ONE,) else (ONE, inner)
    return _by(atom, law(f"log of {w.op}", sign, *w.args)) if w.op in ("W0", "W-1") else None


def _power(context: Context, atom: Term) -> Theorem | None:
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
    if (found := _unsigned(context, atom)) is not None:
        rule = law("power of product", exponent, *flat(found[0]))
        return _by(atom, rule) if found[1] is None else joined(atom, with_arguments(atom, found[1], None), rule)
    unit = _unit(context, base**HALF, exponent.value, MAX_ROOT)
    if unit is None or exponent.value * unit == 1:
        return None
    rule = law("power of power", base, number(Fraction(1, unit)), number(exponent.value * unit))
    return _by(atom, joined(result(rule), rule))


def _whole_part(context: Context, atom: Term) -> Theorem | None:
    """b^(n + 2) = b^n·b², for a base that may not be positive."""
    base, exponent = atom.args
    summands = Quotient(context, exponent).summands()
    constant = number(sum((c for c, monomial in summands if monomial == ONE), Fraction()))
    rest = total([scaled(c, monomial) for c, monomial in summands if monomial != ONE])
    if constant.whole and context.holds(*(base**rest).domain, *(base**constant).domain):
        return _by(atom, law("power of sum", base, rest, constant))
    return None


def _absolute(context: Context, atom: Term) -> Theorem | None:
    (inner,) = atom.args
    if (sign := context.sign(inner, strict=False)) is not None:
        return law("abs of positive" if sign > 0 else "abs of negative", inner)
    coefficient, factors = Quotient(context, inner).factors()
    if coefficient == 1 and [power for _, power in factors] == [1]:
        return None
    return _by(atom, law("abs of product", number(coefficient), ONE, *flat(factors)))


def _tail(context: Context, atom: Term) -> Theorem | None:
    """For a function with an inverse, a mirror image, or both."""
    *shapes, inner = atom.args
    if inner.op == _INVERSES.get(atom.op) and list(inner.args[:-1]) == shapes:
        return law(f"{atom.op} of {inner.op}", *inner.args)
    if atom.op in _CENTRES and Quotient(context, inner - _CENTRES[atom.op]).is_negative():
        return law(f"reflect {atom.op}", *atom.args)
    return None


def _gamma_tail(context: Context, atom: Term) -> Theorem | None:
    shape, x = atom.args
    if shape.whole is None or shape.whole > MAX_WRITTEN_SHAPE or x.op == "gamma_P_inv":
        return _tail(context, atom)
    return law("gamma_P of one", x) if shape == ONE else _by(atom, law("gamma_P steps", number(shape.whole - 1), x))


def _angle_of_tangent(context: Context, atom: Term) -> Theorem | None:
    for sine in (part for part in atoms(*atom.args) if part.op == "sin"):
        with suppress(NotProved):
            return context.settle(_by(atom, law("atan of tan", *sine.args)))
    return None


def _arctangent(context: Context, atom: Term) -> Theorem | None:
    """Of x, -x and 1/x just one is kept."""
    (x,) = atom.args
    if x == ONE:
        return law("atan of one")
    quotient = Quotient(context, x)
    top, bottom = quotient.top, quotient.bottom
    if not quotient.is_negative() and (top.monomial(0), top.leading_coefficient()) < (bottom.monomial(0), 1):
        return law("atan of inverse", x) if context.holds(less(0, x)) else None
    return _tail(context, atom)


def _angle(context: Context, atom: Term) -> Theorem | None:
    """Sines and cosines of sums and multiples are written out."""
    summands = Quotient(context, atom.args[0]).summands()
    coefficient, monomial = summands[0]
    if coefficient < 0 or atom.args[0].op == "asin":
        return _tail(context, atom)
    first = scaled(coefficient, monomial)
    if len(summands) == 1:
        if monomial == PI and coefficient == HALF.value:
            turn = law("quarter turn")
            return _by(atom, kernel.cut(kernel.assume(turn.conclusion.args[atom.op == "cos"]), turn))
        unit = 2 if monomial == PI else _unit(context, call("sin", monomial), coefficient, 4)
        if unit is None or not 1 < coefficient * unit <= 12:
            return None
        first = scaled(Fraction(1, unit), monomial)
    return _by(atom, law(f"{atom.op} of sum", first, atom.args[0] - first))


def _gamma(context: Context, atom: Term) -> Theorem | None:
    """Whole steps bring the argument's constant term into (0, 1]."""
    (x,) = atom.args
    if x == HALF:
        return law("gamma of half")
    constant = sum((c for c, monomial in Quotient(context, x).summands() if monomial == ONE), Fraction())
    if 1 < constant <= MAX_GAMMA_STEPS and context.holds(*gamma(x - 1).domain):
        return _by(atom, law("gamma steps", x - 1))
    if -MAX_GAMMA_STEPS <= constant <= 0:
        return kernel.algebra(atom, gamma(x + 1) / x, law("gamma steps", x))
    return None


def _binomial(context: Context, atom: Term) -> Theorem | None:
    rule = law("define binomial", *atom.args)
    return rule if context.holds(*rule.hypotheses) else None


def _floor(context: Context, atom: Term) -> Theorem | None:
    (x,) = atom.args
    if is_closed(atom):
        return _exact(atom)
    if not context.holds(integer(x)):
        return None
    facts = law("range of floor", x), kernel.assume(integer(x))
    return kernel.arith(equal(atom, x), *facts, kernel.cut(law("integers are apart", atom, x), *facts))


def _defined_by_law(_: Context, atom: Term) -> Theorem:
    return law(f"define {atom.op}", *atom.args)


_CENTRES = {
    **dict.fromkeys(("Phi", "atan", "asin", "sin", "cos"), ZERO),
    **dict.fromkeys(("Phi_inv", "beta_I", "beta_I_inv"), HALF),
}
_INVERSES = {
    **{name: f"{name}_inv" for name in ("Phi", "gamma_P", "beta_I")},
    **{f"{name}_inv": name for name in ("Phi", "gamma_P", "beta_I")},
    "sin": "asin",
}
_STEPS: Mapping[str, Callable[[Context, Term], Theorem | None]] = {
    **dict.fromkeys((*_CENTRES, *_INVERSES), _tail),
    **dict.fromkeys(("min", "max", "gamma_Q", "gamma_Q_inv"), _defined_by_law),
    "exp": _exp,
    "log": _log,
    "pow": _power,
    "abs": _absolute,
    "sin": _angle,
    "cos": _angle,
    "atan": _arctangent,
    "gamma_P": _gamma_tail,
    "gamma": _gamma,
    "binomial": _binomial,
    "floor": _floor,
}
