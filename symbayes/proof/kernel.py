"""The rules of inference: the only code that can make a theorem. Trusted.

A theorem Γ ⊢ φ says that φ is true for all real values of its names, and all measurable meanings of its functions, that
make every formula in Γ true. A rule does not check its side conditions. It adds them to Γ, and `cut` removes each
one that is then proved. A rule that does not apply raises NotProved.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import wraps
from typing import Any, NoReturn, ParamSpec, final

from sympy import Basic

from symbayes.proof import calculus, smt
from symbayes.proof.algebra import vanishes
from symbayes.proof.balls import Formula
from symbayes.proof.laws import statement_of
from symbayes.proof.reading import read
from symbayes.proof.terms import (
    FORMULAS,
    ZERO,
    NotProved,
    Term,
    absolute,
    add,
    at_most,
    bind,
    body_at,
    both,
    defined,
    either,
    equal,
    iff,
    implies,
    inside,
    negated,
    replace,
    span,
)

_Arguments = ParamSpec("_Arguments")
_Sequent = tuple[Iterable[Term], Term]


@final
class Theorem:
    """Γ ⊢ φ. It keeps the rule and arguments that made it, and a copy or a pickle is made by applying them again."""

    __slots__ = ("__weakref__", "arguments", "conclusion", "hypotheses", "rule")
    hypotheses: tuple[Term, ...]
    conclusion: Term
    rule: Callable[..., "Theorem"]
    arguments: tuple[Any, ...]

    def _refuse(*_: object, **__: object) -> NoReturn:
        raise TypeError("Only the kernel's rules make a Theorem.")

    __new__ = __setattr__ = __delattr__ = __init_subclass__ = _refuse

    def __reduce__(self) -> tuple[object, ...]:
        return self.rule, self.arguments

    def __repr__(self) -> str:
        return f"{', '.join(map(repr, self.hypotheses))} ⊢ {self.conclusion!r}".strip()

    def proves(self, statement: Basic | Term, assumptions: Iterable[Basic | Term] = ()) -> bool:
        """Whether it is this very statement, resting on nothing but these assumptions."""
        unmet = set(self.hypotheses)
        for assumption in assumptions:
            with suppress(NotProved):
                unmet.discard(read(assumption))
        try:
            return not unmet and self.conclusion == read(statement)
        except NotProved:
            return False


def _rule(infer: Callable[_Arguments, _Sequent]) -> Callable[_Arguments, Theorem]:
    """Makes a rule. It is deleted at the end of this file, so there are no others."""

    @wraps(infer)
    def rule(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> Theorem:
        for each in arguments:
            if (each.loose or each.op == "infinity") if type(each) is Term else type(each) not in (Theorem, str):
                raise NotProved("a rule takes whole terms and theorems")
        if options and options.keys() != {"seconds"}:
            raise NotProved("a rule takes its premises by position")
        hypotheses, conclusion = infer(*arguments, **options)
        if type(conclusion) is not Term or conclusion.op not in FORMULAS:
            raise NotProved("only a formula can be a theorem")
        theorem: Theorem = object.__new__(Theorem)
        object.__setattr__(theorem, "hypotheses", tuple(dict.fromkeys(hypotheses)))
        object.__setattr__(theorem, "conclusion", conclusion)
        object.__setattr__(theorem, "rule", rule)
        object.__setattr__(theorem, "arguments", arguments)
        return theorem

    return rule


def _require(condition: object, why: str) -> None:
    if not condition:
        raise NotProved(why)


def _under(*theorems: Theorem) -> list[Term]:
    return [each for theorem in theorems for each in theorem.hypotheses]


def _domain(*terms: Term) -> list[Term]:
    return [each for term in terms for each in term.domain]


def _sides(theorem: Theorem, *ops: str) -> tuple[Term, Term]:
    _require(theorem.conclusion.op in ops, "the premise is of another kind")
    left, right = theorem.conclusion.args
    return left, right


# Logic


@_rule
def assume(formula: Term, /) -> _Sequent:
    """φ ⊢ φ"""
    return [formula], formula


@_rule
def discharge(theorem: Theorem, premise: Term, /) -> _Sequent:
    """From Γ, ψ ⊢ φ to Γ ⊢ ψ → φ. The plain consequences of ψ are discharged with it."""
    gone = premise.consequences
    return [each for each in theorem.hypotheses if each not in gone], implies(premise, theorem.conclusion)


@_rule
def cut(theorem: Theorem, /, *lemmas: Theorem) -> _Sequent:
    """From Γ, ψ ⊢ φ and Δ ⊢ ψ to Γ, Δ ⊢ φ. A lemma proves its plain consequences too."""
    gone = {each for lemma in lemmas for each in lemma.conclusion.consequences}
    return [each for each in theorem.hypotheses if each not in gone] + _under(*lemmas), theorem.conclusion


@_rule
def conjoin(*theorems: Theorem) -> _Sequent:
    """From φ and ψ to φ ∧ ψ."""
    return _under(*theorems), both(*(each.conclusion for each in theorems))


@_rule
def detach(theorem: Theorem, /) -> _Sequent:
    """From Γ ⊢ ψ → φ, or Γ ⊢ ψ ↔ φ, to Γ, ψ ⊢ φ."""
    premise, conclusion = _sides(theorem, "implies", "iff")
    return [*theorem.hypotheses, premise], conclusion


@_rule
def generalise(theorem: Theorem, name: Term, /) -> _Sequent:
    """From Γ ⊢ φ(x) to Γ ⊢ ∀x φ(x), if Γ says nothing of x."""
    _require(not any(name in each.names for each in theorem.hypotheses), "a hypothesis mentions the variable")
    return theorem.hypotheses, bind("forall", name, theorem.conclusion)


@_rule
def instantiate(theorem: Theorem, point: Term, /) -> _Sequent:
    """From ∀x φ(x) to φ(t), where t is defined."""
    _require(theorem.conclusion.op == "forall" and point.op not in FORMULAS, "it takes a ∀ and a number")
    return [*theorem.hypotheses, *point.domain], body_at(theorem.conclusion, point)


# Equality


@_rule
def rewrite(term: Term, /, *equations: Theorem) -> _Sequent:
    """From a = b to t(a) = t(b), where t(a) is defined. With formulas, ↔ stands for =."""
    changed = replace(term, dict(_sides(each, "=", "iff") for each in equations))
    if term.op in FORMULAS:
        return _under(*equations), iff(term, changed)
    return [*_under(*equations), *term.domain], equal(term, changed)


@_rule
def chain(start: Term, /, *links: Theorem) -> _Sequent:
    """From a = b and b = c to a = c, or the same with ↔. A link may be written either way round."""
    _require(links, "a chain needs a link")
    end = start
    for link in links:
        left, right = _sides(link, "=", "iff")
        _require(end in (left, right), "the links do not join")
        end = right if end == left else left
    return _under(*links), Term(links[0].conclusion.op, (start, end))


# Calculation


@_rule
def arith(goal: Term, /, *given: Theorem | Term, seconds: float = 10.0) -> _Sequent:
    """The goal follows from some theorems by logic and real arithmetic, as z3 finds.

    A number among them is one that z3 is to take as an unknown, which can only make the goal harder to prove.
    """
    facts = [each for each in given if isinstance(each, Theorem)]
    script = smt.Script([*(each.conclusion for each in facts), negated(goal)], unknowns=given)
    _require(smt.unsatisfiable(script, seconds), "z3 found no proof")
    return _under(*facts), goal


@_rule
def algebra(left: Term, right: Term, /, *equations: Theorem) -> _Sequent:
    """Two numbers are equal, where both are defined, if they are one rational function modulo the equations."""
    zeros = [a - b for a, b in (_sides(each, "=") for each in equations)]
    _require(vanishes(left - right, zeros), "the two sides differ as rational functions")
    return [*_under(*equations), *_domain(left, right)], equal(left, right)


@_rule
def ball(claim: Term, /) -> _Sequent:
    """A claim about numbers alone is true if Arb's enclosures show it."""
    _require(claim.op in FORMULAS and not claim.names, "Arb needs a claim about numbers")
    formula = Formula(claim)
    truths = (formula.holds(bits=bits) for bits in (64, 512, 4096))
    _require(next((truth for truth in truths if truth is not None), False), "Arb found no proof")
    return [], claim


