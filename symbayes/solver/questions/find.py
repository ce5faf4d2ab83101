"""Inverse questions: the number of samples, separation, prior or loss at which a result reaches a target."""

import re
from collections.abc import Iterator

from sympy import Contains, Expr, Ge, Gt, Le, Lt, S, ceiling

from symbayes.messages import InputError, Message, say
from symbayes.problem.entries import settings
from symbayes.problem.models import quantity
from symbayes.problem.problem import Problem
from symbayes.solver.claims import Claim
from symbayes.solver.facts import Facts
from symbayes.solver.forms import tidy
from symbayes.solver.numbers import is_exact
from symbayes.solver.questions.answer import Answer, named, stated
from symbayes.solver.questions.inverse import candidates, in_upper_tails, put_in
from symbayes.solver.questions.search import Search, least_whole, real_crossings
from symbayes.solver.questions.variants import assuming, fresh
from symbayes.solver.solution import Solution
from symbayes.solver.working import equal, worked

_GOAL = re.compile(r"(\S+?)(?:\s*[:：]\s*|\s+for\s+)([^<>=≤≥]+)(<=|>=|==?|<|>|≤|≥)(.+)")
_RELATIONS = {"<=": Le, "≤": Le, "<": Lt, ">=": Ge, "≥": Ge, ">": Gt}

Found = tuple[list[Expr], list[Message], list[Claim]]


def answer(solution: Solution, text: str | None) -> Answer:
    if (goal := _GOAL.fullmatch(text or "")) is None:
        raise InputError(say("Write the unknown and the target, such as “{example}”.", example="n: error <= 0.01"))
    search, relation = _search(solution.problem, goal[1], goal[2].strip(), quantity(goal[4])), _RELATIONS.get(goal[3])
    if len(search.problem.parameters) > 1 or search.target.free_symbols:
        found, lines, claims = _as_formula(search)
    else:
        found, lines, claims = _as_whole(search, relation or Le) if search.whole else _as_real(search, relation)
    name = "samples" if goal[1].casefold() == "samples" else search.unknown.name
    results = {name: found[0] if len(found) == 1 else tuple(found)}
    goal_fields = {"unknown": search.unknown, "result": search.result, "target": search.target}
    title = say("The {unknown} at which {result} reaches {target}", **goal_fields)
    basis = None if search.formula is None else search.general
    return Answer(title, results, tuple(lines), tuple(claims), search.problem.assumptions, basis)


def _search(problem: Problem, name: str, result: str, target: Expr) -> Search:
    if name.casefold() == "samples":
        unknown = problem.samples if problem.samples is not None and problem.samples.is_Symbol else fresh("n", problem)
        counting = (Contains(unknown, S.Integers, evaluate=False), Ge(unknown, 1))
        problem = assuming(problem.changed(samples=unknown), *counting)
    else:
        (unknown,) = settings({name: 0}, problem.parameters)
    known = ["risk", "error", "threshold", "boundary", "mahalanobis", "randomize"]
    known += [f"{key}.{one.name}" for key in ("class_error", "least_favourable_prior") for one in problem.classes]
    known += [f"action_probability.{action.name}" for action in problem.actions]
    return Search(problem, unknown, named({one: one for one in known} | {"boundaries": "boundary"}, result), target)


def _as_formula(search: Search) -> Found:
    """With other parameters free, only a closed form will do, and it must be the only one of the right sign."""
    facts, unknown, formula = Facts(search.problem.assumptions), search.unknown, search.formula
    every = candidates(in_upper_tails(formula), search.target, unknown) if formula is not None else []
    side = facts.known(unknown)
    found = [one for one in map(tidy, every) if side is None or facts.known(one) != -side]
    if formula is None or len(found) != 1:
        raise InputError(say("It has no single closed form. Give values to the other free parameters."))
    least = ceiling(found[0]) if search.whole else found[0]
    line = say("Where it can be reached at all, the target is reached at {equation}.", equation=equal(unknown, least))
    return [least], [line], [_put_in(search, formula, found[0])]


def _as_whole(search: Search, relation: type) -> Found:
    least = S(least_whole(search, relation))
    lines, claims = [say("The least is {equation}.", equation=equal(search.unknown, least))], []
    for count in (least - 1, least):
        if search.allows(count) and (found := search.at(count)) is not None:
            where, reached = equal(search.unknown, count), relation(found, search.target, evaluate=False)
            line = say("At {equation}, {result} is {value}.", equation=where, result=search.result, value=stated(found))
            lines.append(line)
            claims.append(Claim(reached if count == least else reached.negated, line, trials=({},)))
    return [least], lines, claims


def _as_real(search: Search, relation: type | None) -> Found:
    crossings = real_crossings(search)
    lines = [line for point, after in crossings for line in _crossing_lines(search, point, after, relation)]
    claims = []
    for point, _ in crossings:
        if is_exact(point) and (branch := search.branch(point)) is not None:
            claims.append(_put_in(search, branch, point))
        else:
            reason = say("Narrow an interval at whose ends the result is on opposite sides of the target.")
            claims.append(
                Claim(worked(search.unknown, point), reason, result=(search.unknown, point), beyond_kernel=True)
            )
    return [point for point, _ in crossings], lines, claims


def _crossing_lines(search: Search, point: Expr, after: int, relation: type | None) -> Iterator[Message]:
    where = worked(search.unknown, point)
    yield say("At {equation}, {result} is {value}.", equation=where, result=search.result, value=search.target)
    if relation is not None and after and relation(after, 0):
        yield say("The target is met just above that value.")
    elif relation is not None and after:
        yield say("The target is met just below that value.")


def _put_in(search: Search, formula: Expr, point: Expr) -> Claim:
    return Claim(equal(put_in(formula, search.unknown, point), search.target), say("Put the value into the formula."))
