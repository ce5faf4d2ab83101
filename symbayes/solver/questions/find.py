"""Inverse questions: the number of samples, separation, prior or loss at which a result reaches a target."""

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from sympy import Contains, Expr, Float, Ge, Gt, Le, Lt, Rational, S, Symbol, ceiling

from symbayes.messages import InputError, Message, say
from symbayes.problem.distribution import x
from symbayes.problem.entries import MAX_SAMPLES, settings
from symbayes.problem.models import quantity
from symbayes.problem.problem import Problem
from symbayes.proof.balls import Formula
from symbayes.solver.claims import Claim
from symbayes.solver.facts import Facts
from symbayes.solver.forms import tidy
from symbayes.solver.numbers import Enclosed, is_exact, sign, value
from symbayes.solver.questions.answer import Answer, named, stated
from symbayes.solver.questions.inverse import candidates, in_upper_tails, put_in
from symbayes.solver.questions.variants import assuming, formula_of, fresh, numbers_of
from symbayes.solver.roots import Root
from symbayes.solver.solution import Solution
from symbayes.solver.solve import solve
from symbayes.solver.space import Unsolved
from symbayes.solver.working import equal, worked

_GOAL = re.compile(r"(.+?)(?:\s*[:：]\s*|\s+for\s+)(.+?)\s*(<=|>=|==?|<|>|≤|≥)\s*(.+)")
_RELATIONS = {"<=": Le, "≤": Le, "<": Lt, ">=": Ge, "≥": Ge, ">": Gt}

DECADES = 12  # real values are tried from 10^-DECADES to 10^DECADES in size
MAX_SCANNED = 300  # whole values tried one by one, where the result need not move one way
NUMERIC_DIGITS = 8


@dataclass(frozen=True)
class Search:
    """One result of a problem, as a function of one free parameter."""

    problem: Problem
    unknown: Symbol
    result: str

    @cached_property
    def general(self) -> Solution:
        return solve(self.problem)

    @cached_property
    def formula(self) -> Expr | None:
        return formula_of(self.general, self.result)

    @property
    def whole(self) -> bool:
        return Contains(self.unknown, S.Integers, evaluate=False) in self.problem.assumptions

    def branch(self, point: Expr) -> Expr | None:
        """The formula that holds at this value, if there is one."""
        for case in self.general.cases or (self.general,):
            if Formula(case.when).holds({self.unknown: point}, 128):
                return numbers_of(case).get(self.result)
        return None

    def allows(self, point: Expr) -> bool:
        own = (one for one in self.problem.assumptions if one.free_symbols == {self.unknown})
        return all(Formula(one).holds({self.unknown: point}, 128) for one in own)

    def at(self, point: Expr) -> Expr | None:
        """The result at this value, or None where it has none."""
        with suppress(InputError, Unsolved):
            if (branch := self.branch(point)) is None or self.whole:
                found = numbers_of(solve(self.problem, {self.unknown: point})).get(self.result)
            else:
                found = branch.xreplace({self.unknown: point})
            if found is not None and math.isfinite(value(found)):
                return found
        return None


def answer(solution: Solution, text: str | None) -> Answer:
    if (goal := _GOAL.fullmatch(text or "")) is None:
        raise InputError(say("Write the unknown and the target, such as “{example}”.", example="n: error <= 0.01"))
    name, typed, relation, target = goal[1].strip(), goal[2], _RELATIONS.get(goal[3]), quantity(goal[4])
    search = _search(solution.problem, name, typed)
    if len(search.problem.parameters) > 1 or target.free_symbols:
        found, lines, claims = _as_formula(search, target, relation)
    elif search.whole:
        found, lines, claims = _least_whole(search, target, relation or Le)
    else:
        found, lines, claims = _all_real(search, target, relation)
    results = {name if name.casefold() == "samples" else search.unknown.name: found[0] if len(found) == 1 else found}
    basis = None if search.formula is None else search.general
    title = say(
        "The {unknown} at which {result} reaches {target}", unknown=search.unknown, result=search.result, target=target
    )
    return Answer(title, results, tuple(lines), tuple(claims), search.problem.assumptions, basis)


