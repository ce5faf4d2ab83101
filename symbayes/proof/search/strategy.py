"""The order in which the tactics are tried, cheapest first."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import pairwise

from symbayes.proof import kernel
from symbayes.proof.algebra import atoms
from symbayes.proof.kernel import Theorem
from symbayes.proof.search import integrals, series
from symbayes.proof.search.context import Context, first_proof, joined, result
from symbayes.proof.search.functions import function_step
from symbayes.proof.search.instances import instances_for
from symbayes.proof.search.lemmas import lemmas_for
from symbayes.proof.search.normal import Quotient, equated, is_closed, relations_in, scaled, simplified, total, value_of
from symbayes.proof.search.order import exponentiated, reduced
from symbayes.proof.terms import (
    BINDERS,
    FORMULAS,
    FUNCTIONS,
    RELATIONS,
    NotProved,
    Term,
    at_most,
    body_at,
    both,
    defined,
    implies,
    less,
    negated,
    parts,
)

MAX_CASE_DEPTH = 40  # of assumptions, beyond which no more cases are opened

_DEFINABLE = ("name", "apply", *BINDERS)


class Search(Context):
    def learn(self, theorem: Theorem) -> None:
        self.remember(theorem)
        self.forget_failures()
        claim = theorem.conclusion
        if claim.op == "and":
            for part in claim.args:
                self.learn(kernel.cut(kernel.assume(part), theorem))
        elif claim.op == "forall":
            self.general.append(theorem)
        else:
            self.facts.append(theorem)
            if claim.op == "=" and claim.args[0] != claim.args[1]:
                with suppress(NotProved):
                    self.define(theorem)

    def keep(self, theorem: Theorem) -> None:
        """Use a proved step from now on. It follows from the facts, so only what would be slow to find again is kept."""
        self.remember(theorem)
        claim = theorem.conclusion
        links = [each for each in (claim.args if claim.op == "and" else (claim,)) if each.op == "="]
        if links and all(a.args[1] == b.args[0] for a, b in pairwise(links)):
            sides = [links[0].args[0], *(link.args[1] for link in links)]
            for index, side in enumerate(sides[:-1]):
                if side.op in _DEFINABLE and side.op != "name" and not _occurs(side, sides[-1], self):
                    self.definitions[side] = joined(side, *map(self.prove, links[index:]))
            self.forget_failures()
        elif claim.op == "forall" or (claim.op in RELATIONS and not is_closed(claim)):
            self.learn(theorem)

    def sign_by_factors(self, term: Term) -> int | None:
        """The sign, if nothing is left once the factors of known sign are divided out and logarithms are taken."""
        equivalence = self.steadily(lambda: reduced(self, less(0, term)))
        return None if equivalence is None or (rest := result(equivalence).args[1]) == term else self.sign(rest)

    def define(self, equation: Theorem) -> None:
        """Solve an equation for one of its unknowns, which from then on is replaced."""
        left, right = equation.conclusion.args
        if left.op == "apply" and left not in self.definitions and not _occurs(left, right, self):
            self.definitions[left] = equation
            return
        equation = self._rewritten(equation)
        left, right = equation.conclusion.args
        summands = Quotient(self, left - right).summands()
        for coefficient, unknown in sorted(summands, key=lambda each: each[1] != left):
            rest = total([scaled(-c / coefficient, other) for c, other in summands if other != unknown])
            if (
                unknown.op in _DEFINABLE
                and not _occurs(unknown, rest, self)
                and not rest.names & {*self.shared.indexes} - unknown.names
            ):
                self.definitions[unknown] = self.settle(kernel.algebra(unknown, rest, equation))
                self.forget_failures()
                return

    def step(self, atom: Term) -> Theorem | None:
        if atom.op in ("sum", "product"):
            return series.step(self, atom)
        if atom.op in ("integral", "derivative"):
            return integrals.step(self, atom)
        return function_step(self, atom) if atom.op in (*FUNCTIONS, "apply", "if") else None

    def attempt(self, goal: Term, hard: bool) -> Theorem:
        if goal.op == "and":
            return kernel.conjoin(*(self.prove(part, hard) for part in goal.args))
        if goal.op == "implies":
            return kernel.discharge(self.assuming(goal.args[0]).prove(goal.args[1], hard), goal.args[0])
        if goal.op == "forall":
            inner, point = self.within(None)
            return kernel.generalise(inner.prove(body_at(goal, point), hard), point)
        for instance in instances_for(self, goal) if self.general else ():
            self.learn(instance)
        if goal in self.known:
            return self.prove(goal)
        if goal.op == "=" and goal.args[0] == goal.args[1]:
            return series.existence(self, goal.args[0]) if goal.args[0].op in BINDERS else kernel.rewrite(goal.args[0])
        return first_proof(lambda tactic=tactic: self.settle(tactic(), hard) for tactic in self.tactics(goal, hard))

    def tactics(self, goal: Term, hard: bool) -> Iterator[Callable[[], Theorem]]:
        if is_closed(goal):
            if goal.op != "=":
                yield partial(kernel.ball, goal)
            with suppress(NotProved):
                kernel.ball(negated(goal)) if goal.op != "=" else _quickly_false(goal)
                yield from [partial(self._decide, goal, hard)] if hard and self.facts else []
                return
        if goal.op == "=":
            yield partial(kernel.algebra, *goal.args)
            yield partial(equated, self, *goal.args)
        if not hard:
            yield partial(self._decide, goal, hard)
            return
        if any(part.op in ("exp", "log") for part in parts(goal)):
            yield partial(self._reduce, goal)
            yield partial(self._decide, goal, hard)
        else:
            yield partial(self._decide, goal, hard)
            yield partial(self._reduce, goal)
        yield partial(series.pointwise, self, goal)
        yield partial(self._by_cases, goal)
        if goal.op == "iff":
            yield partial(self._both_ways, goal)

    def _decide(self, goal: Term, hard: bool, *extra: Theorem) -> Theorem:
        """Ask z3, with the goal and the facts that bear on it in normal form."""
        simpler, facts = self.steadily(lambda: (simplified(self, goal), self._facts_about(goal, hard)))
        plain = value_of(goal, simpler)
        facts += [*extra, *self.existing(plain)]
        formulas = [plain, *(fact.conclusion for fact in facts)]
        lemmas = lemmas_for(formulas)
        seconds = self.seconds() / 3 if hard else min(self.seconds(), self.shared.light_seconds)
        theorem = kernel.arith(plain, *facts, *lemmas, seconds=seconds)
        return theorem if simpler is None else _backwards(simpler, theorem)

    def _facts_about(self, goal: Term, everything: bool) -> list[Theorem]:
        keys, chosen, others = set(_keys(goal)), [], self.facts
        while linked := [fact for fact in others if not keys.isdisjoint(_keys(fact.conclusion))]:
            others = [fact for fact in others if fact not in linked]
            chosen += linked
            keys.update(*(_keys(fact.conclusion) for fact in linked))
        chosen += others if everything and not keys else [fact for fact in others if not _keys(fact.conclusion)]
        return [each for fact in chosen for each in self._normal_fact(fact)]

    def _normal_fact(self, fact: Theorem) -> list[Theorem]:
        """The fact in normal form, with what it says of its own domain, which rewriting may lose."""
        claim = fact.conclusion
        if all(atom.op == "name" and atom not in self.definitions for atom in _atoms(claim)):
            return [fact]
        self.refresh()
        if fact not in self.normal_facts:
            edition, self.normal_facts[fact] = self.shared.edition, [fact]  # as it stands, while it is being rewritten
            defines = claim.op == "=" and self.definitions.get(claim.args[0]) is fact
            domain = [each for side in claim.args for each in side.domain] if claim.op in RELATIONS else []
            found = [*(() if defines else (fact,)), *map(self.prove, domain)]
            normal = [self._rewritten(each) for each in found]
            if edition != self.shared.edition:
                return normal
            self.normal_facts[fact] = normal
            if normal != found:
                self.failed.clear()
        return self.normal_facts.get(fact, [fact])

    def _rewritten(self, fact: Theorem) -> Theorem:
        with suppress(NotProved):
            if (simpler := simplified(self, fact.conclusion)) is not None:
                return self.settle(kernel.cut(kernel.detach(simpler), fact))
        return fact

    def existing(self, formula: Term) -> list[Theorem]:
        """That the sums and integrals in a formula exist, as far as that is known."""
        claims = [defined(part) for part in parts(formula) if part.op in BINDERS and part.op not in FORMULAS]
        return [self.prove(claim) for claim in claims if claim in self.known]

    def _reduce(self, goal: Term) -> Theorem:
        """Ask z3, with each comparison reduced."""

        def reductions(formula: Term) -> list[Theorem]:
            return [each for relation in dict.fromkeys(relations_in(formula)) if (each := reduced(self, relation))]

        hidden = [fact.conclusion for fact in self._facts_about(goal, False) if _has_exponential(fact.conclusion)]
        own, others = self.steadily(lambda: (reductions(goal), reductions(both(*hidden))))
        equivalence = kernel.rewrite(goal, *own)
        plain = result(equivalence)
        try:
            return _backwards(equivalence, self._decide(plain, True, *others))
        except NotProved:
            formulas = both(plain, *(fact.conclusion for fact in self._facts_about(goal, False)))
            extra = self.steadily(lambda: [each for r in relations_in(formulas) for each in exponentiated(self, r)])
            if not extra:
                raise
        return _backwards(equivalence, self._decide(plain, True, *others, *extra))

    def _by_cases(self, goal: Term) -> Theorem:
        plain = value_of(goal, simplified(self, goal))
        for part in parts(plain) if len(self.given) < MAX_CASE_DEPTH else ():
            test = part.args[0] if part.op == "if" else at_most(0, part.args[0]) if part.op == "abs" else None
            if test is not None and test not in self.known and negated(test) not in self.known:
                cases = [self.prove(implies(case, goal)) for case in (test, negated(test))]
                return kernel.arith(goal, *cases, seconds=self.seconds())
        raise NotProved("there are no cases")

    def _both_ways(self, goal: Term) -> Theorem:
        a, b = goal.args
        if self.holds(*(each for relation in relations_in(goal) for side in relation.args for each in side.domain)):
            if not any(part.op in BINDERS for part in parts(goal)):
                raise NotProved("it would be the same attempt again")
        return kernel.arith(goal, self.prove(implies(a, b)), self.prove(implies(b, a)), seconds=self.seconds())


def _backwards(equivalence: Theorem, theorem: Theorem) -> Theorem:
    """From φ ↔ ψ and ψ to φ."""
    if equivalence.conclusion.args[0] == theorem.conclusion:
        return theorem
    return kernel.cut(kernel.detach(joined(theorem.conclusion, equivalence)), theorem)


def _quickly_false(equation: Term) -> None:
    from symbayes.proof.balls import Formula

    if Formula(equation).holds() is not False:
        raise NotProved("it may be true")


def _atoms(formula: Term) -> list[Term]:
    return atoms(*(side for relation in relations_in(formula) for side in relation.args))


def _has_exponential(formula: Term) -> bool:
    return any(atom.op == "exp" and not is_closed(atom) for atom in _atoms(formula))


@lru_cache(maxsize=4096)
def _keys(term: Term) -> frozenset[object]:
    """The names and functions in a term. A fact that shares none with the goal, even through others, is of no use."""
    own = {term} if term.op == "name" else {term.value} if term.op == "apply" else ()
    return frozenset(own).union(*map(_keys, term.args))


def _occurs(unknown: Term, term: Term, context: Context) -> bool:
    if unknown in term.names or unknown in (inside := parts(term)):
        return True
    return any(
        _occurs(unknown, result(context.definitions[part]), context) for part in inside if part in context.definitions
    )
