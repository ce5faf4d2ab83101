"""One step towards the normal form of a finite sum or product."""

from collections import defaultdict

from flint import fmpq_poly

from symbayes.proof import kernel
from symbayes.proof.algebra import Polynomial, atoms
from symbayes.proof.kernel import Theorem
from symbayes.proof.laws import MAX_UNROLLED
from symbayes.proof.search.binders import Combination, combined, linear, over
from symbayes.proof.search.context import Context
from symbayes.proof.search.integrals import split
from symbayes.proof.search.normal import canonical, equated, reduced_value
from symbayes.proof.search.quotient import fraction, product, scaled, total
from symbayes.proof.search.rules import identity, joined, result, value_of
from symbayes.proof.terms import (
    ONE,
    ZERO,
    Term,
    add,
    body_at,
    equal,
    inside,
    less,
    mul,
    number,
    parts,
    replace,
    span,
)

MAX_PEELED = 4
MAX_POWER_SUM = 12


def step(context: Context, series: Term) -> Theorem | None:
    """A series is written out if it is short, and otherwise split into sums that hold nothing constant."""
    _, low, high = series.args
    count = reduced_value(context, high - low + 1)
    if count.whole is not None and 0 <= count.whole <= MAX_UNROLLED:
        return kernel.law("unroll", series, count)
    if not context.holds(*span(series)):
        return None
    if limits := [each for each in (canonical(context, low), canonical(context, high)) if each]:
        return kernel.rewrite(series, *limits)
    if (expansion := _binomial_expansion(context, series)) is not None:
        return expansion
    inner, k = context.within(series)
    body = body_at(series, k)
    if series.op == "product" and inner.holds(less(0, body)):
        return kernel.law("product by logs", series)
    equation = inner.steadily(lambda: canonical(inner, body))
    if series.op == "product":
        return _by_factors(inner, series, k, equation) or _realigned(context, series, k)
    pairs = _separated(inner, value_of(body, equation), k)
    if pairs != [(ONE, body)]:
        written = joined(body, equation, identity(value_of(body, equation), combined(pairs)))
        return linear(series, k, inner.settle(written), pairs)
    return (
        one_term(context, series)
        or _closed_form(inner, series, k)
        or _realigned(context, series, k)
        or _reordered(series)
    )


def _by_factors(inner: Context, series: Term, k: Term, equation: Theorem | None) -> Theorem | None:
    """A product of products is split into one for each factor."""
    body = body_at(series, k)
    coefficient, factors = inner.quotient(plain := value_of(body, equation)).factors
    if coefficient == 1 and factors == [(body, 1)] and k in body.names:
        return None
    if coefficient != 1 or not factors:
        factors = [(number(coefficient), 1), *factors]
    powers = mul(*(factor**power for factor, power in factors))
    same = kernel.congruence(series, k, inner.settle(joined(body, equation, identity(plain, powers))))
    return joined(series, same, kernel.law("product of factors", result(same)))


def _reordered(series: Term) -> Theorem | None:
    """In a double sum, the outer index is the one that is met first."""
    inner = series.args[0]
    if inner.op != "sum" or inner.args[1].loose or inner.args[2].loose:
        return None
    indexes = [part.value for part in parts(inner.args[0]) if part.op == "bound"]
    return kernel.law("swap", series) if indexes[:1] == [0] and 1 in indexes else None


def _separated(context: Context, body: Term, k: Term) -> Combination:
    """The body as Σ aₖgₖ, where the aₖ are free of k, and each gₖ is a single product."""
    quotient = context.quotient(body)
    scale, factors = context.quotient(quotient.polynomial(quotient.bottom)).factors
    divisors = [(factor, -power) for factor, power in factors]
    groups: dict[Term, list[Term]] = defaultdict(list)
    for degrees, coefficient in quotient.top.terms():
        powers = quotient.powers(degrees) + divisors
        varying = product([(factor, power) for factor, power in powers if k in factor.names])
        fixed = product([(factor, power) for factor, power in powers if k not in factor.names])
        groups[context.multiplied_out(varying)].append(scaled(fraction(coefficient) / scale, fixed))
    return [(total(coefficients), g) for g, coefficients in groups.items()]


