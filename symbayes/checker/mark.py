"""Mark an answer against a result that is derived from the problem, and name the slip behind a wrong one."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from sympy import And, Basic, Eq, MatrixBase

from symbayes.checker.compare.decimals import read_tolerance
from symbayes.checker.questions.follow_through import can_follow, followed
from symbayes.checker.questions.formula import FormulaQuestion
from symbayes.checker.questions.keys import in_cases, question_of
from symbayes.checker.questions.labels import Doubting
from symbayes.checker.questions.question import Question
from symbayes.checker.questions.results import Asked, Best
from symbayes.checker.ruling import preview_of, rule_on
from symbayes.checker.slips.catalogue import SLIPS
from symbayes.checker.slips.diagnosis import diagnose
from symbayes.checker.verdict import Verdict
from symbayes.messages import InputError, say
from symbayes.problem.problem import Problem
from symbayes.solver.choose_space import space_of
from symbayes.solver.criteria.minimum_risk import minimum_risk
from symbayes.solver.facts import Facts, Fork
from symbayes.solver.performance import performance
from symbayes.solver.solution import Solution
from symbayes.solver.solve import solve
from symbayes.solver.space import Unsolved


def mark(
    solution: Solution,
    ask: str,
    answer: object,
    at: object = None,
    tolerance: object = None,
    language: str = "en",
    given: Mapping[str, Basic | None] | None = None,
) -> Verdict:
    """Judge an answer for the result named `ask`, such as "boundaries", or at an observation "posterior.normal".

    With `given`, the student's earlier answers by result name, the key is the one that follows from those.

    >>> from symbayes import Problem, solve
    >>> classes = {"normal": {"prior": 0.9, "likelihood": 0.2}, "abnormal": {"prior": 0.1, "likelihood": 0.4}}
    >>> solution = solve(Problem(classes))
    >>> mark(solution, "posterior.normal", "81.8%").verdict
    'correct'
    >>> mark(solution, "posterior.normal", "0.18").mistakes
    ('not-normalised',)
    """
    asked, allowed = _asked(solution, ask, _hashable(at)), read_tolerance(tolerance)
    question = _question(asked)
    if not given:
        return rule_on(question, answer, allowed, partial(diagnose, partial(_rivals, asked)), language)
    if (own := _followed(asked, tuple(given.items()))) is not None:
        return rule_on(own, answer, allowed, lambda *_: (), language)
    sentences = (say("Incorrect."), say("No result follows from the earlier answers."))
    read = preview_of(question, answer, language)
    return replace(read, verdict="incorrect", sentences=sentences, hints=sentences) if read.read_as else read


def preview_mark(solution: Solution, ask: str, answer: object, at: object = None, language: str = "en") -> Verdict:
    """How an answer is read, with no judging: `unreadable`, or else `undecided`."""
    return preview_of(_question(_asked(solution, ask, _hashable(at))), answer, language)


def key(solution: Solution, ask: str, at: object = None) -> Basic | tuple[str, ...]:
    """The result named `ask`, as a formula or as names. Raises InputError if there is none, or one for each case."""
    value = _asked(solution, ask, _hashable(at)).value
    if isinstance(value, Best | frozenset | str):
        return (
            value.actions if isinstance(value, Best) else (value,) if isinstance(value, str) else tuple(sorted(value))
        )
    return value


def follows(solution: Solution, ask: str, earlier: str, at: object = None) -> bool:
    """Whether the result `ask` can be worked out from a student's own answer to `earlier`."""
    return can_follow(Asked(solution, ask, at), Asked(solution, earlier, at))


def _hashable(observation: object) -> Any:
    if isinstance(observation, MatrixBase) or hasattr(observation, "tolist"):
        observation = observation.tolist()
    nested = isinstance(observation, Iterable) and not isinstance(observation, str)
    return tuple(map(_hashable, observation)) if nested else observation  # type: ignore[call-overload]


# A class's answers share one solution, so whatever depends only on it is worked out once.
@lru_cache(maxsize=512)
def _asked(solution: Solution, ask: str, at: object) -> Asked:
    return Asked(solution, ask.strip(), at)


@lru_cache(maxsize=512)
def _question(asked: Asked) -> Question:
    try:
        return Doubting(asked, question_of(asked, asked.value))
    except InputError:
        # A case that needs two parameters to be equal is one that no exercise means.
        cases = [
            case for case in asked.solution.cases if not any(isinstance(one, Eq) for one in And.make_args(case.when))
        ]
        questions = [question_of(replace(asked, solution=case), value) for case in cases for value in asked.of(case)]
        formulas = [question for question in questions if isinstance(question, FormulaQuestion)]
        if not cases or len(formulas) < len(cases):
            raise
        return in_cases(formulas)


@lru_cache(maxsize=512)
def _followed(asked: Asked, given: tuple[tuple[str, Basic | None], ...]) -> Question | None:
    own = followed(asked, dict(given)) if asked.has_one_key else None
    return None if own is None else question_of(asked, own)


@lru_cache(maxsize=8192)
def _rivals(asked: Asked, slip: str) -> tuple[Question, ...]:
    if not asked.has_one_key:
        return ()
    keys = dict.fromkeys(each for each in _slipped(asked, slip) if each != asked.value)
    return tuple(question_of(asked, each) for each in keys)


def _slipped(asked: Asked, name: str) -> Iterator[Any]:
    slip, true = SLIPS[name], asked.solution
    if slip.misuse:
        yield from slip.misuse(asked)
    rule_only = asked.is_at_an_observation and true.problem.criterion in ("min-risk", "min-error")
    misread = () if asked.is_costly else _misread(true, name, rule_only)
    for solution in misread:
        yield from asked.of(solution)
    if slip.rewrite and isinstance(asked.value, Basic):
        yield from slip.rewrite(asked.value)
    # The slip may have been made only in finding the rule, or only in weighing its errors.
    if asked.name in ("risk", "error") and not asked.is_at_an_observation:
        for rule, weights in (pair for other in misread for pair in ((other, true), (true, other))):
            if rule.confusion is not None:
                yield from asked.of(replace(true, **performance(weights.problem, weights.priors, rule.confusion)))


@lru_cache(maxsize=1024)
def _misread(solution: Solution, name: str, rule_only: bool) -> tuple[Solution, ...]:
    misread, found = SLIPS[name].misread, []
    for problem in dict.fromkeys(misread(solution.problem) if misread else ()):
        with suppress(InputError, Unsolved, Fork):  # as misread, it may have no solution
            found += [] if problem == solution.problem else [_rule(problem) if rule_only else solve(problem)]
    return tuple(found)


def _rule(problem: Problem) -> Solution:
    """The first stage of a minimum-risk solution, which is all that a result at one observation needs."""
    facts = Facts(problem.assumptions)
    return next(minimum_risk(Solution(problem, space_of(problem, facts)), facts))
