"""Numbers drawn from a problem's ranges, again and again until they make a proper exercise."""

import hashlib
from collections.abc import Sequence

from sympy import S

from symbayes.classroom.assignment import Exercise, Question, Values
from symbayes.classroom.keys import key_of, solution_of
from symbayes.files.toml import EntryError, fault, under
from symbayes.messages import InputError, say

MAX_DRAWS = 200


def sound_draw(exercise: Exercise, questions: Sequence[Question], seed: str) -> Values:
    """The first sound draw under this seed."""
    flaws: dict[Values, EntryError] = {}
    for attempt in range(MAX_DRAWS):
        values = tuple(
            (one.name, _choice(one.choices, f"{seed}\n{one.name}\n{attempt}")) for one in exercise.parameters
        )
        if values in flaws:
            continue
        try:
            _require_sound(exercise, questions, values)
        except EntryError as flaw:
            flaws[values] = flaw
        else:
            return values
    message = say(
        "None of {count} draws from these ranges will do. With {values}: {flaw}",
        count=MAX_DRAWS,
        values=tuple(f"{name} = {value}" for name, value in values),
        flaw=flaws[values].message,
    )
    # If every draw that can be solved lacks a question's result, the fault is more likely the question's.
    raise next((flaw for flaw in flaws.values() if flaw.keys[0] == "questions"), fault(message, *flaws[values].keys))


def _choice(choices: Sequence[str], seed: str) -> str:
    """SHA-256, unlike `random`, is promised to draw alike on every version of Python."""
    return choices[int.from_bytes(hashlib.sha256(seed.encode()).digest()) % len(choices)]


def _require_sound(exercise: Exercise, questions: Sequence[Question], values: Values) -> None:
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
