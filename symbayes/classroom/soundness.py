"""Whether a set of numbers makes a proper exercise."""

from collections.abc import Sequence
from itertools import islice

from sympy import S

from symbayes.classroom.assignment import Exercise, Question, Values
from symbayes.classroom.keys import key_of, solution_of
from symbayes.classroom.shuffle import MAX_DRAWS, shuffled
from symbayes.files.toml import EntryError, fault, under
from symbayes.messages import InputError, say


def first_sound(exercise: Exercise, questions: Sequence[Question], seed: str) -> Values:
    flaws = []
    for values in islice(shuffled(exercise, seed), MAX_DRAWS):
        try:
            require_sound(exercise, questions, values)
        except EntryError as flaw:
            flaws.append(flaw)
        else:
            return values
    message = say(
        "None of {count} draws from these ranges will do. With {values}: {flaw}",
        count=len(flaws),
        values=tuple(f"{name} = {value}" for name, value in values),
        flaw=flaws[-1].message,
    )
    # If every draw that can be solved lacks a question's result, the fault is more likely the question's.
    raise next((flaw for flaw in flaws if flaw.keys[0] == "questions"), fault(message, *flaws[-1].keys))


def require_sound(exercise: Exercise, questions: Sequence[Question], values: Values) -> None:
    tie = say("The decision is a tie.")
    with under("problems", exercise.name, "values"):
        solution = solution_of(exercise, values)
        if solution.problem.kind in ("likelihood", "posterior"):
            if solution.at().tied:
                raise InputError(tie)
        elif solution.boundaries == () or S.One in (solution.action_probability or {}).values():
            raise InputError(say("There is no boundary: the decision is the same for every observation."))
    for question in questions:
        with under("questions", question.name):
            key = key_of(question, values)
        if question.ask == "decision" and len(key or ()) > 1:
            raise fault(tie, "problems", exercise.name, "values")
