"""How facts are kept: an equation that can be solved becomes a definition, and the rest wait until z3 needs them."""

from contextlib import suppress
from functools import lru_cache
from itertools import pairwise

from symbayes.proof import kernel
from symbayes.proof.kernel import Theorem
from symbayes.proof.search.context import Context
from symbayes.proof.search.instances import instances_for
from symbayes.proof.search.normal import simplified
from symbayes.proof.search.quotient import scaled, total
from symbayes.proof.search.rules import consequence, joined, result
from symbayes.proof.search.shapes import is_closed
from symbayes.proof.terms import BINDERS, FORMULAS, RELATIONS, NotProved, Term, defined, parts, replace

_DEFINABLE = ("name", "apply", *BINDERS)
_PLAIN = ("number", "name", "apply", "add", "mul", "abs", "min", "max", "if", "pi", *FORMULAS)


class Informed(Context):
    """A context that can learn."""

    def learn(self, theorem: Theorem) -> None:
        self.remember(theorem)
        self.failed.clear()
        claim = theorem.conclusion
        if claim.op == "and":
            for part in claim.args:
                self.learn(consequence(part, theorem))
        elif claim.op == "forall":
            self.general.append(theorem)
        elif not (claim.op == "=" and self.define(theorem)):
            self.facts[claim] = None
        # Rewriting may lose what a relation says of its own domain.
        for side in claim.args if claim.op in RELATIONS else ():
            self.facts |= dict.fromkeys(each for each in side.domain if not is_closed(each))

    def consult(self, term: Term) -> None:
        for instance in instances_for(self, term) if self.general else ():
            self.learn(instance)

    def keep(self, theorem: Theorem) -> None:
        """Use a proved step from now on. From a = b = c, a and b are replaced by c."""
        self.remember(theorem)
        claim = theorem.conclusion
        links = [each for each in (claim.args if claim.op == "and" else (claim,)) if each.op == "="]
        if links and all(a.args[1] == b.args[0] for a, b in pairwise(links)):
            for index, link in enumerate(links):
                if (side := link.args[0]).op in _DEFINABLE and not self._occurs(side, links[-1].args[1]):
                    self.definitions[side] = joined(side, *map(self.prove, links[index:]))
        elif claim.op == "forall" or (claim.op in RELATIONS and not is_closed(claim)):
            self.learn(theorem)
        self.start_afresh()

    def define(self, equation: Theorem) -> bool:
        """Solve an equation for one of its unknowns, which from then on is replaced."""
        left, right = equation.conclusion.args
        if left.op in ("name", "apply") and self._is_free(left, right):
            return self._defined(left, equation)
        with suppress(NotProved):
            equation = self._rewritten(equation) if left != right else equation
            left, right = equation.conclusion.args
            summands = self.quotient(left - right).summands
            for coefficient, unknown in sorted(summands, key=lambda each: each[1] != left):
                rest = total([scaled(-c / coefficient, other) for c, other in summands if other != unknown])
                if unknown.op in _DEFINABLE and self._is_free(unknown, rest):
                    return self._defined(unknown, self.settle(kernel.algebra(unknown, rest, equation)))
        return False

    def _defined(self, unknown: Term, equation: Theorem) -> bool:
        self.definitions[unknown] = equation
        if unknown in self.normal or unknown.op == "name":
            self.start_afresh()
        return True

    def _is_free(self, unknown: Term, value: Term) -> bool:
        escaping = (value.names - unknown.names).intersection(self.shared.indexes)
        return unknown not in self.definitions and not escaping and not self._occurs(unknown, value)

    def _occurs(self, unknown: Term, term: Term) -> bool:
        return any(unknown in each.names or unknown in parts(each) for each in (term, self.unfolded(term)))

    def unfolded(self, term: Term) -> Term:
        """The term with every definition put in, as a guide to what it is about."""
        table = {
            part: self.unfolded(result(self.definitions[part])) for part in parts(term) if part in self.definitions
        }
        return replace(term, table) if table else term

    def substitution(self, term: Term) -> Theorem | None:
        """term = the same with every definition put in, and nothing else changed. None if none applies."""
        equations = [
            joined(part, definition, self.substitution(result(definition)))
            for part in parts(term)
            if (definition := self.definitions.get(part)) is not None
        ]
        return kernel.rewrite(term, *equations) if equations else None

    def facts_about(self, goal: Term, hard: bool) -> list[Theorem]:
        """The facts that are linked to the goal by its names and functions, in normal form.

        For a light question without exp, log and the like, a fact that would bring them in is left as it stands.
        """
        meanings = {fact: self.unfolded(fact) for fact in self.facts}
        light = not hard and _is_plain(goal)
        if light:
            plainest = ((fact, meaning if _is_plain(meaning) else fact) for fact, meaning in meanings.items())
            meanings = {fact: form for fact, form in plainest if _is_plain(form)}
        links = [form for form in meanings.values() if hard or _is_plain(form) or self._is_about_point(form)]
        keys = _linked_keys(goal, links)
        chosen = {fact: form for fact, form in meanings.items() if not keys or _keys(form) <= keys}
        return [
            self.prove(fact) if light and fact == form else self._normal_fact(fact) for fact, form in chosen.items()
        ]

    def _is_about_point(self, term: Term) -> bool:
        return not term.names.isdisjoint(self.shared.indexes)

    def unconstrained(self, term: Term) -> frozenset[Term]:
        """The names in a term of which no fact speaks."""
        return term.names.difference(*(self.unfolded(fact).names for fact in self.facts))

    def _normal_fact(self, claim: Term) -> Theorem:
        self.refresh()
        if claim not in self.normal_facts:
            edition, fact = self.edition, self.prove(claim)
            self.normal_facts[claim] = fact  # as it stands, while it is being rewritten
            normal = self._rewritten(fact)
            if normal is not fact and not _is_plain(claim):
                self.failed.clear()
            if edition == self.shared.edition:
                self.normal_facts[claim] = normal
            return normal
        return self.normal_facts[claim]

    def _rewritten(self, fact: Theorem) -> Theorem:
        with suppress(NotProved):
            if (simpler := simplified(self, fact.conclusion)) is not None:
                return self.settle(kernel.cut(kernel.detach(simpler), fact))
        return fact

    def existing(self, formula: Term) -> list[Theorem]:
        """That the sums and integrals in a formula exist, as far as that is known."""
        claims = [defined(part) for part in parts(formula) if part.op in BINDERS and part.op not in FORMULAS]
        return [self.prove(claim) for claim in claims if claim in self.known]


def _linked_keys(goal: Term, links: list[Term]) -> set[object]:
    """The goal's names and functions, with those of every formula that shares one, and so on."""
    keys = set(_keys(goal))
    while linked := [term for term in links if not keys.isdisjoint(_keys(term))]:
        links = [term for term in links if term not in linked]
        keys.update(*map(_keys, linked))
    return keys


@lru_cache(maxsize=4096)
def _keys(term: Term) -> frozenset[object]:
    """Its names and its undefined functions."""
    own = {term} if term.op == "name" else {term.value} if term.op == "apply" else ()
    return frozenset(own).union(*map(_keys, term.args))


@lru_cache(maxsize=4096)
def _is_plain(term: Term) -> bool:
    """Whether z3 understands all of it but some constants."""
    if term.op in _PLAIN or (term.op == "pow" and term.args[1].whole is not None):
        return all(map(_is_plain, term.args))
    return is_closed(term)
