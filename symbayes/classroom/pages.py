"""The classroom's HTML pages. Each is one file that needs no network, and every text in it is escaped."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from symbayes.classroom.assignment import ATTEMPT_RULES, Assignment
from symbayes.classroom.gradebook import provisional
from symbayes.classroom.marks import STATUSES, Marks, Script, cell_sized
from symbayes.classroom.outputs import file_name
from symbayes.classroom.summary import QuestionSummary
from symbayes.classroom.tasks import Judgement, Key, Task, Typeset
from symbayes.files.delimited import number_text
from symbayes.files.disk import read_text
from symbayes.messages import Message, say

STATIC = Path(__file__).parent / "static"
WORDS = {
    "answer": say("Answer"),
    "awaiting": say("Your teacher will look at this answer. It has not been given zero."),
    "cause": say("Cause"),
    "check": say("Check"),
    "comment": say("Comment"),
    "feedback": say("Feedback"),
    "further": say("Further questions"),
    "gradebook": say("Gradebook"),
    "key": say("Key"),
    "mean": say("Mean"),
    "needs_script": say("This page needs JavaScript to check answers."),
    "new_numbers": say("Try other numbers"),
    "notes": say("Notes"),
    "offline": say("The practice server does not answer. Ask your teacher to start it again."),
    "one_step_a_line": say("Write one step a line."),
    "out_of": say("Out of"),
    "own_keys": say("Each student has their own, in the solutions that symbayes variants wrote."),
    "practice": say("Practice"),
    "problem_sheet": say("Problem sheet"),
    "question": say("Question"),
    "questions": say("Questions"),
    "read_as": say("Read as"),
    "repeats": say("Lines of all attempts"),
    "review": say("To review"),
    "review_how": say("Fill in the Points column of review.csv, save it, and run the same command again."),
    "scores": say("Scores by question"),
    "slips": say("Slips"),
    "solutions": say("Worked solutions"),
    "student": say("Student"),
    "students": say("Students"),
    "summary": say("Class summary"),
    "total": say("Total"),
    "typed_as": say("Typed as"),
    "typing": say("Type a number or a formula, such as 0.25, 3/7, ln(2)/2 or x > 1. LaTeX works too."),
    "wrong_answer": say("Wrong answer"),
    "your_answer": say("Your answer"),
    "your_numbers": say("Your numbers"),
    "line_used": say("Line marked"),
    "column": say("Column"),
    "others": say("Other wrong answers"),
}


def feedback(
    assignment: Assignment, script: Script, keys: Mapping[Task, Key], typeset: Typeset, language: str
) -> bytes:
    """One student's page. The template is given nothing of the other students, and only the keys in `keys`."""
    repeats = say("You made {count} attempts. {rule}", count=len(script.lines), rule=ATTEMPT_RULES[assignment.attempts])
    return render(
        "feedback.html",
        assignment,
        typeset,
        language,
        script=script,
        keys=[keys.get(replace(mark.task, answer="")) if keys else None for mark in script.marks],
        provisional=provisional(script),
        repeats=repeats if len(script.lines) > 1 else "",
    )


def summary(marks: Marks, questions: Sequence[QuestionSummary], keys: Mapping[Task, Key], typeset: Typeset) -> bytes:
    totals = sorted(script.total for script in marks.scripts if script.total is not None)
    return render(
        "summary.html",
        marks.assignment,
        typeset,
        marks.language,
        marks=marks,
        questions=questions,
        keys={task.question.name: key for task, key in keys.items() if not task.question.varies},
        pending=list(marks.pending()),
        overview=overview(marks),
        spread=_spread(totals) if totals else "",
    )


def overview(marks: Marks) -> Message:
    return say(
        "Students: {students}. Questions: {questions}. Answers to review: {pending}.",
        students=len(marks.scripts),
        questions=len(marks.assignment.questions),
        pending=sum(1 for _ in marks.pending()),
    )


def reply(judgement: Judgement, language: str, style: str = "", name: Message | None = None) -> str:
    """A piece of the practice page: the verdict under this name, or with no name, how the answer is read."""
    return _environment(language).get_template("reply.html").render(judgement=judgement, style=style, name=name)


def render(template: str, assignment: Assignment, typeset: Typeset, language: str, **fields: object) -> bytes:
    page = _environment(language).get_template(template)
    shared = {"title": assignment.title, "out_of": assignment.points, "typeset": typeset}
    return page.render(shared, **fields).encode("utf-8", "replace")


def _spread(totals: Sequence[Decimal]) -> Message:
    from statistics import mean, median

    return say(
        "Of {count} final totals, the mean is {mean} and the median {median}. They run from {low} to {high}.",
        count=len(totals),
        mean=number_text(round(mean(totals), 2)),
        median=number_text(median(totals)),
        low=number_text(totals[0]),
        high=number_text(totals[-1]),
    )


@cache
def _environment(language: str) -> Environment:
    def shown(value: object) -> object:
        if isinstance(value, Decimal):
            return number_text(value)
        return value.text(language) if isinstance(value, Message) else value

    environment = Environment(
        loader=PackageLoader("symbayes.classroom"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=shown,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"file_name": file_name, "clipped": cell_sized}
    environment.globals |= {
        "language": language,
        "words": {name: message.text(language) for name, message in WORDS.items()},
        "statuses": {name: message.text(language) for name, message in STATUSES.items()},
        "classroom_style": read_text(STATIC / "classroom.css"),
    }
    return environment
