"""The ROC curve: the best chance of a right decision under one class, for each error under the other."""

from functools import partial
from itertools import pairwise
from typing import Any

from sympy import Basic, Expr, Gt, Lt, Piecewise, Tuple, oo

from symbayes.messages import InputError, Message, say
from symbayes.notation.functions import Phi, Q
from symbayes.problem.entries import read_actions
from symbayes.problem.models import quantity
from symbayes.problem.parts import Constraint
from symbayes.problem.problem import Problem
from symbayes.solver.forms import tidy
from symbayes.solver.questions.answer import Answer, by_cases, stated
from symbayes.solver.questions.needs import index_of, two_classes, whole_models
from symbayes.solver.questions.roc_area import Area, curve_area, polygon_area
from symbayes.solver.questions.roc_polygon import Corners, corners
from symbayes.solver.questions.variants import assuming, bare, formula_of, fresh
from symbayes.solver.solution import Solution
from symbayes.solver.solve import solve
from symbayes.solver.working import brief

MAX_CORNERS = 40  # a longer list is not given


def answer(solution: Solution, text: str | None) -> Answer:
    problem = solution.problem
    two_classes(problem)
    whole_models(problem)
    held, level = _read(text, solution)
    alpha = fresh("alpha", problem) if level is None else level
    polygon = corners(solution, held)
    # A polygon's corners say more, and sooner, than a case for each of its sides.
    test = solve(_test(problem, held, alpha)) if polygon is None or level is not None else None
    results: dict[str, Any] = {}
    names = {"held": solution.classes[held], "other": solution.classes[1 - held]}
    if test is None:
        assert polygon is not None
        results |= {"detection": _through(polygon, alpha), "corners": polygon} if len(polygon) <= MAX_CORNERS else {}
        lines = [_polygon_line(polygon, **names)]
    elif (miss := formula_of(test, f"class_error.{names['other']}")) is not None:
        results["detection"] = _complement(miss)
        lines = by_cases(results["detection"], partial(_detection_line, level=alpha, **names))
    elif level is None:
        test, lines = None, [say("The curve has no closed form. Give a level, such as 0.05, to get one point of it.")]
    else:
        raise InputError(test.missing[0])
    if test is not None and level is not None and test.threshold not in (None, oo):
        results["threshold"] = test.threshold
        lines.append(say("Its threshold on the likelihood ratio is {value}.", value=stated(test.threshold)))
    area = curve_area(solution, results.get("detection"), alpha) if polygon is None else polygon_area(polygon)
    if area is not None:
        results |= {"area": area.value} | ({} if area.bound is None else {"error_bound": area.bound})
    claims = area.claims if area else ()
    return Answer(say("The ROC curve"), results, (*lines, _area_line(area)), claims, solution.assumptions, test)


def _detection_line(value: Basic, level: Expr, held: str, other: str) -> Message:
    return say(
        "With an error of {level} under “{held}”, the best test is right under “{other}” with probability {value}.",
        level=level,
        held=held,
        other=other,
        value=value,
    )


def _polygon_line(polygon: Corners, held: str, other: str) -> Message:
    if len(polygon) > MAX_CORNERS:
        return say(
            "The curve is a polygon with {count} corners. Give a level to get one point of it.", count=len(polygon)
        )
    return say(
        "The chance of being right under “{other}”, against the error under “{held}”, runs straight through {corners}.",
        held=held,
        other=other,
        corners=tuple(Tuple(*map(brief, corner)) for corner in polygon),
    )


def _area_line(area: Area | None) -> Message:
    if area is None:
        return say("The area has no closed form here. Give the free parameters values to get it.")
    if area.bound is None:
        return say("The area under the curve is {value}.", value=stated(area.value))
    return say(
        "The area under the curve is about {value}. Before rounding, it is off by at most {bound}.",
        value=stated(area.value),
        bound=area.bound,
    )


def _through(polygon: Corners, alpha: Expr) -> Expr:
    sides = (
        (low[1] + (high[1] - low[1]) / (high[0] - low[0]) * (alpha - low[0]), alpha <= high[0])
        for low, high in pairwise(polygon)
        if low[0] < high[0]
    )
    return Piecewise(*sides, evaluate=False)


def _read(text: str | None, solution: Solution) -> tuple[int, Expr | None]:
    """The class whose error is the curve's first coordinate, and the level if one point is wanted."""
    constraint = solution.problem.constraint
    name, colon, level = (text or "").replace("：", ":").rpartition(":")
    if not colon and level and (level in solution.classes or level[0] not in ".0123456789"):
        name, level = level, ""
    held = index_of(name.strip(), solution.classes) if name else 1 if constraint is None else constraint.hold
    if not level.strip():
        return held, None
    if not ((found := quantity(level)).is_number and 0 < found < 1):
        raise InputError(say("level must lie strictly between 0 and 1, but it is {level}.", level=found))
    return held, found


def _test(problem: Problem, held: int, level: Expr) -> Problem:
    test = bare(problem).changed(
        criterion="neyman-pearson",
        actions=read_actions(None, problem.classes, "neyman-pearson"),
        has_losses=False,
        constraint=Constraint(held, level),
    )
    return assuming(test, Gt(level, 0), Lt(level, 1))


def _complement(chance: Expr) -> Expr:
    if chance.is_Piecewise:
        return Piecewise(*((_complement(value), when) for value, when in chance.args), evaluate=False)
    return {Q: Phi, Phi: Q}[chance.func](*chance.args) if isinstance(chance, Q | Phi) else tidy(1 - chance)
