"""How the class did on each question."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from symbayes.classroom import jobs
from symbayes.classroom.assignment import Question
from symbayes.classroom.marks import Mark, Marks
from symbayes.classroom.tasks import Judgement, Task
from symbayes.classroom.workers import Workers
from symbayes.messages import InputError, Message, say

SHOWN_GROUPS = 6
SHOWN_FORMS = 4
ENOUGH_TO_DOUBT_A_KEY = 5  # answers


@dataclass(frozen=True)
class WrongAnswer:
    """Equivalent wrong answers: how many students gave one, the commonest as judged, and the ways it was typed."""

    count: int
    judgement: Judgement
    forms: tuple[str, ...]


@dataclass(frozen=True)
class QuestionSummary:
    question: Question
    header: str
    mean: Decimal | None  # of the marks that are not pending
    statuses: Counter[str]
    slips: tuple[tuple[str, int], ...]
    wrong: tuple[WrongAnswer, ...]
    other_wrong: int  # students whose wrong answer is in none of those groups


def summarise(marks: Marks, headers: Sequence[str], workers: Workers) -> list[QuestionSummary]:
    by_question = list(zip(*(script.marks for script in marks.scripts), strict=True))
    wrong = [
        [
            mark
            for mark in column
            if mark.judgement and mark.judgement.verdict == "incorrect" and mark.status != "pending"
        ]
        for column in by_question
    ]
    counts = [Counter(mark.task for mark in column if not mark.task.question.varies) for column in wrong]
    distinct = [[task for task, _ in counted.most_common()] for counted in counts]
    grouped = workers.each(jobs.group, distinct, jobs.MAX_ANSWER_SECONDS)
    summaries = []
    for index, question in enumerate(marks.assignment.questions):
        groups = _groups(wrong[index], counts[index], distinct[index], grouped[index])
        points = [mark.points for mark in by_question[index] if mark.points is not None]
        slips = Counter(slip for mark in wrong[index] if mark.judgement for slip in mark.judgement.slips)
        summaries.append(
            QuestionSummary(
                question,
                headers[index],
                sum(points, Decimal(0)) / len(points) if points else None,
                Counter(mark.status for mark in by_question[index]),
                tuple(slips.most_common()),
                groups,
                len(wrong[index]) - sum(group.count for group in groups),
            )
        )
    return summaries


def doubts(summaries: Sequence[QuestionSummary]) -> list[Message]:
    """A question that no one gets right more likely has the wrong column or the wrong key."""
    return [
        say(
            "No one has question {question} right. Check its key, and that “{header}” is its column.",
            question=one.question.name,
            header=one.header[:60],
        )
        for one in summaries
        if not one.statuses["correct"] and one.statuses.total() >= ENOUGH_TO_DOUBT_A_KEY
    ]


def _groups(
    wrong: Sequence[Mark], counts: Counter[Task], distinct: Sequence[Task], grouped: list[list[int]] | InputError
) -> tuple[WrongAnswer, ...]:
    """Where equivalence could not be worked out in time, only identical answers are grouped."""
    judgements = {mark.task: mark.judgement for mark in wrong if mark.judgement}
    indexes = [[index] for index in range(len(distinct))] if isinstance(grouped, InputError) else grouped
    groups = []
    for tasks in ([distinct[index] for index in sorted(group)] for group in indexes):
        forms = tuple(task.answer for task in tasks[:SHOWN_FORMS])
        groups.append(WrongAnswer(sum(counts[task] for task in tasks), judgements[tasks[0]], forms))
    return tuple(sorted(groups, key=lambda group: (-group.count, group.forms))[:SHOWN_GROUPS])