@_rule
def law(name: str, /, *terms: Term) -> _Sequent:
    """An instance of one of the facts in laws.py."""
    return statement_of(name, *terms)


# Sums, products, integrals and derivatives. A premise about one point x may assume that x is in the range.


def _everywhere(binder: Term, name: Term, theorem: Theorem) -> list[Term]:
    """What it takes for a premise about one point to hold over all of a binder's range."""
    in_range = inside(binder, name)
    others = [each for each in theorem.hypotheses if each not in in_range]
    _require(name.op == "name" and not any(name in each.names for each in (binder, *others)), "the point is not free")
    return [*others, *span(binder)]


def _combination(total: Term, name: Term) -> list[tuple[Term, Term]]:
    _require(total.op == "add" and all(t.op == "mul" and len(t.args) == 2 for t in total.args), "not Σ aₖfₖ")
    _require(not any(name in term.args[0].names for term in total.args), "a coefficient depends on the point")
    return [(term.args[0], term.args[1]) for term in total.args]


def _over(binder: Term, name: Term, body: Term) -> Term:
    return bind(binder.op, name, body, *binder.args[1:])


@_rule
def congruence(binder: Term, name: Term, theorem: Theorem, /) -> _Sequent:
    """From f(x) = g(x) to Σf = Σg, where Σf exists. Likewise for Π, ∫ and d/dx."""
    body, other = _sides(theorem, "=")
    _require(body == body_at(binder, name), "the premise is about another body")
    return [*_everywhere(binder, name, theorem), defined(binder)], equal(binder, _over(binder, name, other))


