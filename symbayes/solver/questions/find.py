"""Inverse questions: the number of samples, separation, prior or loss at which a result reaches a target."""

import re
from collections.abc import Iterator

from sympy import Contains, Expr, Float, Ge, Gt, Implies, Le, Lt, S, ceiling

from symbayes.messages import InputError, Message, say
from symbayes.notation.textbook import ClassError, Prior, Taken
from symbayes.problem.entries import settings
from symbayes.problem.models import quantity
from symbayes.solver.claims import Claim
from symbayes.solver.explain.names import Names
from symbayes.solver.facts import Facts
from symbayes.solver.forms import tidy
from symbayes.solver.numbers import is_exact
from symbayes.solver.questions.answer import Answer, named, stated
from symbayes.solver.questions.find_formula import candidates, in_upper_tails
from symbayes.solver.questions.find_search import Search, least_whole, real_crossings
from symbayes.solver.questions.variants import assuming, fresh
from symbayes.solver.solution import Solution
from symbayes.solver.working import equal, worked

_GOAL = re.compile(r"(\S+?)(?:\s*[:：]\s*|\s+for\s+)([^<>=≤≥]+)(<=|>=|==?|<|>|≤|≥)(.+)")
_RELATIONS = {"<=": Le, "≤": Le, "<": Lt, ">=": Ge, "≥": Ge, ">": Gt}

Found = tuple[list[Expr], list[Message], list[Claim]]


def answer(solution: Solution, text: str | None) -> Answer:
    if (goal := _GOAL.fullmatch(text or "")) is None:
        raise InputError(say("Write the unknown and the target, such as “{example}”.", example="n: error <= 0.01"))
    search, relation = _search(solution, goal[1], goal[2].strip(), quantity(goal[4])), _RELATIONS.get(goal[3])
    if len(search.problem.parameters) > 1 or search.target.free_symbols:
        found, lines, claims = _as_formula(search)
    else:
        found, lines, claims = _as_whole(search, relation or Le) if search.whole else _as_real(search, relation)
    name = "samples" if goal[1].casefold() == "samples" else search.unknown.name
    results = {name: found[0] if len(found) == 1 else tuple(found)}
    goal_fields = {"unknown": search.unknown, "result": search.symbol, "target": search.target}
    title = say("The value of {unknown} at which {result} reaches {target}", **goal_fields)
    last = found[-1]
    basis = (
        None if search.formula is None or last.has(Float) else search.case(last) if last.is_number else search.general
    )
    return Answer(title, results, tuple(lines), tuple(claims), search.problem.assumptions, basis)


def _search(solution: Solution, name: str, result: str, target: Expr) -> Search:
    problem = solution.problem
    if name.casefold() == "samples":
        unknown = problem.samples if problem.samples is not None and problem.samples.is_Symbol else fresh("n", problem)
        counting = (Contains(unknown, S.Integers, evaluate=False), Ge(unknown, 1))
        problem = assuming(problem.changed(samples=unknown), *counting)
    else:
        (unknown,) = settings({name: 0}, problem.parameters)
    symbols = _symbols(Names(solution))
    key = named({one: one for one in symbols} | {"boundaries": "boundary"}, result)
    return Search(problem, unknown, key, symbols[key], target)


def _symbols(names: Names) -> dict[str, Expr]:
    """Each result that may be aimed at, and its letter."""
    classes, actions = (tuple(enumerate(group, 1)) for group in (names.solution.classes, names.solution.actions))
    return {
        "risk": names.risk,
        "error": names.error,
        "threshold": names.threshold,
        "boundary": names.free("t", "tau"),
        "mahalanobis": names.free("Delta", "r"),
        "randomize": names.chance,
        **{f"class_error.{name}": ClassError(j) for j, name in classes},
        **{f"least_favourable_prior.{name}": Prior(j) for j, name in classes},
        **{f"action_probability.{name}": Taken(i) for i, name in actions},
    }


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
    return [least], [line], [_confirmed(search, formula, found[0])]


def _as_whole(search: Search, relation: type) -> Found:
    least = S(least_whole(search, relation))
    lines, claims = [say("The least is {equation}.", equation=equal(search.unknown, least))], []
    for count in (least - 1, least):
        if search.allows(count) and (found := search.at(count)) is not None:
            where, reached = equal(search.unknown, count), relation(found, search.target, evaluate=False)
            line = say("At {equation}, {result} is {value}.", equation=where, result=search.symbol, value=stated(found))
            lines.append(line)
            claims.append(Claim(reached if count == least else reached.negated, line, trials=({},)))
    return [least], lines, claims


def _as_real(search: Search, relation: type | None) -> Found:
    crossings = real_crossings(search)
    lines = [line for point, after in crossings for line in _crossing_lines(search, point, after, relation)]
    points = [point for point, _ in crossings]
    return points, lines, [_confirmed(search, None if one.has(Float) else search.branch(one), one) for one in points]


def _crossing_lines(search: Search, point: Expr, after: int, relation: type | None) -> Iterator[Message]:
    where = worked(search.unknown, point)
    yield say("At {equation}, {result} is {value}.", equation=where, result=search.symbol, value=search.target)
    if relation is not None and after and relation(after, 0):
        yield say("The target is met just above that value.")
    elif relation is not None and after:
        yield say("The target is met just below that value.")


def _confirmed(search: Search, formula: Expr | None, point: Expr) -> Claim:
    unknown = search.unknown
    if formula is None:
        reason = say("Narrow an interval at whose ends the result is on opposite sides of the target.")
        return Claim(worked(unknown, point), reason, result=(unknown, point), beyond_kernel=True)
    reached = equal(formula, search.target)
    if is_exact(point):
        reason = say("Put the value into the formula for {result}.", result=search.symbol)
        return Claim(Implies(equal(unknown, point), reached, evaluate=False), reason)
    reason = say(
        "Solving this equation for {result} numerically gives {value}.",
        result=search.symbol,
        value=worked(unknown, point),
    )
    return Claim(reached, reason, beyond_kernel=True, trials=({unknown: point},))
