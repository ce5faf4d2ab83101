"""Give each student their own numbers, with a problem sheet and a worked solution."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from symbayes.classroom import jobs, moodle, pages, sheets
from symbayes.classroom.assignment import Assignment
from symbayes.classroom.handouts import Numbers, read_record, record_bytes, record_path
from symbayes.classroom.outputs import Folder, file_name
from symbayes.classroom.reader import placing_faults, read_assignment
from symbayes.classroom.students import Student
from symbayes.classroom.submissions import read_roster
from symbayes.classroom.tasks import Typeset
from symbayes.classroom.workers import Progress, Workers
from symbayes.messages import InputError, Message, say

DEFAULT_COUNT = 10
OWNERS_PER_WORKER = 8


@dataclass(frozen=True)
class Options:
    language: str = "en"
    count: int | None = None  # of numbered variants, where there is no class list
    redraw: bool = False
    sheet: str | None = None
    processes: int | None = None
    overwrite: bool = False


def hand_out(
    assignment_file: Path, roster: Path | None, out: Path, options: Options, progress: Progress | None = None
) -> list[Message]:
    """Write the sheets, the solutions and the Moodle questions, and say what was done."""
    with Workers(jobs.MODULES, options.processes) as workers:
        assignment = read_assignment(assignment_file)
        students, notes = (
            read_roster(assignment, roster, options.sheet) if roster else (_numbered(assignment, options), [])
        )
        folder = Folder(out, "variants", assignment.title, options.overwrite)
        folder.check()
        recorded = roster is not None and assignment.varies
        earlier = (
            read_record(assignment) if recorded and record_path(assignment).is_file() and not options.redraw else {}
        )
        workers.hire(1 + assignment.varies * len(students) // OWNERS_PER_WORKER)
        with placing_faults(assignment):
            typeset = workers.call(jobs.prepare, (assignment, options.language), jobs.MAX_PROBLEM_SECONDS)
        drawn = sheets.draw(assignment, [student.key for student in students], workers, progress)
        handed = dict(zip(students, drawn, strict=True))
        record = _with_earlier(assignment, handed, earlier)
        files = _files(assignment, handed, typeset, options.language, workers, progress, notes)
    folder.publish(files, {record_path(assignment): record_bytes(assignment, record)} if recorded else {})
    different = len({tuple(numbers.items()) for numbers in drawn})
    done = [
        say(
            "Wrote {count} sheets and their solutions to {folder}. Different sets of numbers: {different}.",
            count=len(students),
            folder=out,
            different=different,
        )
    ]
    if recorded:
        done.append(
            say("{record} says who has which numbers. Keep it: marking needs it.", record=record_path(assignment))
        )
    return done + notes


def _numbered(assignment: Assignment, options: Options) -> list[Student]:
    count = options.count or (DEFAULT_COUNT if assignment.varies else 1)
    return [Student(f"{number:0{len(str(count))}}") for number in range(1, count + 1)]


def _with_earlier(
    assignment: Assignment, handed: Mapping[Student, Numbers], earlier: Mapping[Student, Numbers]
) -> dict[Student, Numbers]:
    """The record with these students added. Numbers that someone already has are never changed unasked."""
    now = {student.key: numbers for student, numbers in handed.items()}
    for student, numbers in earlier.items():
        if now.get(student.key, numbers) != numbers:
            message = say(
                "{student} was given other numbers than the assignment gives now. "
                "If no sheet has gone out yet, pass --redraw. Otherwise restore the seed and the ranges.",
                student=str(student),
            )
            raise InputError(message).at(record_path(assignment))
    return {student: numbers for student, numbers in earlier.items() if student.key not in now} | dict(handed)


def _files(
    assignment: Assignment,
    handed: Mapping[Student, Numbers],
    typeset: Typeset,
    language: str,
    workers: Workers,
    progress: Progress | None,
    notes: list[Message],
) -> dict[str, bytes]:
    papers = {student: sheets.variants(assignment, numbers, language) for student, numbers in handed.items()}
    distinct = list(dict.fromkeys(variant for paper in papers.values() for variant in paper))
    solved = dict(zip(distinct, workers.all(jobs.work_out, distinct, jobs.MAX_PROBLEM_SECONDS, progress), strict=True))
    files = {}
    for student, paper in papers.items():
        own = {variant.exercise: solved[variant] for variant in paper}
        statements = {exercise: one.statement for exercise, one in own.items()}
        workings = {exercise: one.working for exercise, one in own.items()}
        keys = {name: key for one in own.values() for name, key in one.keys.items()}
        owner = student if len(papers) > 1 or student.name else ""
        for kind, shown, shown_keys in (("sheets", {}, {}), ("solutions", workings, keys)):
            parts = sheets.parts(assignment, statements, shown)
            page = pages.render("sheet.html", assignment, typeset, language, owner=owner, parts=parts, keys=shown_keys)
            files[f"{kind}/{file_name(student.id)}.html"] = page
    return files | moodle.files(assignment, solved, typeset, notes)
