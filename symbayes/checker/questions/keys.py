"""The question that a result poses: its key, and the assumptions under which an answer must equal it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from sympy import Basic, Contains, Expr, Float, Ge, Le, Not, Rational, S, Symbol

from symbayes.checker.compare.comparison import Comparison, undecided
from symbayes.checker.compare.decimals import DEFAULT_TOLERANCE, Tolerance
from symbayes.checker.questions.choice import decision_question, direction_question, outcomes_question, shape_question
from symbayes.checker.questions.formula import Case, FormulaQuestion
from symbayes.checker.questions.question import Question, Understood
from symbayes.checker.questions.results import Asked, Best, region
from symbayes.checker.search.clock import Clock
from symbayes.checker.search.rationals import as_fraction
from symbayes.messages import InputError, say
from symbayes.notation.functions import symbol
from symbayes.notation.passage import Form
from symbayes.notation.scope import Scope, kind_of
from symbayes.notation.sets import membership
from symbayes.problem.distribution import x
from symbayes.solver.solution import Solution
from symbayes.solver.space import Cell, Span

_STATISTIC_NAMES = {"mean": ("x_bar", "m"), "sum": ("S", "s", "k"), "max": ("x_max", "M"), "min": ("x_min", "m")}
_SENSITIVITY = 20  # how far an estimated threshold may be off, relative to the bound on an estimated probability


def question_of(asked: Asked, key: Any) -> Question:
    """The question with this key, which is the result asked for or what a slip makes of it."""
    solution = asked.solution
    if isinstance(key, Best):
        return decision_question(solution.problem, key.actions)
    if isinstance(key, str):
        return _word_question(asked, key)
    if asked.name == "regions" and solution.problem.kind == "outcome":
        outcomes = [outcome for cell in solution.cells for outcome in cell.where]  # type: ignore[union-attr]
        return outcomes_question(outcomes, key if isinstance(key, frozenset) else frozenset())
    exact = key.xreplace({number: Rational(number) for number in key.atoms(Float)})
    question = _formula_question(asked, exact)
    if key.has(Float) and exact.is_number:
        return _estimated(asked, question, exact)
    return question


def in_cases(questions: Sequence[FormulaQuestion]) -> FormulaQuestion:
    """One question from those of a solution's cases."""
    names = frozenset(name for question in questions for name in question.scope.names)
    return replace(questions[0], cases=tuple(case for each in questions for case in each.cases), scope=Scope(names))


def _word_question(asked: Asked, key: str) -> Question:
    if asked.name == "direction":
        return direction_question(key)
    from symbayes.solver.vectors.surfaces import SHAPES

    if not asked.ask.endswith(".kind"):
        raise InputError(say("“{ask}” is not a result that can be marked.", ask=asked.ask))
    return shape_question(key, SHAPES)


def _formula_question(asked: Asked, key: Basic) -> FormulaQuestion:
    solution = asked.solution
    parameters = solution.problem.parameters
    if asked.name != "regions":
        case = Case(Form.of(key), solution.assumptions, solution.when)
        return FormulaQuestion((case,), Scope.of(key, *parameters, *solution.assumptions), kind_of(key))
    # On a tie either action is as good, so an answer may put those observations anywhere.
    judged = [cell for cell in solution.cells if len(cell.actions) == 1 or solution.randomize is not None]
    where = _within(solution, judged or solution.cells)
    names = _other_names(solution)
    case = Case(Form.of(key), (*solution.assumptions, *where), solution.when)
    scope = Scope.of(key, x, *names, *parameters, *case.assumptions)
    return FormulaQuestion((case,), scope, "condition", tuple((name, x) for name in names))


def _within(solution: Solution, cells: Sequence[Cell]) -> list[Basic]:
    """Conditions that keep the observation inside these cells."""
    if not isinstance(cells[0].where, Span):
        outside = [Not(region([cell.where]), evaluate=False) for cell in solution.cells if cell not in cells]
        size = solution.problem.classes[0].model.dimension if solution.problem.kind == "binary" else 0
        features = [symbol(f"x_{index + 1}") for index in range(size)] if solution.problem.samples in (None, 1) else []
        return [*outside, *(each for one in features for each in (_whole(one), Ge(one, 0), Le(one, 1)))]
    spans: list[Span] = []
    for span in (cell.where for cell in cells if isinstance(cell.where, Span)):
        if spans and spans[-1].high + int(span.whole) == span.low:
            span = replace(span, low=spans.pop().low)
        spans.append(span)
    inside = membership(x, region(spans))
    return [*([] if inside is S.true else [inside]), *([_whole(x)] if spans[0].whole else [])]


def _whole(name: Symbol) -> Basic:
    return Contains(name, S.Integers, evaluate=False)


def _other_names(solution: Solution) -> list[Symbol]:
    """What else a student may call the number that the regions are ranges of."""
    names: tuple[str, ...] = ("k",) if solution.problem.kind == "count" else ()
    if solution.statistic is not None:
        names += ("T", "t", *_STATISTIC_NAMES[solution.statistic.reduction])
    return [symbol(name) for name in dict.fromkeys(names) if symbol(name) not in solution.problem.parameters]


@dataclass(frozen=True, eq=False)
class _Estimated:
    """A key that is known only to lie between those of two questions. `spread` is their relative distance from it."""

    middle: FormulaQuestion
    ends: tuple[FormulaQuestion, ...]
    spread: Fraction

    def read(self, text: str) -> Understood:
        return self.middle.read(text)

    def may_pass(self, answer: Understood, tolerance: Tolerance) -> bool:
        return self.middle.may_pass(answer, tolerance)

    def judge(self, answer: Understood, tolerance: Tolerance, clock: Clock) -> Comparison:
        passes = [end.judge(answer, tolerance, clock).matches for end in self.ends]
        wide = self.spread + (DEFAULT_TOLERANCE if tolerance is None else tolerance)
        found = self.middle.judge(answer, tolerance, clock)
        if all(passes) or not (any(passes) or self.middle.judge(answer, wide, clock).matches) or found.coarse:
            return found
        return undecided(say("The key is only an estimate, and is not sharp enough to rule on this answer."))


def _estimated(asked: Asked, question: FormulaQuestion, key: Expr) -> _Estimated:
    bound = Rational(asked.solution.extras.get("error_bound", 0))
    if asked.name == "risk":
        bound *= max(abs(Rational(loss.evalf())) for action in asked.solution.problem.actions for loss in action.losses)
    elif not asked.is_probability:
        bound *= _SENSITIVITY * abs(key)
    key = Rational(key.evalf(20))
    bound = max(Rational(bound.evalf()), abs(key) / 10**9)
    spread = bound / abs(key) if key else S.One
    ends = tuple(_formula_question(asked, key + side * bound) for side in (-1, 1))
    return _Estimated(question, ends, as_fraction(spread))