Found = tuple[tuple[Expr, ...], list[Message], list[Claim]]


def _search(problem: Problem, name: str, result: str) -> Search:
    if name.casefold() == "samples":
        unknown = problem.samples if problem.samples is not None and problem.samples.is_Symbol else fresh("n", problem)
        counting = (Contains(unknown, S.Integers, evaluate=False), Ge(unknown, 1))
        problem = assuming(problem.changed(samples=unknown), *counting)
    else:
        (unknown,) = settings({name: 0}, problem.parameters)
    known = ["risk", "error", "threshold", "boundary", "mahalanobis", "randomize"]
    known += [f"{key}.{one.name}" for key in ("class_error", "least_favourable_prior") for one in problem.classes]
    known += [f"action_probability.{action.name}" for action in problem.actions]
    return Search(problem, unknown, named({one: one for one in known}, result.replace("boundaries", "boundary")))


def _as_formula(search: Search, target: Expr, relation: type | None) -> Found:
    """With other parameters free, only a closed form will do, and it must be the only one that the assumptions allow."""
    facts, unknown, formula = Facts(search.problem.assumptions), search.unknown, search.formula
    found = (
        []
        if formula is None or not formula.has(unknown)
        else list(map(tidy, candidates(in_upper_tails(formula), target, unknown)))
    )
    side = facts.known(unknown)
    found = [one for one in found if side is None or facts.known(one) != -side]
    if len(found) != 1:
        raise InputError(say("It has no single closed form. Give values to the other free parameters."))
    assert formula is not None
    least = ceiling(found[0]) if search.whole else found[0]
    line = say("Where it can be reached at all, the target is reached at {equation}.", equation=equal(unknown, least))
    claim = Claim(equal(put_in(formula, unknown, found[0]), target), say("Put the value into the formula."))
    return (least,), [line], [claim]


def _least_whole(search: Search, target: Expr, relation: type) -> Found:
    def meets(count: int) -> bool:
        if (found := search.at(S(count))) is None:
            raise InputError(_no_result(search, S(count)))
        return bool(relation(sign(found - target) or 0, 0))

    problem = search.problem
    falls = search.result == "risk" or (search.result == "error" and problem.criterion == "min-error")
    falls |= problem.constraint is not None and problem.constraint.randomize and search.result.startswith("class_error")
    if search.unknown == problem.samples and falls and relation in (Le, Lt):
        # One more sample can be ignored, so it never makes the best rule worse.
        limit, count = MAX_SAMPLES, _first(meets, 1)
    else:
        limit, count = MAX_SCANNED, next((n for n in range(MAX_SCANNED + 1) if search.allows(S(n)) and meets(n)), None)
    if count is None:
        raise InputError(
            say("No whole {unknown} up to {limit} reaches the target.", unknown=search.unknown, limit=limit)
        )
    lines, claims = [say("The least is {equation}.", equation=equal(search.unknown, S(count)))], []
    for n in (count - 1, count):
        if search.allows(S(n)) and (found := search.at(S(n))) is not None:
            line = say(
                "At {equation}, {result} is {value}.",
                equation=equal(search.unknown, S(n)),
                result=search.result,
                value=stated(found),
            )
            reached = relation(found, target, evaluate=False)
            lines.append(line)
            claims.append(Claim(reached if n == count else reached.negated, line, trials=({},)))
    return (S(count),), lines, claims


