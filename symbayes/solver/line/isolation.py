"""Every zero of a sum of terms, by bisection in ball arithmetic.

The ends of the interval are settled analytically. Each part between them is then shown to hold no zero, or to be a
stretch on which the sum, divided by its largest term, is monotone.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from flint import arb
from sympy import Eq, Expr, Rational, S

from symbayes.messages import say
from symbayes.problem.distribution import x
from symbayes.proof.balls import precision
from symbayes.solver.facts import Facts
from symbayes.solver.forms import tidy
from symbayes.solver.line.charts import Chart
from symbayes.solver.line.ends import settled
from symbayes.solver.line.terms import Term, formula_of_sum
from symbayes.solver.numbers import Enclosed, ball, compiled, rational, sign_of_ball
from symbayes.solver.roots import Root, end_ball, middle
from symbayes.solver.space import Span, Unsolved

MAX_INTERVALS = 20_000
PRECISIONS = (160, 640)
TANGENCY_BITS = 70  # a stretch this narrow, relative to the terms' own scale, that cannot be settled is one point
MAX_DENOMINATOR = 10**6


class _Sum:
    """A sum of terms, ready to be bounded on intervals. Each function in their shapes is evaluated only once."""

    def __init__(self, terms: list[Term]) -> None:
        parts = list(dict.fromkeys(part for term in terms for part in term.shape))
        self.parts = [compiled(part, (x,)) for part in parts]
        self.slopes = [compiled(part.diff(x), (x,)) for part in parts]
        scales = [ball(term.scale) for term in terms]
        self.signs = [1 if scale > 0 else -1 for scale in scales]
        self.levels = [abs(scale).log() + ball(term.shift) for term, scale in zip(terms, scales, strict=True)]
        index = {part: at for at, part in enumerate(parts)}
        self.shapes = [{index[part]: ball(value) for part, value in term.shape.items()} for term in terms]
        self.factors = [
            None if term.factor is S.One else (compiled(term.factor, (x,)), compiled(term.factor.diff(x), (x,)))
            for term in terms
        ]
        self.differences: dict[int, list[list[tuple[int, Any]]]] = {}

    def logs_at(self, point: Any) -> list[Any]:
        values = [part(point) for part in self.parts]
        pairs = zip(self.levels, self.shapes, strict=True)
        return [sum((value * values[at] for at, value in shape.items()), level) for level, shape in pairs]

    def sign_at(self, point: Any) -> int | None:
        logs = self.logs_at(point)
        top = max(one.mid() for one in logs)
        sizes = zip(self.signs, logs, self.factors, strict=True)
        total = sum(sign * (one - top).exp() * (factor[0](point) if factor else 1) for sign, one, factor in sizes)
        return sign_of_ball(total)

    def bounds(self, low: Any, high: Any) -> tuple[Any, Any, Any]:
        """The range of the sum over its largest term, that of its slope, and how far any term's logarithm moves."""
        whole = low.union(high)
        centre, reach = whole.mid(), arb(0, whole.rad())
        logs = self.logs_at(centre)
        top = max(range(len(logs)), key=lambda index: logs[index].mid())
        slopes = [slope(whole) for slope in self.slopes]
        at_centre = value = slope = movement = arb(0)
        for index, difference in enumerate(self._differences(top)):
            height = arb(0) if index == top else logs[index] - logs[top]
            pace = sum((coefficient * slopes[at] for at, coefficient in difference), arb(0))
            size, size_at_centre = self.signs[index] * _exp(height + pace * reach), self.signs[index] * height.exp()
            movement += abs(pace * reach)
            if factor := self.factors[index]:
                factor_slope, factor_at_centre = factor[1](whole), factor[0](centre)
                amplitude = factor_at_centre + factor_slope * reach
                movement += abs(factor_slope * reach)
                size_at_centre, slope = size_at_centre * factor_at_centre, slope + size * factor_slope
                size *= amplitude
            at_centre, value, slope = at_centre + size_at_centre, value + size, slope + size * pace
        return value if sign_of_ball(value) else at_centre + slope * reach, slope, movement

    def _differences(self, top: int) -> list[list[tuple[int, Any]]]:
        """Each shape less the largest one's. Subtracting coefficients keeps what they share out of the bounds."""
        if top not in self.differences:
            other = self.shapes[top]
            self.differences[top] = [
                [] if shape is other else [(at, shape.get(at, 0) - other.get(at, 0)) for at in {*shape, *other}]
                for shape in self.shapes
            ]
        return self.differences[top]


