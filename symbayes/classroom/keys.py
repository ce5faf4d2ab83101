"""The key of each question: derived from its problem, checked before any marking, and sound for every variant."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from sympy import Basic, Expr, FiniteSet, S

from symbayes.checker import mark
from symbayes.checker.check import check, preview
from symbayes.checker.slips import SLIPS
from symbayes.classroom import working
from symbayes.classroom.assignment import Assignment, Exercise, Question, Values
from symbayes.files.toml import fault, under
from symbayes.messages import InputError, Message, say, suggestion
from symbayes.notation.answer import read_key
from symbayes.notation.printer import to_text
from symbayes.notation.reader import formula, parse
from symbayes.problem.problem import Problem
from symbayes.problem.reader import load
from symbayes.solver.solution import Solution
from symbayes.solver.solve import solve

MAX_DRAWS = 200


@lru_cache(maxsize=64)
def problem_in(path: Path) -> Problem:
    return load(path)


@lru_cache(maxsize=64)
def solution_of(exercise: Exercise, values: Values) -> Solution:
    return solve(problem_in(exercise.path), dict(values))


def key_of(question: Question, values: Values) -> Any:
    """SymPy, or the names of actions or outcomes, or None where the solution has a key for each of several cases."""
    if question.goal:
        return working.ends(question)[1].typed
    if not (question.ask and question.exercise):
        return read_key(expected_of(question, values), question.assume).form.value
    solution = solution_of(question.exercise, values)
    mark.preview_mark(solution, question.ask, "", question.at)  # raises if there is no such result
    try:
        return mark.key(solution, question.ask, question.at)
    except InputError:
        return None


def expected_of(question: Question, values: Values) -> Any:
    """The typed key. Its text says more than SymPy would keep, so it stays text unless values must be put in."""
    return _formula(question.expected or "", values) if values else question.expected


def carried_key(question: Question, values: Values, answers: Mapping[Question, Basic]) -> Basic:
    """The question's `formula`, at these answers to the questions that it follows, and at the keys of the others.

    An answer with a name of its own is not carried: a student could answer t, and then the formula in t.
    """
    carried = {}
    for one in question.follows:
        key = _lone(key_of(one.question, _own_values(one.question, question, values)))
        if not isinstance(key, Expr):
            raise InputError(
                say("The key of question {name} is not one value, so no formula can use it.", name=one.question.name)
            )
        answer = _lone(answers.get(one.question))
        fits = (
            isinstance(answer, Expr) and answer.is_Matrix == key.is_Matrix and answer.free_symbols <= key.free_symbols
        )
        carried[parse(one.symbol or "")] = answer if fits else key
    return _formula(question.formula or "", values).xreplace(carried)


def assumptions_of(question: Question, values: Values) -> tuple[Any, ...]:
    inherited = solution_of(question.exercise, values).assumptions if question.exercise else ()
    return (*inherited, *question.assume)


def validate(assignment: Assignment) -> None:
    """Raise, under the keys of the assignment file, the first fault that would stop a question from being marked."""
    numbers: dict[Exercise | None, Values] = {None: ()}
    for exercise in assignment.exercises:
        problem = problem_in(exercise.path)
        with under("problems", exercise.name, "values"):
            _check_parameters(exercise, problem)
            if not exercise.varies:
                problem.substituted(dict(exercise.first_values))
        numbers[exercise] = sound_draw(exercise, assignment.questions_on(exercise), assignment.seed)
    for question in assignment.questions:
        with under("questions", question.name):
            _validate(question, numbers[question.exercise])


def sound_draw(exercise: Exercise, questions: Sequence[Question], seed: str) -> Values:
    """The first draw under this seed that makes a proper exercise. SHA-256 draws alike on every Python."""
    if not exercise.varies:
        return exercise.first_values
    flaws: dict[Values, Message] = {}
    for attempt in range(MAX_DRAWS):
        values = tuple(
            (one.name, _choice(one.choices, f"{seed}\n{one.name}\n{attempt}")) for one in exercise.parameters
        )
        if (flaw := flaws.get(values) or _flaw(exercise, questions, values)) is None:
            return values
        flaws[values] = flaw
    shown = tuple(f"{name} = {value}" for name, value in values)
    message = say(
        "None of {count} draws from these ranges will do. With {values}: {flaw}",
        count=MAX_DRAWS,
        values=shown,
        flaw=flaw,
    )
    raise fault(message, "problems", exercise.name, "values")


def _choice(choices: Sequence[str], seed: str) -> str:
    return choices[int.from_bytes(hashlib.sha256(seed.encode()).digest()) % len(choices)]


def _flaw(exercise: Exercise, questions: Sequence[Question], values: Values) -> Message | None:
    try:
        solution = solution_of(exercise, values)
        keys = [key_of(question, values) for question in questions]
    except InputError as error:
        return error.message
    if any(question.ask == "decision" and len(key or ()) > 1 for question, key in zip(questions, keys, strict=True)):
        return say("The decision is a tie.")
    if solution.problem.kind in ("likelihood", "posterior"):
        return say("The decision is a tie.") if solution.at().tied else None
    if solution.boundaries == () or S.One in (solution.action_probability or {}).values():
        return say("There is no boundary: the decision is the same for every observation.")
    return None


def _check_parameters(exercise: Exercise, problem: Problem) -> None:
    known = [name.name for name in problem.parameters]
    for parameter in exercise.parameters:
        with under(parameter.name):
            if parameter.name not in known and formula(parameter.name) not in problem.parameters:
                mend = suggestion(parameter.name, known) if known else say("This problem has none.")
                raise InputError(say("“{name}” is not a free parameter. {mend}", name=parameter.name, mend=mend))
            for choice in parameter.choices[:100]:  # more than that come only from a range, and are plain numbers
                formula(choice)


def _validate(question: Question, values: Values) -> None:
    slips = working.SLIPS if question.goal else SLIPS
    for slip, _ in question.partial:
        if slip not in slips:
            raise fault(say("There is no slip “{slip}”. {mend}", slip=slip, mend=suggestion(slip, slips)), "partial")
    assume = assumptions_of(question, values)
    with under("assume"):
        preview("", "0", assume)
    with under(*["ask"] if question.ask else ["expected"] if question.expected else []):
        key = key_of(question, values)
        if question.expected:
            preview("", expected_of(question, values), assume)
    if question.goal:
        working.validate(question, assume)
    if question.formula:
        with under("formula"):
            _validate_formula(question, values, key, assume)
    elif question.exercise:
        for earlier in (one.question for one in question.follows):
            if not _follows(solution_of(question.exercise, values), question, earlier):
                message = say(
                    "“{ask}” cannot be derived from question {name}. Remove it here, or give a formula.",
                    ask=question.ask,
                    name=earlier.name,
                )
                raise fault(message, "follows")


def _follows(solution: Solution, question: Question, earlier: Question) -> bool:
    return earlier.at in (None, question.at) and mark.follows(
        solution, question.ask or "", earlier.ask or "", question.at
    )


def _validate_formula(question: Question, values: Values, key: Any, assume: Sequence[Any]) -> None:
    used = _formula(question.formula or "", ()).free_symbols
    for one in question.follows:
        if parse(one.symbol or "") not in used:
            raise InputError(
                say("The formula does not use {symbol}. Use it, or remove it from follows.", symbol=one.symbol)
            )
        if one.question.varies and one.question.exercise != question.exercise:
            raise InputError(
                say("Question {name} is on a problem that varies. Name the same problem here.", name=one.question.name)
            )
    carried = carried_key(question, values, {})
    if not isinstance(key, Basic) or check(to_text(carried), _lone(key), assume).verdict == "incorrect":
        raise InputError(
            say(
                "With the right earlier answers, this formula gives {value}, which is not the key. Correct it.",
                value=carried,
            )
        )


def _lone(found: Any) -> Any:
    """A list of one boundary stands for that number."""
    return found.args[0] if isinstance(found, FiniteSet) and len(found.args) == 1 else found


def _own_values(earlier: Question, question: Question, values: Values) -> Values:
    if earlier.exercise == question.exercise:
        return values
    return earlier.exercise.first_values if earlier.exercise else ()


@lru_cache(maxsize=1024)
def _formula(text: str, values: Values) -> Any:
    return parse(text).xreplace({formula(name): formula(value) for name, value in values})
