"""The last pass: the formula as it was written, in ball arithmetic, at as many digits as the row needs."""

import math
import warnings
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np
import sympy
from flint import arb

from symbayes.messages import say
from symbayes.numeric.backends.kernel import Array
from symbayes.numeric.rewriting.constants import nearest_float
from symbayes.numeric.rewriting.vocabulary import standard
from symbayes.proof.balls import Formula, Undefined, Unsure, precision

PRECISIONS = (160, 640, 2560, 10_240)
_NEGLIGIBLE = arb(2) ** -1080


class AccuracyWarning(RuntimeWarning):
    """A result could not be confirmed to the usual accuracy."""


class ExactFormulas:
    def __init__(self, arguments: Sequence[sympy.Symbol], formulas: Sequence[Any]) -> None:
        self.arguments = arguments
        self._balls = [_read(formula) or _read(standard(formula)) for formula in formulas]
        # The float 0.1 is not 1/10. Where the formula itself holds 1/10, whoever passes 0.1 means that number.
        written = (Fraction(n.p, n.q) for f in formulas for n in sorted(f.atoms(sympy.Rational)))
        self._meant = {nearest_float(way * number): way * number for number in written for way in (1, -1)}

    def refine(self, points: Array, guesses: Array) -> Array:
        """The values at each distinct finite point. Where a formula is undefined it is NaN, or infinite at a pole."""
        finite = np.flatnonzero(np.isfinite(points).all(axis=1))
        _, firsts, repeats = np.unique(points[finite], axis=0, return_index=True, return_inverse=True)
        for row in finite[firsts]:
            numbers = [self._meant.get(x) or Fraction(x) for x in points[row].tolist()]
            point = dict(zip(self.arguments, numbers, strict=True))
            guesses[:, row] = [self._value(k, point, guess) for k, guess in enumerate(guesses[:, row].tolist())]
        guesses[:, finite] = guesses[:, finite[firsts][repeats.ravel()]]
        return guesses

    def _value(self, output: int, point: dict[sympy.Symbol, Fraction], guess: float) -> float:
        if formula := self._balls[output]:
            try:
                if (value := _confirmed(formula, point)) is not None:
                    return value
            except Undefined:
                return guess if math.isinf(guess) else math.nan
        where = ", ".join(f"{name} = {float(number)!r}" for name, number in point.items())
        message = say("The value at {point} could not be confirmed, and may have lost digits.", point=where)
        warnings.warn(str(message), AccuracyWarning, stacklevel=2)
        return guess


def _read(formula: Any) -> Formula | None:
    try:
        return Formula(formula if isinstance(formula, sympy.Expr) else sympy.Piecewise((1, formula), (0, True)))
    except Unsure:
        return None


def _confirmed(formula: Formula, point: dict[sympy.Symbol, Fraction]) -> float | None:
    for bits in PRECISIONS:
        with precision(bits), suppress(Unsure):
            if (value := _rounded(formula.ball(point, bits))) is not None:
                return value
    return None


def _rounded(ball: arb) -> float | None:
    if ball.rel_accuracy_bits() >= 56:
        return float(ball)
    if ball.abs_lower() * _NEGLIGIBLE > 1:
        return math.inf if ball > 0 else -math.inf
    return 0.0 if ball.abs_upper() < _NEGLIGIBLE else None