def _exp(exponent: Any) -> Any:
    # On a wide ball, Arb's exponential is far wider than the two ends need.
    return exponent.exp() if exponent.rad() < 0.25 else exponent.lower().exp().union(exponent.upper().exp())


def isolated_chart(terms: list[Term], span: Span, facts: Facts) -> Chart:
    formula = formula_of_sum(terms)
    if formula.free_symbols - {x} or span.low.free_symbols or span.high.free_symbols:
        raise Unsolved(
            say(
                "The boundaries solve {equation}, which has no closed form. Give the free parameters values.",
                equation=Eq(formula, 0, evaluate=False),
            )
        )
    for bits in PRECISIONS:
        with precision(bits):
            if (stretches := _stretches(terms, span, facts)) is not None:
                return _chart(stretches, formula, facts)
    raise Unsolved(say("The weighted densities run too close together for their crossings to be told apart."))


def _stretches(terms: list[Term], span: Span, facts: Facts) -> list[tuple[Any, Any, int]] | None:
    """Intervals from left to right, each with the sign that the sum has on it. Each gap between them holds one zero."""
    total = _Sum(terms)
    low, first = _edge(total, terms, span.low, 1, end_ball(span.high), facts)
    high, last = _edge(total, terms, span.high, -1, low, facts)
    found, waiting = [(low, low, first)], [(low, high)]
    for _ in range(MAX_INTERVALS):
        if not waiting:
            return [*found, (high, high, last)]
        left, right = waiting.pop()
        value, slope, movement = total.bounds(left, right)
        if sign := sign_of_ball(value):
            found.append((left, right, sign))
        elif sign_of_ball(slope) and (start := total.sign_at(left)) and (end := total.sign_at(right)):
            found += [(left, right, start)] if start == end else [(left, left, start), (right, right, end)]
        elif not movement < arb(2) ** -TANGENCY_BITS:
            if not left < (cut := middle(left, right)) < right:
                return None
            waiting += [(cut, right), (left, cut)]
        elif total.logs_at(left)[0].rad() > arb(2) ** (-2 * TANGENCY_BITS):
            return None  # rounding, not a tangency, hides the sign
    return None


def _edge(total: _Sum, terms: list[Term], end: Expr, inward: int, other_end: Any, facts: Facts) -> tuple[Any, int]:
    """An exact point just inside an end, and the sign from the end up to it."""
    if not end.is_infinite:
        point = ball(end)
        sign = total.sign_at(point)
        if sign is not None:
            return (point.upper() if inward > 0 else point.lower()), sign
    return settled(terms, end, inward, other_end, facts)


def _chart(stretches: list[tuple[Any, Any, int]], formula: Expr, facts: Facts) -> Chart:
    signs, points = [stretches[0][2]], []
    for (_, low, before), (high, _, after) in zip(stretches, stretches[1:], strict=False):
        if low == high:
            continue
        bracket = (rational(low), rational(high))
        number = Enclosed(Root(formula, *bracket, after)) if before != after else (bracket[0] + bracket[1]) / 2
        exact = next((guess for guess in _simple_guesses(number) if _is_zero(formula, guess, bracket)), None)
        if exact is None and before == after:
            facts.doubt(
                say("Near x = {point} two risks touch, or cross twice too closely to tell.", point=number.evalf(9))
            )
            continue
        signs.append(after)
        points.append(number if exact is None else exact)
    return Chart(tuple(signs), tuple(points), Eq(formula, 0, evaluate=False))


def _simple_guesses(number: Expr) -> Iterator[Expr]:
    """The simple fraction that a number seems to be, if any: symmetry often puts a zero at one."""
    near = rational(ball(number).mid())
    guess = Rational(Fraction(near.p, near.q).limit_denominator(MAX_DENOMINATOR))
    if abs(guess - near) < Rational(1, 2**60):
        yield guess


def _is_zero(formula: Expr, point: Expr, bracket: tuple[Expr, Expr]) -> bool:
    return bool(bracket[0] < point < bracket[1]) and tidy(formula.xreplace({x: point})) is S.Zero
