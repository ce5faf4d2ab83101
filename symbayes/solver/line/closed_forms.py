"""The sign of a sum of terms, where its zeros have a closed form.

Most sums are a polynomial in one statistic: in x, or in exp(S(x)) where S is the log-ratio of two of the terms.
S(x) = level is in turn a polynomial equation in x, ln x or a power of x, or is solved by Lambert's W.
"""

from dataclasses import dataclass, replace
from functools import reduce

from sympy import Eq, Expr, LambertW, Mul, S, acos, asin, cos, exp, log, oo, pi, sin

from symbayes.problem.distribution import x
from symbayes.solver.facts import Facts
from symbayes.solver.forms import ln, tidy
from symbayes.solver.line.charts import Chart
from symbayes.solver.line.polynomials import MAX_DEGREE, composed, polynomial, polynomial_chart, powers_of
from symbayes.solver.line.terms import Term, as_one_term, inner_point
from symbayes.solver.linear_forms import Form, as_formula, form_in_x, scaled
from symbayes.solver.numbers import is_exact, value
from symbayes.solver.powers import exponential, power
from symbayes.solver.space import Span

POSITIVE = Span(S.Zero, oo)
MAX_PERIODS = 50


@dataclass(frozen=True)
class Level:
    """offset + ln(ratio), kept apart so that either the number or its exponential can be written plainly."""

    offset: Expr
    ratio: Expr

    @property
    def formula(self) -> Expr:
        return self.offset + ln(self.ratio)

    def exponential(self, divisor: Expr) -> Expr:
        """exp(level/divisor)."""
        return exponential(tidy(self.offset / divisor)) * power(self.ratio, 1 / divisor)


def closed_chart(terms: list[Term], span: Span, facts: Facts) -> Chart | None:
    """The chart of two or more unlike terms, or of one with a factor. It holds on the span, and may reach beyond."""
    if len(terms) == 2 and all(term.factor is S.One for term in terms):
        first, second = sorted(terms, key=lambda term: -facts.sign(term.scale))
        relative = first.over(second)
        level = Level(tidy(-relative.shift), tidy(-second.scale / first.scale))
        return level_chart(relative.shape, level, span, facts)
    terms = [term.over(terms[0]) for term in terms]
    return _algebraic_chart(terms, span, facts) or _exponential_chart(terms, span, facts)


def level_chart(shape: Form, level: Level, span: Span, facts: Facts) -> Chart | None:
    """The chart of shape(x) - level."""
    if all(isinstance(part, log) for part in shape):
        chart = _logarithms_chart(shape, level, span, facts)
    else:
        chart = _statistic_chart(shape | {S.One: -level.formula}, span, facts) or _lambert_chart(shape, level, facts)
    return chart and replace(chart, equation=Eq(as_formula(shape), level.formula, evaluate=False))


def _multiples(values: list[Expr]) -> tuple[Expr, list[int]] | None:
    """A unit and small whole numbers whose products are the values, the first of which is not 0."""
    ratios = [tidy(one / values[0]) for one in values]
    if not all(ratio.is_Rational for ratio in ratios):
        return None
    step = reduce(lambda one, other: one.gcd(other), ratios, S.Zero)
    counts = [int(ratio / step) for ratio in ratios]
    return (tidy(values[0] * step), counts) if max(map(abs, counts)) <= MAX_DEGREE else None


def _logarithms_chart(shape: Form, level: Level, span: Span, facts: Facts) -> Chart | None:
    """Σ aᵢ ln Bᵢ = level, with the aᵢ in whole ratios, says that one product of the Bᵢ is a multiple of another."""
    if (multiples := _multiples(list(shape.values()))) is None:
        return None
    unit, counts = multiples
    if not (sign := facts.sign(unit)):
        return Chart((-facts.sign(level.formula),))
    powers = [(part.args[0], sign * count) for part, count in zip(shape, counts, strict=True)]
    above, below = (Mul(*(base ** (side * count) for base, count in powers if side * count > 0)) for side in (1, -1))
    return formula_chart(above - level.exponential(sign * unit) * below, span, facts)


