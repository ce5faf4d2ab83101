"""The record of which numbers each student was given. Marking reads it, so editing a range changes no key."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from symbayes.classroom.assignment import Assignment, Values
from symbayes.classroom.students import Directory, Student
from symbayes.files.sheets import csv_bytes
from symbayes.files.tables import read_table
from symbayes.messages import InputError, Message, say

Numbers = Mapping[str, Values]  # one student's values, by problem
_STUDENT = ("id", "name", "email")


def record_path(assignment: Assignment) -> Path:
    return assignment.path.with_suffix(".variants.csv")


def record_bytes(assignment: Assignment, handed: Mapping[Student, Numbers]) -> bytes:
    varying = [exercise for exercise in assignment.exercises if exercise.varies]
    rows = [
        [student.id, student.name, student.email, *(value for one in varying for _, value in numbers[one.name])]
        for student, numbers in handed.items()
    ]
    return csv_bytes([[*_STUDENT, *_headers(assignment)], *rows])


def read_record(assignment: Assignment) -> dict[Student, Numbers]:
    path, wanted = record_path(assignment), (*_STUDENT, *_headers(assignment))
    table = read_table(path, lambda cells: len(set(cells) & set(wanted)))
    if sorted(filter(None, table.header.cells)) != sorted(wanted):
        message = say(
            "The assignment no longer has the parameters that were handed out. Restore them, "
            "or hand out new variants with symbayes variants --redraw."
        )
        raise InputError(message).at(path, table.header.line)
    handed: dict[Student, Numbers] = {}
    for row in table.rows:
        cells = dict(zip(table.header.cells, row.cells, strict=True))
        handed[Student(*(cells[role] for role in _STUDENT))] = fixed_numbers(assignment) | {
            exercise.name: tuple((one.name, cells[f"{exercise.name}.{one.name}"]) for one in exercise.parameters)
            for exercise in assignment.exercises
            if exercise.varies
        }
    return handed


def fixed_numbers(assignment: Assignment) -> dict[str, Values]:
    return {exercise.name: exercise.first_values for exercise in assignment.exercises if not exercise.varies}


def numbers_of(assignment: Assignment, students: Sequence[Student], notes: list[Message]) -> dict[Student, Numbers]:
    """Each student's numbers. One who was given no variant gets none for the problems that vary."""
    numbers: dict[Student, Numbers] = dict.fromkeys(students, fixed_numbers(assignment))
    if not assignment.varies:
        return numbers
    if not record_path(assignment).is_file():
        message = say(
            "This assignment has variants, but {record} is missing. Run symbayes variants with the class list.",
            record=record_path(assignment).name,
        )
        raise InputError(message).at(assignment.path)
    handed = read_record(assignment)
    directory = Directory(handed)
    matches = {student: _match(student, directory) for student in students}
    if strangers := tuple(str(student) for student, match in matches.items() if match is None):
        notes.append(say("No variant was handed out to {students}, so those answers are pending.", students=strangers))
    answered = set(matches.values())
    if absent := tuple(str(student) for student in handed if student not in answered) if len(students) > 1 else ():
        notes.append(say("There are no answers from {students}.", students=absent))
    return numbers | {student: handed[match] for student, match in matches.items() if match}


def _match(student: Student, directory: Directory) -> Student | None:
    """By ID, or else by email. If the two point to different students, one of them is mistyped."""
    found = {directory.find(identifier) for identifier in (student.id, student.email) if identifier} - {None}
    return found.pop() if len(found) == 1 else None


def _headers(assignment: Assignment) -> list[str]:
    return [
        f"{exercise.name}.{one.name}"
        for exercise in assignment.exercises
        if exercise.varies
        for one in exercise.parameters
    ]
