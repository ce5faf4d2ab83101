"""The order in which the tactics are tried, cheapest first."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial

from symbayes.proof import kernel
from symbayes.proof.balls import Formula
from symbayes.proof.kernel import Theorem
from symbayes.proof.search import bounds, integrals, order, roots, series, signs
from symbayes.proof.search.binders import existence, pointwise
from symbayes.proof.search.facts import Informed
from symbayes.proof.search.functions import function_step
from symbayes.proof.search.lemmas import lemmas_for
from symbayes.proof.search.normal import equated, simplified
from symbayes.proof.search.rules import backwards, first_proof, result, value_of
from symbayes.proof.search.shapes import INEQUALITIES, domain_of, is_closed, is_constant, relations_in, sides_in
from symbayes.proof.terms import (
    BINDERS,
    FUNCTIONS,
    NotProved,
    Term,
    at_most,
    body_at,
    both,
    implies,
    less,
    negated,
    parts,
)

MAX_CASES = 8  # opened inside one another


class Search(Informed):
    """A goal is `hard` if it deserves every tactic. The many side conditions get only the quick ones."""

    def step(self, atom: Term) -> Theorem | None:
        if atom.op in ("sum", "product"):
            return series.step(self, atom)
        if atom.op in ("integral", "derivative"):
            return integrals.step(self, atom)
        return function_step(self, atom) if atom.op in (*FUNCTIONS, "apply", "if") else None

    def sign(self, term: Term, strict: bool = True) -> int | None:
        if (sign := signs.evident_sign(self, term)) is not None:
            return sign
        return None if signs.takes_both_signs(self.unfolded(term), self.unconstrained) else super().sign(term, strict)

    def sign_by_logarithms(self, term: Term) -> int | None:
        """The sign, if nothing is left once the factors of known sign are divided out and logarithms are taken."""
        equivalence = self.steadily(lambda: order.reduced(self, less(0, term)))
        return None if equivalence is None or (rest := result(equivalence).args[1]) == term else self.sign(rest)

    def attempt(self, goal: Term, hard: bool) -> Theorem:
        truth, theorem = _by_arb(goal) if is_closed(goal) else (None, None)
        if theorem is not None:
            return theorem
        if _is_reflexive(goal):
            return kernel.rewrite(goal.args[0])
        if goal.op == "and":
            return kernel.conjoin(*(self.prove(part, hard) for part in goal.args))
        if goal.op == "implies":
            return kernel.discharge(self.assuming(goal.args[0]).prove(goal.args[1], hard), goal.args[0])
        if goal.op == "forall":
            inner, point = self.within(None)
            return kernel.generalise(inner.prove(body_at(goal, point), hard), point)
        self.consult(goal)
        if goal in self.known:
            return self.prove(goal)
        if goal.op == "=" and goal.args[0] == goal.args[1]:
            return existence(self, goal.args[0]) if goal.args[0].op in BINDERS else kernel.rewrite(goal.args[0])
        if not hard and bounds.is_against_a_bound(self, goal):
            raise NotProved("its opposite holds")
        if truth is False or self._is_false_by_substitution(goal):
            if not ((hard or self.cases) and self.facts):
                raise NotProved("it is false")
            return self._decide(goal, hard)  # it may still follow, from facts that contradict each other
        return first_proof(partial(self._settled, tactic, hard) for tactic in self.tactics(goal, hard))

    def _settled(self, tactic: Callable[[], Theorem], hard: bool) -> Theorem:
        return self.settle(tactic(), hard)

    def tactics(self, goal: Term, hard: bool) -> Iterator[Callable[[], Theorem]]:
        if goal.op == "=":
            yield partial(kernel.algebra, goal.args[0], goal.args[1])
        elif is_closed(goal) and goal.op not in INEQUALITIES:
            yield partial(kernel.ball, goal)
        yield partial(signs.as_written, self, goal)
        yield partial(self._by_substitution, goal)
        yield partial(bounds.by_a_bound, self, goal)
        if goal.op == "=":
            if _is_worth_trying_whole(self.unfolded(goal)):
                yield partial(equated, self.with_whole_exponentials(), *goal.args)
            yield partial(equated, self, *goal.args)
        yield partial(signs.by_factors, self, goal)
        if not hard:
            yield partial(self._decide, goal, hard)
            return
        yield partial(roots.by_stated_roots, self, goal)
        directly, reduced = partial(self._decide, goal, hard), partial(self._reduce, goal)
        curved = any(part.op in ("exp", "log", "pow") for part in parts(self.unfolded(goal)))
        yield from (reduced, directly) if curved else (directly, reduced)
        yield partial(pointwise, self, goal)
        yield partial(self._by_cases, goal)
        if goal.op == "iff":
            yield partial(self._both_ways, goal)

    def _by_substitution(self, goal: Term) -> Theorem:
        """With the definitions put in, a step of a calculation is often mere algebra, or a claim about numbers."""
        plain = self.unfolded(goal)
        if plain == goal:
            raise NotProved("there is nothing to put in")
        proof = _by_arb(plain)[1] if is_constant(plain) else None
        if proof is None and goal.op != "=":
            raise NotProved("substitution is not enough")
        proof = proof or kernel.algebra(plain.args[0], plain.args[1])
        return backwards(self.substitution(goal), proof)

    def _is_false_by_substitution(self, goal: Term) -> bool:
        return goal.op in INEQUALITIES and is_constant(plain := self.unfolded(goal)) and _by_arb(plain)[0] is False

    def _decide(self, goal: Term, hard: bool, *extra: Theorem) -> Theorem:
        """Ask z3, with the goal and the facts that bear on it in normal form."""

        def prepared() -> tuple[Theorem | None, list[Theorem]]:
            simpler = simplified(self, goal)
            return simpler, self.facts_about(value_of(goal, simpler), hard)

        simpler, facts = self.steadily(prepared)
        plain = value_of(goal, simpler)
        facts += [*extra, *self.existing(plain)]
        lemmas = lemmas_for([plain, *(fact.conclusion for fact in facts)])
        # An equation that normal forms did not settle is seldom settled by a long search.
        seconds = self.seconds() / 3 if hard and goal.op != "=" else min(self.seconds(), self.shared.light_seconds)
        theorem = kernel.arith(plain, *facts, *lemmas, seconds=seconds)
        return backwards(simpler, theorem)

    def _reduce(self, goal: Term) -> Theorem:
        """Ask z3, with each comparison reduced."""
        equivalence = self.steadily(lambda: order.all_reduced(self, goal))
        plain = result(equivalence)
        with suppress(NotProved):
            ways = (partial(roots.by_shown_roots, self, plain), partial(self._squared, plain))
            return backwards(equivalence, first_proof(ways))
        facts = [fact.conclusion for fact in self.facts_about(plain, hard=True)]
        hints = self.steadily(lambda: list(self._hints(plain, facts)))
        return backwards(equivalence, self._decide(plain, True, *hints))

    def _hints(self, goal: Term, facts: list[Term]) -> Iterator[Theorem]:
        """What z3 cannot see for itself of the exponentials and logarithms in a reduced goal and its facts."""
        yield from (order.all_reduced(self, fact) for fact in facts if order.has_exponential(*sides_in(fact)))
        yield from roots.values_at_roots(self, goal)
        for relation in relations_in(both(goal, *facts)):
            yield from order.exponentiated(self, relation)

    def _squared(self, goal: Term) -> Theorem:
        """A light attempt, after squaring away any roots."""
        if _is_reflexive(goal) or not order.square_roots(*sides_in(goal)):
            return self.prove(goal, hard=False)
        equivalence = self.steadily(lambda: order.all_reduced(self, goal, squaring=True))
        return backwards(equivalence, self.prove(result(equivalence), hard=False))

    def _by_cases(self, goal: Term) -> Theorem:
        """Split on the first piecewise test, or sign under an absolute value, that is still open."""
        plain = value_of(goal, simplified(self, goal))
        for part in parts(plain) if self.cases < MAX_CASES else ():
            test = part.args[0] if part.op == "if" else at_most(0, part.args[0]) if part.op == "abs" else None
            if test is not None and test not in self.known and negated(test) not in self.known:
                cases = [self.prove(implies(case, goal)) for case in (test, negated(test))]
                return kernel.arith(goal, *cases, seconds=self.seconds())
        raise NotProved("there are no cases")

    def _both_ways(self, goal: Term) -> Theorem:
        """Each side, once assumed, says where the other need be defined."""
        a, b = goal.args
        if self.holds(*domain_of(goal)):
            raise NotProved("it would be the same attempt again")
        return kernel.arith(goal, self.prove(implies(a, b)), self.prove(implies(b, a)), seconds=self.seconds())


def _is_reflexive(goal: Term) -> bool:
    return goal.op == "iff" and goal.args[0] == goal.args[1]


def _is_worth_trying_whole(equation: Term) -> bool:
    """Whether it has an exponential of a name, and no sum or integral that a second attempt would work out again."""
    operations = {part.op for part in parts(equation) if part.op != "exp" or part.names}
    return "exp" in operations and operations.isdisjoint(("sum", "product", "integral"))


@lru_cache(maxsize=4096)
def _by_arb(claim: Term) -> tuple[bool | None, Theorem | None]:
    """What Arb makes of a claim about numbers, and its theorem if it is true."""
    if claim.op in INEQUALITIES:  # most are true, so the kernel is asked at once
        with suppress(NotProved):
            return True, kernel.ball(claim)
    truth = Formula(claim).holds()
    return truth, kernel.ball(claim) if truth else None
