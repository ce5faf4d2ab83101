"""One answer, judged in a worker and put into words."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from sympy import Basic, Expr

from symbayes.checker import check, mark
from symbayes.checker.likeness import likeness
from symbayes.checker.verdict import Verdict
from symbayes.classroom import working
from symbayes.classroom.assignment import Question
from symbayes.classroom.keys import assumptions_of, carried_key, expected_of, solution_of
from symbayes.classroom.tasks import Judgement, Task
from symbayes.messages import InputError, say


def judge(task: Task) -> Judgement:
    if task.question.goal:
        return working.judge(task.question, task.answer, assumptions_of(task.question, task.values), task.language)
    if task.earlier:
        return _in_words(_carried(task))
    verdict = _verdict(task)
    if verdict.verdict != "incorrect" or task.question.varies:
        return _in_words(verdict)
    return replace(_in_words(verdict), likeness=likeness(verdict, assumptions_of(task.question, task.values)))


def preview(task: Task) -> Judgement:
    """Only how the answer is read."""
    return Judgement("undecided") if task.question.goal else _in_words(_read(task))


@lru_cache(maxsize=4096)
def _read(task: Task) -> Verdict:
    question = task.question
    if question.ask and question.exercise:
        solution = solution_of(question.exercise, task.values)
        return mark.preview_mark(solution, question.ask, task.answer, question.at, task.language)
    assume = assumptions_of(question, task.values)
    return check.preview(task.answer, expected_of(question, task.values), assume, task.language)


def _verdict(task: Task) -> Verdict:
    question, answer = task.question, task.answer
    if question.ask and question.exercise:
        solution = solution_of(question.exercise, task.values)
        return mark.mark(solution, question.ask, answer, question.at, question.tolerance, task.language)
    assume = assumptions_of(question, task.values)
    return check.check(answer, expected_of(question, task.values), assume, question.tolerance, task.language)


def _carried(task: Task) -> Verdict:
    """The verdict against the key that follows from the student's own earlier answers."""
    question, answer = task.question, task.answer
    earlier = {one.question: found for one in task.earlier if (found := _read(one).answer) is not None}
    if question.formula:
        return _by_formula(task, earlier)
    assert question.ask and question.exercise
    given = {other.ask or "": found for other, found in earlier.items()}
    solution = solution_of(question.exercise, task.values)
    return mark.mark(solution, question.ask, answer, question.at, question.tolerance, task.language, given=given)


def _by_formula(task: Task, earlier: Mapping[Question, Basic]) -> Verdict:
    question, assume = task.question, assumptions_of(task.question, task.values)
    with suppress(InputError):  # such as the logarithm of a negative answer
        key = carried_key(question, task.values, earlier)
        return check.check(task.answer, key, assume, question.tolerance, task.language)
    return _verdict(replace(task, earlier=()))


def _in_words(verdict: Verdict) -> Judgement:
    hint = replace(verdict, hints=verdict.hints[1:]).hint  # the first only names the verdict
    return Judgement(
        verdict.verdict,
        verdict.read_as,
        hint,
        verdict.message,
        _counterexample(verdict),
        verdict.excerpt,
        verdict.mistakes,
    )


def _counterexample(verdict: Verdict) -> str:
    """Where a formula fails says little of the key. Where a rule or a set fails may be its very end point."""
    if not (verdict.counterexample and isinstance(verdict.answer, Expr)):
        return ""
    point = tuple(f"{name} = {value}" for name, value in verdict.counterexample.items())
    return say("It is wrong at {point}, for example.", point=point).text(verdict.language)
