"""A rule on vectors in the textbook's terms: discriminant functions, boundaries and regions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Any

from sympy import Add, And, Basic, Eq, Expr, Gt, log

from symbayes.messages import say
from symbayes.notation.functions import symbol
from symbayes.notation.textbook import ConditionalRisk, ForAll, LikelihoodRatio
from symbayes.problem.distribution import x
from symbayes.problem.problem import Problem
from symbayes.solver.facts import Facts
from symbayes.solver.forms import ln, tidy
from symbayes.solver.odds import bands
from symbayes.solver.space import Table
from symbayes.solver.vectors.surfaces import Quadric, kind

# Past these, formulas are too long for anyone to read, and slow to write.
MAX_QUADRATIC_DIMENSION = 12
MAX_PAIRED_ACTIONS = 8

MEAN_OF_SAMPLES = say("In the boundaries and regions, the coordinates are those of the mean of the samples.")


@dataclass(frozen=True)
class Geometry:
    """`log_density(j)` and `log_ratio(j, k)` are for one sample, and None where they are not short quadratics.

    With repeated samples only linear ones are used, and the coordinates then stand for the samples' mean.
    """

    problem: Problem
    log_density: Callable[[int], Quadric | None]
    log_ratio: Callable[[int, int], Quadric | None]

    def results(self, costs: Table, facts: Facts) -> dict[str, Any]:
        """`discriminant` by class, and `boundary`: with more than two actions, by one action and then the other."""
        names = [action.name for action in self.problem.actions]
        boundary: dict[str, Any] = {}
        for one, other in self.neighbours(costs, facts):
            if (margin := self.margin(costs, one, other, facts)) is not None and margin.variable_part != 0:
                boundary.setdefault(names[one], {})[names[other]] = _described(margin, facts)
        if boundary and len(costs) == 2:
            boundary = boundary[names[0]][names[1]]
        return {
            name: found for name, found in (("discriminant", self.discriminants()), ("boundary", boundary)) if found
        }

    def discriminants(self) -> dict[str, Expr]:
        """g_j(x) = ln p(x|ω_j) + ln P(ω_j), with no term dropped."""
        if self.problem.samples not in (None, 1) or self.problem.criterion not in ("min-risk", "min-error"):
            return {}
        classes = [(one, self.log_density(j)) for j, one in enumerate(self.problem.classes) if one.prior != 0]
        return {one.name: form.formula + ln(one.prior) for one, form in classes if form is not None}

    def neighbours(self, costs: Table, facts: Facts) -> Iterable[tuple[int, int]]:
        """The pairs of actions whose regions may meet."""
        if len(costs) == 2 or len(self.problem.classes) > 2:
            return combinations(range(len(costs)), 2) if len(costs) <= MAX_PAIRED_ACTIONS else ()
        firsts = (band.actions[0] for band in bands(costs, facts))
        return sorted((min(pair), max(pair)) for pair in pairwise(firsts))

    def margin(self, costs: Table, one: int, other: int, facts: Facts) -> Quadric | None:
        """The function that is positive where one action beats the other, if only two classes settle that."""
        savings = [tidy(theirs - ours) for ours, theirs in zip(costs[one], costs[other], strict=True)]
        signs = [facts.known(saving) for saving in savings]
        if (signs.count(1), signs.count(-1), signs.count(None)) != (1, 1, 0):
            return None
        favours, opposes = signs.index(1), signs.index(-1)
        if (ratio := self._of_mean(favours, opposes)) is None:
            return None
        return ratio.plus(-ln(tidy(-savings[opposes] / savings[favours])) / (self.problem.samples or 1))

    def log_likelihood_ratio(self) -> Expr:
        """ln l(x) for two classes, written out if it can be."""
        ratio = self._of_mean(0, 1)
        return log(LikelihoodRatio(x)) if ratio is None else (self.problem.samples or 1) * ratio.formula

    def region(
        self, costs: Table, best: tuple[int, ...], rivals: Iterable[int], facts: Facts, densities: tuple[Expr, ...]
    ) -> Basic:
        """That the best actions tie, and beat the rest. `densities` is empty where they are too long to write."""
        action = best[0]
        if len(costs) <= MAX_PAIRED_ACTIONS:
            others = (rival for rival in rivals if costs[rival] != costs[action])
            leads = {rival: self._lead(costs, action, rival, facts, densities) for rival in others}
            if None not in leads.values():
                return And(*((Eq if k in best else Gt)(lead, 0, evaluate=False) for k, lead in leads.items()))
        i = symbol("i")
        return ForAll(ConditionalRisk(action + 1, x) <= ConditionalRisk(i, x), (i, 1, len(costs)))

    def _lead(self, costs: Table, action: int, rival: int, facts: Facts, densities: tuple[Expr, ...]) -> Expr | None:
        if (margin := self.margin(costs, action, rival, facts)) is not None:
            return margin.formula
        terms = zip(costs[rival], costs[action], densities, strict=False)
        return Add(*((theirs - ours) * density for theirs, ours, density in terms)) if densities else None

    def _of_mean(self, one: int, other: int) -> Quadric | None:
        ratio = self.log_ratio(one, other)
        return ratio if ratio is None or ratio.W is None or self.problem.samples in (None, 1) else None


def _described(margin: Quadric, facts: Facts) -> dict[str, Any]:
    described = {
        "kind": kind(margin, facts),
        "equation": Eq(margin.formula, 0, evaluate=False),
        "W": margin.W,
        "w": margin.w,
        "w0": margin.w0,
    }
    return {name: value for name, value in described.items() if value is not None}
