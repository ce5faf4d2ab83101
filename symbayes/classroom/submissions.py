"""A class's answers, read from an export, with the assignment's rule for repeated attempts applied."""

import html
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

from symbayes.classroom.assignment import Assignment
from symbayes.classroom.chronology import Chronology
from symbayes.classroom.columns import answer_columns, fit, student_columns
from symbayes.classroom.spoiled import spoiled
from symbayes.classroom.students import Student, rows_by_student
from symbayes.files.tables import Row, Table, read_table
from symbayes.messages import InputError, Message, say

MAX_ROWS = 50_000

_DECIMAL_COMMA = re.compile(r"(?<![\d,])0,\d\d")
_DECIMAL_POINT = re.compile(r"\d\.\d")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}%?")


@dataclass(frozen=True)
class Attempt:
    line: int
    answers: tuple[str, ...]  # in the order of the questions


@dataclass(frozen=True)
class Submission:
    """`attempts` holds those that may count: one, unless the rule is "best". `lines` are all the student's rows."""

    student: Student
    attempts: tuple[Attempt, ...]
    lines: tuple[int, ...]


@dataclass(frozen=True)
class Export:
    submissions: tuple[Submission, ...]
    headers: tuple[str, ...]  # of each question's column
    notes: tuple[Message, ...]
    from_workbook: bool


def read_export(assignment: Assignment, path: Path, sheet: str | None = None) -> Export:
    named = dict(assignment.columns)
    table = read_table(path, partial(fit, named, assignment.questions), sheet)
    notes: list[Message] = []
    try:
        answers = list(answer_columns(assignment.questions, table).values())
        columns = student_columns(named, table, answers)
        chronology, submissions = Chronology(table, columns), []
        typed = _with_decimal_points(
            {row: [_answer(row.cells[index]) for index in answers] for row in table.rows}, notes
        )
        for student, rows in _students(table, columns, "id" in named, notes):
            # An attempt that was opened and left empty does not displace a real one.
            real = [row for row in rows if any(typed[row])] or rows[:1]
            counting = _counting(real, assignment.attempts, chronology, notes)
            attempts = tuple(Attempt(row.line, tuple(typed[row])) for row in counting)
            submissions.append(Submission(student, attempts, tuple(row.line for row in rows)))
    except InputError as error:
        raise error.at(path) from None
    if short := tuple(sorted({line for one in submissions for line in one.lines}.intersection(table.short_lines))):
        notes.append(
            say("Lines {lines} end early. Check that the file is whole: missing cells count as no answer.", lines=short)
        )
    headers = tuple(table.header.cells[index] for index in answers)
    return Export(tuple(submissions), headers, tuple(notes), bool(table.sheet))


def read_roster(assignment: Assignment, path: Path, sheet: str | None = None) -> tuple[list[Student], list[Message]]:
    """The students of a class list, whose columns need not be those of the answers."""
    named = {role: column for role, column in assignment.columns if isinstance(column, str)}
    table = read_table(path, lambda cells: max(fit(named, (), cells), fit({}, (), cells)), sheet)
    named = {role: column for role, column in named.items() if column in table.header.cells}
    notes: list[Message] = []
    try:
        students = _students(table, student_columns(named, table), "id" in named, notes)
    except InputError as error:
        raise error.at(path) from None
    return [student for student, _ in students], notes


def _students(
    table: Table, columns: Mapping[str, int], names_are_ids: bool, notes: list[Message]
) -> list[tuple[Student, list[Row]]]:
    if len(table.rows) > MAX_ROWS:
        raise InputError(say("This table has over {limit} rows. Split it.", limit=MAX_ROWS))
    if table.other_sheets:
        notes.append(
            say(
                "Only the sheet “{sheet}” was read, not {others}. --sheet chooses another.",
                sheet=table.sheet,
                others=table.other_sheets,
            )
        )
    return rows_by_student(table, columns, names_are_ids, notes)


def _counting(rows: Sequence[Row], rule: str, chronology: Chronology, notes: list[Message]) -> Sequence[Row]:
    if rule == "best" or len(rows) == 1:
        return rows
    ordered = chronology.in_order(rows, notes)
    return ordered[:1] if rule == "first" else ordered[-1:]


def _with_decimal_points(typed: dict[Row, list[str]], notes: list[Message]) -> dict[Row, list[str]]:
    """2,499 alone is ambiguous. It is a decimal where the whole table, or the student, writes only decimal commas."""

    def uses_commas(answers: Iterable[str]) -> bool:
        numbers = " ".join(answer for answer in answers if not spoiled(answer))
        return bool(_DECIMAL_COMMA.search(numbers)) and not _DECIMAL_POINT.search(numbers)

    ambiguous = [row for row, answers in typed.items() if any(map(_EITHER.fullmatch, answers))]
    everyone = bool(ambiguous) and uses_commas(chain.from_iterable(typed.values()))
    settled = [row for row in ambiguous if everyone or uses_commas(typed[row])]
    if settled:
        notes.append(
            say("Numbers such as 2,499 are read as decimals where the other answers have only decimal commas.")
        )
    return typed | {
        row: [answer.replace(",", ".") if _EITHER.fullmatch(answer) else answer for answer in typed[row]]
        for row in settled
    }


def _answer(cell: str) -> str:
    if cell.startswith(("<p>", "<p ", "<div")):  # from a platform's rich-text box
        lines = re.sub(r"</p>|</div>|<br ?/?>", "\n", cell)
        cell = html.unescape(re.sub(r"</?(p|div|span|b|i|em|strong)( [^<>]*)?>", "", lines)).strip()
    return "" if cell == "-" else cell  # Moodle's mark for no answer