def formula_chart(formula: Expr, span: Span, facts: Facts) -> Chart | None:
    """The chart of a polynomial in x, or in one simple function of x."""
    if (powers := polynomial(formula)) is not None:
        return polynomial_chart(powers, facts)
    numerator, denominator = formula.as_numer_denom()
    if denominator.has(x) and denominator.is_polynomial(x):  # it cannot vanish where the formula is smooth
        chart = formula_chart(numerator, span, facts)
        return chart and chart.times(facts.sign(denominator.xreplace({x: inner_point(span)})))
    return _statistic_chart(form_in_x(formula.replace(exp, _parted)), span, facts)


def _parted(exponent: Expr) -> Expr:
    constant, rest = exponent.as_independent(x, as_Add=True)
    return exponential(constant) * exp(rest)


def _statistic_chart(form: Form, span: Span, facts: Facts) -> Chart | None:
    """The chart of a sum of powers of one function u(x): of x, a logarithm, an exponential, a sine or a cosine."""
    if (powers := powers_of(form)) is not None:
        return polynomial_chart(powers, facts)
    parts = [part for part in form if part is not S.One]
    bases, exponents = zip(*(part.as_base_exp() for part in parts), strict=True)
    if len(set(bases)) > 1 or (multiples := _multiples(list(exponents))) is None:
        return None
    base, (unit, counts) = bases[0], multiples
    if unit.is_Integer:
        unit, counts = S.One, [count * int(unit) for count in counts]
    lift = -min(0, *counts)
    lift += lift % 2  # an even power of u clears the negative ones and keeps the sign
    powers = {count + lift: form[part] for part, count in zip(parts, counts, strict=True)}
    outer = polynomial_chart(powers | {lift: form.get(S.One, S.Zero)}, facts)
    if outer is None or not all(map(is_exact, outer.points)):
        return None
    inner = {point: _function_chart(base, unit, point, span, facts) for point in outer.points}
    charts = {point: chart for point, chart in inner.items() if chart is not None}
    return composed(outer, charts.__getitem__, facts) if len(charts) == len(inner) else None


def _function_chart(base: Expr, exponent: Expr, height: Expr, span: Span, facts: Facts) -> Chart | None:
    """The chart of base^exponent - height."""
    if exponent is not S.One:
        if facts.sign(height) <= 0:
            return Chart((1,))
        if base is S.Exp1:
            return formula_chart(exponent - ln(height), span, facts)
        if exponent.has(x):
            return None
        if not (sign := facts.sign(exponent)):
            return Chart((facts.sign(1 - height),))
        chart = formula_chart(base - power(height, 1 / exponent), span, facts)
        return chart and chart.times(sign)
    if base.is_polynomial(x):
        return formula_chart(base - height, span, facts)
    if isinstance(base, log):
        return formula_chart(base.args[0] - exponential(height), span, facts)
    return _wave_chart(base, height, span, facts) if isinstance(base, sin | cos) else None


def _wave_chart(wave: Expr, height: Expr, span: Span, facts: Facts) -> Chart | None:
    """The chart of sin(ax + b) - height, or of the cosine, on a finite span."""
    line = polynomial(wave.args[0]) or {}
    if max(line, default=0) != 1 or not all(end.is_number and end.is_finite for end in (span.low, span.high)):
        return None
    if (beyond := facts.sign(height**2 - 1)) > 0:
        return Chart((-facts.sign(height),))
    if not all(one.is_number for one in line.values()) or facts.sign(line[1]) < 0:
        return None
    first, last = (round(value(wave.args[0].xreplace({x: end}) / (2 * pi))) for end in (span.low, span.high))
    if last - first > MAX_PERIODS:
        return None
    rise, fall = (asin(height), pi - asin(height)) if isinstance(wave, sin) else (-acos(height), acos(height))
    angles = [
        angle + 2 * pi * turn for turn in range(first - 1, last + 2) for angle in ((rise, fall) if beyond else (rise,))
    ]
    signs = [(-1) ** (index + 1) if beyond else -facts.sign(height) for index in range(len(angles) + 1)]
    return Chart(tuple(signs), tuple(tidy((angle - line.get(0, S.Zero)) / line[1]) for angle in angles))


