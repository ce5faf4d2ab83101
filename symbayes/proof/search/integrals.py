"""Derivatives are worked out, and integrals are checked against antiderivatives that the caller offers."""

from contextlib import suppress
from itertools import product

from symbayes.proof import kernel
from symbayes.proof.kernel import Theorem
from symbayes.proof.search.context import Context
from symbayes.proof.search.instances import instances_for
from symbayes.proof.search.normal import reduced_value
from symbayes.proof.search.rules import flipped, joined, result
from symbayes.proof.search.shapes import relations_in
from symbayes.proof.terms import (
    ZERO,
    NotProved,
    Term,
    at_most,
    bind,
    body_at,
    both,
    equal,
    inside,
    parts,
    replace,
)


def derived(context: Context, derivative: Term) -> Theorem:
    """A derivative's value, with the definitions that hold at every point unfolded first."""
    inner, x = context.within(derivative)
    body = body_at(derivative, x)
    equations = [instance for instance in instances_for(inner, body) if instance.conclusion.op == "="]
    if not (definitions := [equation for equation in equations if x in equation.conclusion.args[0].names]):
        return kernel.differentiate(derivative)
    equation = inner.settle(kernel.rewrite(body, *definitions))
    rule = kernel.differentiate(other := bind("derivative", x, result(equation), derivative.args[1]))
    same = kernel.congruence(other, x, flipped(equation))
    return joined(derivative, kernel.cut(same, rule), rule)


def step(context: Context, atom: Term) -> Theorem | None:
    if atom.op == "integral":
        return _evaluated(context, atom) if context.shared.primitives else None
    rule = derived(context, atom)
    return rule if atom not in parts(result(rule)) and context.holds(*rule.hypotheses) else None


def _evaluated(context: Context, integral: Term) -> Theorem | None:
    """The integral split at a kink inside its range, or else its value by the first antiderivative that fits."""
    inner, x = context.within(integral)
    body = body_at(integral, x)
    inner.consult(body)
    primitives = [replace(primitive, {name: x}) for name, primitive in context.shared.primitives]
    for kink in _kinks(context, x, inner.unfolded(body), *primitives):
        if (beside := _beside(context, integral, kink)) is not None:
            inner.learn(beside)
        elif context.holds(*inside(integral, kink)):
            return split(context, integral, kink, whole_exists=False)
    for primitive in (*primitives, ZERO):
        with suppress(NotProved):
            return _by_primitive(context, inner, integral, x, _piece(inner, primitive))
    return None


def split(context: Context, binder: Term, middle: Term, whole_exists: bool) -> Theorem:
    """A sum or integral as its two parts, given that the whole exists, or else that the parts do."""
    rule = kernel.split(binder, middle)
    either = rule.conclusion.args[0]
    exists = context.prove(either.args[not whole_exists], hard=False)
    return context.settle(kernel.cut(kernel.detach(rule), kernel.arith(either, exists)))


def _beside(context: Context, integral: Term, point: Term) -> Theorem | None:
    """That the point is not strictly inside the range."""
    _, low, high = integral.args
    claims = [at_most(a, b) for a, b in ((point, low), (high, point)) if "infinity" not in (a.op, b.op)]
    for hard, claim in product((False, True), claims):
        if hard and context.holds(*inside(integral, point)):
            break
        with suppress(NotProved):
            return context.prove(claim, hard)
    return None


def _piece(inner: Context, primitive: Term) -> Term:
    """The smooth piece of an antiderivative that applies all over a range. It need only be a good guess."""
    for part in parts(primitive):
        if part.op == "if":
            test, yes, no = part.args
        elif part.op in ("abs", "min", "max"):
            a, b = (part.args[0], -part.args[0]) if part.op == "abs" else part.args
            test, yes, no = (at_most(a, b), a, b) if part.op == "min" else (at_most(a, b), b, a)
        else:
            continue
        return _piece(inner, replace(primitive, {part: yes if inner.holds(test) else no}))
    return primitive


def _by_primitive(context: Context, inner: Context, integral: Term, x: Term, primitive: Term) -> Theorem:
    body = body_at(integral, x)
    claim = both(equal(bind("derivative", x, primitive, x), body), at_most(0, body))
    premise = kernel.conjoin(*(inner.prove(part, hard) for part, hard in zip(claim.args, (False, True), strict=True)))
    if context.given.issuperset(premise.hypotheses):  # it did not need the range, so it serves other integrals too
        context.remember(premise)
    negative = [factor for factor in _constant_factors(primitive, x) if _is_negative(context, factor)]
    return context.remember(context.settle(kernel.integrate(integral, x, primitive, premise, *negative), hard=True))


def _constant_factors(term: Term, x: Term) -> list[Term]:
    """The factors and exponents that are free of x, beside something that is not. Their signs decide a limit."""
    products = [part for part in parts(term) if part.op in ("mul", "pow") and x in part.names]
    return [arg for part in products for arg in part.args if x not in arg.names]


def _is_negative(context: Context, term: Term) -> bool:
    return bool(term.value < 0) if term.op == "number" else context.sign(term) == -1


def _kinks(context: Context, x: Term, *terms: Term) -> list[Term]:
    """The points at which a formula changes, as far as they solve linear equations."""
    zeros = [part.args[0] for part in parts(*terms) if part.op == "abs"]
    tests = [test for part in parts(*terms) if part.op == "if" for test in relations_in(part.args[0])]
    zeros += [pair.args[0] - pair.args[1] for pair in tests if len(pair.args) == 2]
    zeros += [part.args[0] - part.args[1] for part in parts(*terms) if part.op in ("min", "max")]
    kinks = []
    for zero in zeros:
        with suppress(NotProved):
            start, end = (replace(zero, {x: point}) for point in (ZERO, ZERO + 1))
            root = start / (start - end)
            kinks.append(reduced_value(context, root))
    return list(dict.fromkeys(kinks))
