"""Normal tails as forms: Q(z) = erfcx(z/√2)/2 · exp(−z²/2) holds every digit, however far out z is."""

import math
from collections.abc import Sequence

from sympy import Expr, S

from symbayes.numeric.forms import Form, Term, sum_of
from symbayes.numeric.operations import Value, horner, total
from symbayes.numeric.scaling import Scaling
from symbayes.numeric.vocabulary import ROOT_TWO

CENTRE = 0.5  # within this, in units of √2, a tail is best known by its distance from 1/2
NARROW = 0.02  # an interval this short for its place needs three terms of a series


def tail(scaling: Scaling, z: Expr) -> Form:
    """Q(z)."""
    lowering = scaling.lowering
    x = lowering.value(z / ROOT_TWO)
    scaled, other_side = abs(x).apply("erfcx") * 0.5, abs(x).apply("erfc") * 0.5
    mantissa = lowering.named((x > 0.0).where(scaled, 1.0 - other_side))
    scaling.logarithms[mantissa] = (x > 0.0).where(scaled.apply("log"), (-other_side).apply("log1p"))
    return Form(mantissa, -scaling.exponents.switch(x > 0.0) * z**2 / 2)


def sum_of_tails(scaling: Scaling, number: Expr, tails: Sequence[tuple[Expr, Expr]]) -> Form:
    """number + Σ c·Q(z). Each Q is 0, 1/2 or 1 plus a small part, and the large parts are added first."""
    lowering = scaling.lowering
    narrow, series = lowering.builder.truth(False), []
    if lowering.careful and len(tails) == 2 and tails[0][0] + tails[1][0] == 0:
        narrow, series = _short_interval(scaling, tails[0][0], tails[0][1], tails[1][1])
    large, small = [], []
    for c, z in tails:
        x, weight = lowering.value(z / ROOT_TWO), lowering.value(c)
        side = (x < 0.0).where(-0.5, 0.5)
        if lowering.careful:
            central = abs(x) < CENTRE
            large.append(weight * central.where(0.5, (x < 0.0).where(1.0, 0.0)))
            part = central.where(x.apply("erf") * -0.5, side * abs(x).apply("erfcx"))
            exponent = -scaling.exponents.switch(~central) * z**2 / 2
            small.append(Term(lowering.named(narrow.where(0.0, weight * part)), exponent))
        else:
            large.append(weight * (x < 0.0).where(1.0, 0.0))
            small.append(Term(lowering.named(weight * side * abs(x).apply("erfc")), S.Zero))
    whole = narrow.where(0.0, total(large)) + lowering.value(number)
    if lowering.careful:
        return sum_of([Term(lowering.named(whole), S.Zero), *small, *series])
    return Form(lowering.named(whole + total(lowering.value(term.mantissa) for term in small)))


def _short_interval(scaling: Scaling, c: Expr, a: Expr, b: Expr) -> tuple[Value, list[Term]]:
    """Where a and b are close, and c·(Q(a) − Q(b)) there: the density's series about the middle, integrated."""
    lowering = scaling.lowering
    width, middle = lowering.value(b - a), lowering.value((a + b) / 2)
    narrow = abs(width) * (abs(middle) + 1.0) < NARROW
    square = middle * middle
    series = horner([1.0, (square - 1.0) / 24.0, horner([3.0, -6.0, 1.0], square) / 1920.0], width * width)
    height = lowering.builder.constant(1 / math.sqrt(2 * math.pi), exact=False)
    mantissa = narrow.where(lowering.value(c) * height * width * series, 0.0)
    return narrow, [Term(lowering.named(mantissa), -scaling.exponents.switch(narrow) * ((a + b) / 2) ** 2 / 2)]
