"""An assignment under one set of numbers, laid out as the parts of a sheet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup

from symbayes.classroom import jobs
from symbayes.classroom.assignment import Assignment, Exercise, Question
from symbayes.classroom.handouts import Numbers, fixed_numbers
from symbayes.classroom.reader import placing_faults
from symbayes.classroom.tasks import Variant
from symbayes.classroom.workers import Progress, Workers

ByExercise = Mapping[Exercise | None, Markup]


@dataclass(frozen=True)
class Part:
    """A run of questions on one problem, or on none."""

    questions: tuple[Question, ...]
    statement: Markup | None
    working: Markup | None


def draw(
    assignment: Assignment, owners: Sequence[str], workers: Workers, progress: Progress | None = None
) -> list[Numbers]:
    """Each owner's numbers. They depend on the seed, the problem and the owner, and not on the rest of the class."""
    varying = [exercise for exercise in assignment.exercises if exercise.varies]
    tasks = [
        (one, assignment.questions_on(one), f"{assignment.seed}\n{one.name}\n{owner}")
        for owner in owners
        for one in varying
    ]
    with placing_faults(assignment):
        drawn = iter(workers.all(jobs.draw, tasks, jobs.MAX_PROBLEM_SECONDS, progress))
    return [fixed_numbers(assignment) | {one.name: next(drawn) for one in varying} for _ in owners]


def variants(assignment: Assignment, numbers: Numbers, language: str) -> list[Variant]:
    """A variant for each problem, and one for the questions that are on none."""
    exercises = dict.fromkeys(question.exercise for question in assignment.questions)
    return [Variant(one, numbers[one.name] if one else (), assignment.questions_on(one), language) for one in exercises]


def parts(assignment: Assignment, statements: ByExercise, workings: ByExercise) -> list[Part]:
    """The questions in order. A problem is stated before each run of its questions, and worked after the last."""
    runs = [
        (exercise, tuple(run)) for exercise, run in groupby(assignment.questions, lambda question: question.exercise)
    ]
    last = dict(runs)
    return [
        Part(run, statements.get(exercise), workings.get(exercise) if run is last[exercise] else None)
        for exercise, run in runs
    ]
