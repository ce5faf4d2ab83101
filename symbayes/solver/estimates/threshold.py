"""Two classes, handled through the numerical law of their log-likelihood ratio."""

import math
from collections.abc import Callable
from typing import Protocol

from sympy import And, Basic, Expr, Float, S, StrictGreaterThan, StrictLessThan, exp

from symbayes.messages import say
from symbayes.solver.forms import ln
from symbayes.solver.odds import Band
from symbayes.solver.space import Balance, Unsolved

MAX_LOG_THRESHOLD = 1e12
MAX_ROOT_STEPS = 200


class Law(Protocol):
    def between(self, low: float, high: float) -> float:
        """The probability that ln p₁/p₂ is above low and at most high. Either may be infinite."""


def log_of(ratio: Expr) -> float:
    return -math.inf if ratio.is_zero else math.inf if ratio is S.Infinity else float(ln(ratio))


def between(low: Expr, formula: Expr, high: Expr) -> Basic:
    """That low < formula < high, with nothing said of an infinite end."""
    above = () if low is S.NegativeInfinity else (StrictGreaterThan(formula, low, evaluate=False),)
    below = () if high is S.Infinity else (StrictLessThan(formula, high, evaluate=False),)
    return And(*above, *below)


def band_condition(log_ratio: Expr, band: Band) -> Basic:
    low = S.NegativeInfinity if band.low.is_zero else ln(band.low)
    return between(low, log_ratio, S.Infinity if band.high is S.Infinity else ln(band.high))


def errors_by(first: Law, second: Law) -> Callable[[float], tuple[float, float]]:
    """ε₁ and ε₂ of the test with this log-threshold."""
    return lambda cut: (first.between(-math.inf, cut), second.between(cut, math.inf))


def balanced(balance: Balance, errors: Callable[[float], tuple[float, float]], tolerance: float) -> Expr:
    """The threshold at which the balance is met or crossed, to this tolerance in its logarithm."""
    from scipy.optimize import brentq

    if any(part.free_symbols for part in (balance.first, balance.second, balance.target)):
        raise Unsolved(say("This threshold has no closed form. Give the free parameters values to get its number."))
    first, second, target = float(balance.first), float(balance.second), float(balance.target)

    def excess(cut: float) -> float:
        one, other = errors(cut)
        rising, falling = first * one + max(-target, 0), second * other + max(target, 0)
        # Errors span hundreds of orders of magnitude, and their logarithms are nearly straight.
        return math.log(max(rising, 1e-320)) - math.log(max(falling, 1e-320))

    side = -1.0 if excess(0.0) > 0 else 1.0
    near, far = 0.0, side
    while side * excess(far) < 0:
        if abs(far) > MAX_LOG_THRESHOLD:
            return S.Infinity if side > 0 else S.Zero
        near, far = far, 4 * far
    return exp(Float(brentq(excess, near, far, xtol=tolerance, maxiter=MAX_ROOT_STEPS)))
