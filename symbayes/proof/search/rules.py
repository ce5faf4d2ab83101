"""Derived rules: short sequences of the kernel's rules that every tactic needs."""

from collections.abc import Callable, Iterable
from functools import lru_cache

from symbayes.proof import kernel
from symbayes.proof.algebra import atoms
from symbayes.proof.kernel import Theorem
from symbayes.proof.search.shapes import root_index
from symbayes.proof.terms import NotProved, Term, both, number


def result(equation: Theorem) -> Term:
    return equation.conclusion.args[1]


def value_of(term: Term, equation: Theorem | None) -> Term:
    """What a term has become, where None stands for no change."""
    return term if equation is None else result(equation)


def consequence(claim: Term, theorem: Theorem) -> Theorem:
    """A plain consequence of the theorem, such as one of its conjuncts."""
    return theorem if theorem.conclusion == claim else kernel.cut(kernel.assume(claim), theorem)


def joined(start: Term, *links: Theorem | None) -> Theorem:
    """The chain of some equations. Each shows that its sides are defined, which the next then need not assume."""
    first, *rest = (link for link in links if link is not None)
    for link in rest:
        first = kernel.chain(start, first, kernel.cut(link, first) if link.hypotheses else link)
    return first if first.conclusion.args[0] == start else kernel.chain(start, first)


def flipped(equation: Theorem) -> Theorem:
    """From a = b to b = a."""
    return joined(result(equation), equation)


def backwards(equivalence: Theorem | None, theorem: Theorem) -> Theorem:
    """From φ ↔ ψ and ψ to φ."""
    if equivalence is None or equivalence.conclusion.args[0] == theorem.conclusion:
        return theorem
    return kernel.cut(kernel.detach(flipped(equivalence)), theorem)


def unconditional(theorem: Theorem) -> Theorem:
    """The theorem as an implication from all its hypotheses."""
    return kernel.discharge(theorem, both(*theorem.hypotheses)) if theorem.hypotheses else theorem


def first_proof(attempts: Iterable[Callable[[], Theorem]]) -> Theorem:
    for attempt in attempts:
        try:
            return attempt()
        except NotProved:
            continue
    raise NotProved("no tactic found a proof")


def identity(left: Term, right: Term) -> Theorem:
    """left = right by algebra, with the relations of their atoms if need be."""
    try:
        return kernel.algebra(left, right)
    except NotProved:
        if not (relations := relations_among(left, right)):
            raise
    return kernel.algebra(left, right, *relations)


def with_arguments(atom: Term, *equations: Theorem | None) -> Theorem:
    """atom = the same function of other arguments, given an equation for each one that changes."""
    return kernel.rewrite(atom, *(each or kernel.rewrite(arg) for arg, each in zip(atom.args, equations, strict=True)))


def recast(atom: Term, *args: Term) -> Theorem:
    """atom = the same function of these arguments, which equal its own by algebra."""
    return with_arguments(atom, *(None if a == b else identity(a, b) for a, b in zip(atom.args, args, strict=True)))


def applied(atom: Term, law: Theorem) -> Theorem:
    """Recast an atom to be the left side of a law, and apply that."""
    left = law.conclusion.args[0]
    return joined(atom, None if left == atom else recast(atom, *left.args), law)


@lru_cache(maxsize=1024)
def relation_of(atom: Term) -> Theorem | None:
    """The polynomial equation that an atom satisfies, as the square of a square root does."""
    match atom.op, atom.args:
        case "pow", (base, exponent) if (index := root_index(atom)) is not None:
            power = kernel.law("power of power", base, exponent, number(index))
            return joined(atom**index, power, kernel.algebra(result(power), base))
        case "abs", (inner,):
            return kernel.law("abs squared", inner)
        case "cos", (angle,):
            return kernel.law("range of cos", angle)
        case "exp", (inner,) if inner.op in ("W0", "W-1"):
            law = kernel.law(f"range of {inner.op}", *inner.args)
            return consequence(law.conclusion.args[0], law)
    return None


def relations_among(*terms: Term) -> list[Theorem]:
    """The relations of the terms' atoms, and of the atoms that those bring in."""
    relations: dict[Term, Theorem] = {}
    waiting = atoms(*terms)
    while waiting:
        if (atom := waiting.pop()) not in relations and (relation := relation_of(atom)) is not None:
            relations[atom] = relation
            waiting += atoms(*relation.conclusion.args)
    return list(relations.values())