def _lambert_chart(shape: Form, level: Level, facts: Facts) -> Chart | None:
    """The chart of a·x^k + b·ln x - level, or of a·x + b·ln(c·x + d) - level."""
    logs = [part for part in shape if isinstance(part, log)]
    if len(shape) != 2 or len(logs) != 1:
        return None
    (other,) = (part for part in shape if part not in logs)
    inside, (base, exponent) = logs[0].args[0], other.as_base_exp()
    line = polynomial(inside) or {}
    if base != x or exponent.has(x) or max(line, default=0) != 1 or (exponent is not S.One and inside != x):
        return None
    # In y = (cx + d)^k it is a·y + b·ln y - level, with these coefficients.
    start, slope = line.get(0, S.Zero), line[1]
    a, b = tidy(shape[other] / slope), tidy(shape[logs[0]] / exponent)
    level = replace(level, offset=level.offset + a * start)
    if not (sign := facts.sign(b)) or not facts.sign(a):
        rest = {part: one for part, one in shape.items() if facts.sign(one)}
        return level_chart(rest, replace(level, offset=level.offset - a * start), POSITIVE, facts)
    argument = a / b * level.exponential(b)
    if facts.sign(a) == sign:
        signs, heights = [-sign, sign], [_lambert(argument, 0)]
    else:
        peak = facts.sign(ln(tidy(-b / a)) - 1 - tidy(level.formula / b))
        signs = [[-sign], [-sign, -sign], [-sign, sign, -sign]][peak + 1]
        heights = [[], [S.NegativeOne], [_lambert(argument, 0), _lambert(argument, -1)]][peak + 1]
    points = [(power(b / a * height, 1 / exponent) - start) / slope for height in heights]
    order = facts.sign(slope) * facts.sign(exponent)
    return Chart(tuple(signs[::order]), tuple(points[::order]))


def _lambert(argument: Expr, branch: int) -> Expr:
    """W(argument), which is w itself for w·e^w on the branch."""
    w, rest = argument.as_coeff_Mul()
    return w if w.is_Rational and rest == exp(w) and bool(w < -1) == bool(branch) else LambertW(argument, branch)


def _algebraic_chart(terms: list[Term], span: Span, facts: Facts) -> Chart | None:
    if (whole := as_one_term(terms)) is None or (chart := formula_chart(whole.factor, span, facts)) is None:
        return None
    return replace(chart.times(facts.sign(whole.scale)), equation=Eq(whole.factor, 0, evaluate=False))


def _exponential_chart(terms: list[Term], span: Span, facts: Facts) -> Chart | None:
    """Terms whose shapes are whole multiples of one shape S are a polynomial in exp(S). The first shape is 0."""
    if len(terms) < 2 or any(term.factor is not S.One for term in terms):
        return None
    direction = terms[1].shape
    leader = next(iter(direction))
    ratios = [tidy(term.shape.get(leader, S.Zero) / direction[leader]) for term in terms[1:]]
    for term, ratio in zip(terms[1:], ratios, strict=True):
        if term.shape != {part: tidy(one) for part, one in scaled(direction, ratio).items()}:
            return None
    if (multiples := _multiples(ratios)) is None:
        return None
    unit, counts = multiples[0], [0, *multiples[1]]
    powers = {
        count - min(counts): term.scale * exponential(term.shift) for term, count in zip(terms, counts, strict=True)
    }
    outer = polynomial_chart(powers, facts) if max(powers) <= 4 else None
    if outer is None or not all(map(is_exact, outer.points)):
        return None
    outer = outer.within(POSITIVE, facts)
    shape = {part: tidy(one) for part, one in scaled(direction, unit).items()}
    inner = {point: level_chart(shape, Level(S.Zero, point), span, facts) for point in outer.points}
    charts = {point: chart for point, chart in inner.items() if chart is not None}
    return composed(outer, charts.__getitem__, facts) if len(charts) == len(inner) else None
