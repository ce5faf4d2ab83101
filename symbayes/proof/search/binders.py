"""What sums and integrals share: that they exist, and that a claim about every point passes to the whole."""

from contextlib import suppress

from symbayes.proof import kernel
from symbayes.proof.algebra import atoms
from symbayes.proof.kernel import Theorem
from symbayes.proof.search.context import Context
from symbayes.proof.search.integrals import derived
from symbayes.proof.search.rules import consequence, result
from symbayes.proof.terms import (
    ONE,
    ZERO,
    NotProved,
    Term,
    absolute,
    add,
    at_most,
    bind,
    body_at,
    defined,
    number,
    parts,
    replace,
)

Combination = list[tuple[Term, Term]]  # Σ aₖfₖ, as its pairs
_LINEAR = ("sum", "integral", "space")


def over(binder: Term, point: Term, body: Term) -> Term:
    """Another body over the binder's range."""
    return bind(binder.op, point, body, *binder.args[1:])


def combined(pairs: Combination) -> Term:
    return add(*(a * f for a, f in pairs))


def existence(context: Context, binder: Term) -> Theorem:
    """That a sum, product, derivative or integral is defined."""
    if binder.op == "derivative":
        return consequence(defined(binder), derived(context, binder))
    inner, point = context.within(binder)
    body = body_at(binder, point)
    if binder.op in ("sum", "product"):
        return kernel.exists(binder, point, inner.prove(defined(body), hard=False))
    for bound in _integrable_bodies(context, binder, point):
        with suppress(NotProved):
            dominated = inner.prove(at_most(absolute(body), combined([(ONE, absolute(bound))])), hard=False)
            return kernel.exists(binder, point, dominated)
    if (value := context.step(binder)) is None:
        raise NotProved("no antiderivative is known")
    return consequence(defined(binder), value)


def _integrable_bodies(context: Context, integral: Term, point: Term) -> list[Term]:
    """What is known to be integrable over the same range, and shares a part with the integrand. Shortest first."""
    existing = [claim.args[0] for claim in context.known if claim.op == "=" and claim.args[0] == claim.args[1]]
    bodies = [body_at(other, point) for other in existing if _range(other) == _range(integral)]
    own = set(parts(body_at(integral, point)))
    return sorted((body for body in bodies if not own.isdisjoint(atoms(body))), key=lambda body: body.size)


def _range(binder: Term) -> tuple[object, ...]:
    return binder.op, *binder.args[1:]


def pointwise(context: Context, goal: Term) -> Theorem:
    """Compare sums or integrals over one range by comparing what is under them."""
    if goal.op not in ("=", "<="):
        raise NotProved("not a comparison")
    binders = [atom for atom in atoms(*goal.args) if atom.op in _LINEAR]
    if len(set(map(_range, binders))) != 1:
        raise NotProved("there is no common range")
    difference = goal.args[1] - goal.args[0]
    if context.multiplied_out(replace(difference, dict.fromkeys(binders, ZERO))) != ZERO:
        raise NotProved("something is not under the sums")
    inner, point = context.within(binders[0])
    weights = [
        context.multiplied_out(replace(difference, {b: number(int(b == each)) for b in binders})) for each in binders
    ]
    pairs = [(weight, body_at(each, point)) for weight, each in zip(weights, binders, strict=True)]
    premise = inner.prove(Term(goal.op, (ZERO, combined(pairs))))
    lifted = kernel.lift(binders[0], point, premise)
    unknown = [each for each in binders if defined(each) not in context.known]
    if goal.op == "=" and len(unknown) == 1 and unknown[0].op != "sum":  # it exists because the others do
        a, f = pairs.pop(binders.index(unknown[0]))
        solved = kernel.algebra(f, combined([(-b / a, g) for b, g in pairs]), premise)
        context.remember(context.settle(kernel.exists(unknown[0], point, kernel.cut(solved, premise))))
    same = kernel.algebra(result(lifted), difference)
    return kernel.arith(goal, lifted, same, seconds=context.seconds())


def linear(binder: Term, point: Term, equation: Theorem, pairs: Combination) -> Theorem:
    """From f(k) = Σ aₖgₖ(k), however written, to Σf = Σ aₖΣgₖ."""
    body = body_at(binder, point)
    both_sides = combined([(-ONE, body), *pairs])
    lifted = kernel.lift(binder, point, kernel.cut(kernel.algebra(ZERO, both_sides, equation), equation))
    return kernel.algebra(binder, combined([(a, over(binder, point, g)) for a, g in pairs]), lifted)