@_rule
def lift(binder: Term, name: Term, theorem: Theorem, /) -> _Sequent:
    """From 0 ≤ Σ aₖfₖ(x) to 0 ≤ Σ aₖ∫fₖ over the binder's range, where each ∫fₖ exists. Likewise for = and for sums."""
    zero, total = _sides(theorem, "=", "<=")
    _require(zero == ZERO and binder.op in ("sum", "integral", "space"), "only sums and integrals are linear")
    lifted = add(*(a * _over(binder, name, f) for a, f in _combination(total, name)))
    return [*_everywhere(binder, name, theorem), *lifted.domain], Term(theorem.conclusion.op, (ZERO, lifted))


@_rule
def exists(binder: Term, name: Term, theorem: Theorem, /) -> _Sequent:
    """Σf and Πf exist if each f(k) is defined. ∫f exists if each ∫gₖ does, and f = Σ aₖgₖ or |f| ≤ Σ aₖ|gₖ|."""
    body, hypotheses = body_at(binder, name), _everywhere(binder, name, theorem)
    if binder.op in ("sum", "product"):
        _require(theorem.conclusion == defined(body), "the premise is about another body")
        return hypotheses, defined(binder)
    left, right = _sides(theorem, "=", "<=")
    exact = theorem.conclusion.op == "="
    _require(binder.op in ("integral", "space") and left == (body if exact else absolute(body)), "another body")
    for a, g in _combination(right, name):
        _require(exact or g.op == "abs", "the bound must be made of absolute values")
        hypotheses += [*a.domain, defined(_over(binder, name, g if exact else g.args[0]))]
    return hypotheses, defined(binder)


@_rule
def split(binder: Term, middle: Term, /) -> _Sequent:
    """A sum, product or integral is its two parts put together, if either the whole exists or both parts do."""
    _require(binder.op in ("sum", "product", "integral"), "it has no range")
    body, low, high = binder.args
    first = Term(binder.op, (body, low, middle))
    second = Term(binder.op, (body, middle if binder.op == "integral" else middle + 1, high))
    joined = first * second if binder.op == "product" else first + second
    return [*span(first), *span(second)], implies(either(defined(binder), defined(joined)), equal(binder, joined))


@_rule
def differentiate(derivative: Term, /) -> _Sequent:
    """A derivative is what the rules of calculus make it."""
    conditions, slope = calculus.differentiated(derivative)
    return [*conditions, *slope.domain], equal(derivative, slope)


@_rule
def integrate(integral: Term, name: Term, primitive: Term, theorem: Theorem, /, *negative: Term) -> _Sequent:
    """From F'(x) = f(x) ≥ 0 to ∫f = lim F - lim F, at the two ends.

    `negative` lists the factors of infinity in those limits that are taken to be negative, not positive.
    """
    _require(integral.op == "integral", "not an integral")
    body = body_at(integral, name)
    claim = both(equal(bind("derivative", name, primitive, name), body), at_most(0, body))
    _require(theorem.conclusion == claim, "the premise must say that F' = f ≥ 0")
    hypotheses = _everywhere(integral, name, theorem)
    (at_low, low), (at_high, high) = (calculus.limit(primitive, name, end, negative) for end in integral.args[1:])
    return [*hypotheses, *at_low, *at_high], equal(integral, high - low)


del _rule