def _first(meets: Callable[[int], bool], start: int) -> int | None:
    high = start
    while not meets(high):
        if high == MAX_SAMPLES:
            return None
        high = min(2 * high, MAX_SAMPLES)
    return bisect_left(range(high), True, lo=high // 2 + 1, key=meets)


def _all_real(search: Search, target: Expr, relation: type | None) -> Found:
    tried = [(point, search.at(point)) for point in _grid(search) if search.allows(point)]
    signs = [(point, None if found is None else sign(found - target) or 0) for point, found in tried]
    if all(side is None for _, side in signs):
        raise InputError(_no_result(search, tried[len(tried) // 2][0] if tried else S.Zero))
    found, lines, claims = [], [], []
    for low, high, side in _brackets(signs):
        if (root := low if low == high else _root(search, target, low, high, side)) is None:
            continue
        found.append(root)
        lines.append(
            say(
                "{result} is {target} at {equation}.",
                result=search.result,
                target=target,
                equation=worked(search.unknown, root),
            )
        )
        if relation is not None and side:
            above = bool(relation(side, 0))
            lines.append(
                say("The target is met just above that value.")
                if above
                else say("The target is met just below that value.")
            )
        if is_exact(root) and (branch := search.branch(high)) is not None:
            claims.append(
                Claim(equal(put_in(branch, search.unknown, root), target), say("Put the value into the formula."))
            )
        else:
            reason = say("Narrow an interval at whose ends the result is on opposite sides of the target.")
            claims.append(
                Claim(worked(search.unknown, root), reason, result=(search.unknown, root), beyond_kernel=True)
            )
    if not found:
        values = [value(one) for _, one in tried if one is not None]
        message = say(
            "No {unknown} reaches the target. Over the values tried, {result} runs from {low} to {high}.",
            unknown=search.unknown,
            result=search.result,
            low=f"{min(values):.4g}",
            high=f"{max(values):.4g}",
        )
        raise InputError(message)
    return tuple(found), lines, claims


def _grid(search: Search) -> list[Expr]:
    """Values of every size, closer together around 1 and where a formula makes them cheap, and near each stated limit."""
    steps = 3 if search.formula is not None else 1
    sizes = [Rational(f"{10 ** (k / steps):.2g}") for k in range(-DECADES * steps, DECADES * steps + 1)]
    sizes += [Rational(k, 10 * steps) for k in range(1, 10 * steps)] + [S(2), S(3), S(5)]
    limits = {side for one in search.problem.assumptions if one.is_Relational for side in one.args if side.is_Rational}
    near = (limit + side * size for limit in limits for size in sizes if size < 1 for side in (-1, 1))
    return sorted({*near, *sizes, *(-size for size in sizes), *limits, S.Zero})


def _brackets(signs: list[tuple[Expr, int | None]]) -> Iterator[tuple[Expr, Expr, int]]:
    """Each interval over which the sign changes, or point at which it is 0, and the sign after it."""
    for (low, before), (high, after) in pairwise([(S.NaN, None), *signs, (S.NaN, None)]):
        if before == 0:
            yield low, low, after or 0
        elif before and after and before != after:
            yield low, high, after


def _root(search: Search, target: Expr, low: Expr, high: Expr, slope: int) -> Expr | None:
    """The value between two at which the result is the target, or None if it only jumps across."""
    from scipy.optimize import brentq

    def miss(point: float) -> float:
        if (found := search.at(Rational(f"{point:.13g}"))) is None:
            raise InputError(_no_result(search, Float(point)))
        return value(found - target)

    point = brentq(miss, float(low), float(high), xtol=1e-300, rtol=1e-12)
    if abs(miss(point)) > 1e-6 * max(abs(value(target)), min(abs(miss(float(end))) for end in (low, high))):
        return None
    near = [Rational(f"{point + side * 1e-9 * abs(point):.13g}") for side in (-1, 1)]
    if (branch := search.branch(near[0])) is None or branch != search.branch(near[1]):
        return Float(f"{point:.{NUMERIC_DIGITS}g}")
    for candidate in candidates(in_upper_tails(branch), target, search.unknown):
        with suppress(Unsolved):
            if near[0] < value(candidate) < near[1]:
                return tidy(candidate)
    return Enclosed(Root((branch - target).xreplace({search.unknown: x}), *near, slope))


def _no_result(search: Search, point: Expr) -> Message:
    return say(
        "The problem has no {result} at {equation}.", result=search.result, equation=equal(search.unknown, point)
    )