def one_term(context: Context, series: Term) -> Theorem | None:
    """A sum whose body is 0 but at one index, as with a Kronecker delta."""
    inner, k = context.within(series)
    body = body_at(series, k)
    tests = [part.args[0] for part in parts(body) if part.op == "if" and part.args[0].op == "="]
    for index in (side for test in tests if k in test.args for side in test.args if k not in side.names):
        rule = kernel.law("one term", series, index)
        same = equal(body, body_at(rule.conclusion.args[0], k))
        if context.holds(*inside(series, index)) and inner.holds(same):
            return joined(series, kernel.congruence(series, k, inner.prove(same)), rule)
    return None


def _closed_form(inner: Context, series: Term, k: Term) -> Theorem | None:
    """A sum of powers of k, or a geometric one, by telescoping."""
    body = body_at(series, k)
    if atoms(body) in ([], [k]) and (quotient := inner.quotient(body)).bottom.is_one():
        degree = int(quotient.top.total_degree()) + 1
        if degree > MAX_POWER_SUM:
            return None
        bernoulli: Polynomial = fmpq_poly.bernoulli_poly(degree) / degree
        primitive = add(*(number(fraction(c)) * k**power for power, c in enumerate(bernoulli.coeffs())))
    elif all(atom.op in ("exp", "pow") for atom in atoms(body)):
        ratio = replace(body, {k: k + 1}) / body
        ratio = value_of(ratio, canonical(inner, ratio))
        if k in ratio.names or not inner.holds(*(primitive := body / (ratio - 1)).domain):
            return None
    else:
        return None
    telescope = kernel.law("telescope", over(series, k, primitive))
    differences = body_at(telescope.conclusion.args[0], k)
    return joined(series, kernel.congruence(series, k, inner.prove(equal(body, differences))), telescope)


def _realigned(context: Context, series: Term, k: Term) -> Theorem | None:
    """Shift the index until the first family is indexed by k itself, and then move the ends to 1 and n."""
    _, low, high = series.args
    indexes = [arg for part in parts(body_at(series, k)) if part.op == "apply" for arg in part.args if k in arg.names]
    if indexes and k not in indexes:
        offset = context.multiplied_out(indexes[0] - k)
        if k not in offset.names:
            return kernel.law("shift", series, offset)
        if k not in context.multiplied_out(indexes[0] + k).names:
            return kernel.law("reverse", series)
    first, last = context.quotient(low).constant, context.quotient(high).constant
    body = series.args[0]
    if first < 1 and 1 - first <= MAX_PEELED:
        return _split(context, series, low + number(-first), series)
    if 1 < first <= MAX_PEELED:
        return _split(context, Term(series.op, (body, low + number(1 - first), high)), low - 1, series)
    if 0 < last <= MAX_PEELED and high.op != "number":
        return _split(context, series, high - number(last), series)
    if 0 < -last <= MAX_PEELED and high.op != "number":
        return _split(context, Term(series.op, (body, low, high - number(last))), high, series)
    return None


def _split(context: Context, whole: Term, middle: Term, series: Term) -> Theorem | None:
    """An equation for the series, which is either the whole or one of its two parts."""
    equation = split(context, whole, middle, whole_exists=True)
    if whole == series:
        return equation
    first, second = result(equation).args
    if series.op == "product":
        return None
    if first == series:
        return kernel.algebra(series, whole - second, equation)
    tidy = kernel.rewrite(second, identity(second.args[1], series.args[1]), kernel.rewrite(second.args[2]))
    return kernel.algebra(
        series, whole - first, kernel.cut(joined(whole, equation, kernel.rewrite(first + second, tidy)), equation)
    )


def _binomial_expansion(context: Context, series: Term) -> Theorem | None:
    """Σ C(n, k) c rᵏ is c(1 + r)ⁿ, less any terms left out at the start."""
    _, low, n = series.args
    inner, k = context.within(series)
    body, coefficient = body_at(series, k), Term("binomial", (n, k))
    if series.op != "sum" or coefficient not in parts(body) or low.whole is None or not 0 <= low.whole <= MAX_PEELED:
        return None
    if low.whole:
        return _split(context, Term("sum", (series.args[0], ZERO, n)), low - 1, series)
    rest = replace(body, {coefficient: ONE})
    ratio = value_of(ratio := replace(rest, {k: k + 1}) / rest, canonical(inner, ratio))
    if k in ratio.names:
        return None
    theorem = kernel.law("binomial theorem", ratio, ONE, n)
    pairs = [(replace(rest, {k: ZERO}), body_at(theorem.conclusion.args[0], k))]
    scaled_sum = linear(series, k, inner.settle(equated(inner, body, combined(pairs))), pairs)
    return joined(series, scaled_sum, kernel.rewrite(result(scaled_sum), theorem))
