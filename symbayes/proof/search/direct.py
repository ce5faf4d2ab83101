"""Quick searches for short steps from chosen facts, which take sums and integrals as they stand."""

from collections.abc import Callable, Iterator
from functools import partial

from symbayes.proof import kernel
from symbayes.proof.algebra import atoms
from symbayes.proof.kernel import Theorem
from symbayes.proof.search import order, series
from symbayes.proof.search.binders import pointwise
from symbayes.proof.search.integrals import derived
from symbayes.proof.search.lemmas import lemmas_for
from symbayes.proof.search.rules import joined
from symbayes.proof.search.strategy import Search
from symbayes.proof.terms import BINDERS, NotProved, Term


class Rewriting(Search):
    """Unfolds definitions and uses the laws of functions."""

    def step(self, atom: Term) -> Theorem | None:
        return None if atom.op in BINDERS else super().step(atom)

    def tactics(self, goal: Term, hard: bool) -> Iterator[Callable[[], Theorem]]:
        if goal.op == "iff":
            yield partial(self._rescaled, goal)
        yield from super().tactics(goal, hard)

    def _rescaled(self, goal: Term) -> Theorem:
        """From A ↔ B to A ↔ C, where C is B times something positive. No solver need then multiply anything."""
        for fact in self.facts:
            if fact.op == "iff" and fact.args[0] == goal.args[0]:
                links = (order.all_reduced(self, claim.args[1]) for claim in (fact, goal))
                return joined(goal.args[0], self.prove(fact), *links)
        raise NotProved("no fact has the same left side")


class Direct(Search):
    """Uses arithmetic alone, and passes from every point to a sum or an integral."""

    def define(self, equation: Theorem) -> bool:
        return False

    def tactics(self, goal: Term, hard: bool) -> Iterator[Callable[[], Theorem]]:
        binders = [atom for atom in atoms(*goal.args) if atom.op in BINDERS] if goal.op in ("=", "<=") else []
        if goal.op == "=" and not binders:
            yield partial(kernel.algebra, goal.args[0], goal.args[1])
        yield partial(self._arithmetic, goal)
        if binders:
            yield partial(pointwise, self, goal)
            yield partial(self._evaluating, goal, binders[0])

    def _evaluating(self, goal: Term, binder: Term) -> Theorem:
        value = derived(self, binder) if binder.op == "derivative" else series.one_term(self, binder)
        if value is None:
            raise NotProved("its value is not known")
        return self._arithmetic(goal, self.settle(value))

    def _arithmetic(self, goal: Term, *extra: Theorem) -> Theorem:
        lemmas = lemmas_for([goal, *self.facts])
        return kernel.arith(
            goal, *map(self.prove, self.facts), *extra, *self.existing(goal), *lemmas, seconds=self.seconds()
        )
