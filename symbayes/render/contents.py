"""What goes into a report, and in what order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from symbayes.messages import InputError, say, suggestion
from symbayes.proof.derivation import Derivation
from symbayes.render import steps
from symbayes.render.document import Block, Display, Document, Entries, Heading, Items, Paragraph, Text
from symbayes.render.figures import figures
from symbayes.render.statement import statement
from symbayes.solver.explain.derive import meaning, results, rule
from symbayes.solver.questions.ask import answers
from symbayes.solver.solution import Solution

DETAILS = ("brief", "full")

Subject = Solution | Derivation


@dataclass(frozen=True)
class Depth:
    """`brief` gives the problem and its results, and `full` every step as well."""

    detail: str = "full"
    figures: bool = True

    def __post_init__(self) -> None:
        if self.detail not in DETAILS:
            mend = suggestion(str(self.detail), DETAILS)
            raise InputError(say("Unknown level of detail “{name}”. {mend}", name=str(self.detail), mend=mend))

    @property
    def steps(self) -> bool:
        return self.detail == "full"


def document(subjects: Sequence[Subject], depth: Depth, title: Text = ()) -> Document:
    """One report, with a numbered section for each subject where there are several."""
    solved = any(isinstance(subject, Solution) for subject in subjects)
    several = len(subjects) > 1
    blocks: list[Block] = []
    for index, subject in enumerate(subjects):
        if several:
            fresh_page = index > 0 and solved and depth.steps
            blocks.append(Heading(title_of(subject), level=1, numbered=True, fresh_page=fresh_page))
        blocks += blocks_of(subject, depth)
    derivations = [derivation for subject in subjects for derivation in _derivations(subject)]
    if any(derivation.steps for derivation in derivations):
        blocks.append(Heading(say("Appendix: what was checked"), level=1 if several else 2))
        blocks += steps.appendix(derivations, solved and depth.figures)
    general = say("Worked problems in Bayes decision theory") if solved else say("Bayes decision theory")
    return Document(title or (general if several else title_of(subjects[0])), tuple(blocks))


def title_of(subject: Subject) -> Text:
    if isinstance(subject, Derivation):
        return subject.title
    return subject.problem.title or say("A decision problem")


def blocks_of(subject: Subject, depth: Depth) -> Iterator[Block]:
    if isinstance(subject, Derivation):
        yield from steps.theorem(subject, depth.steps)
        return
    yield Heading(say("The problem"))
    yield from statement(subject.problem)
    if subject.cases:
        yield from _cases(subject, depth)
    else:
        if depth.steps and subject.derivation.steps:
            yield Heading(say("Solution"))
            yield from steps.numbered(subject.derivation.steps)
        yield Heading(say("Result"))
        yield from _result(subject)
    if depth.figures:
        yield from figures(subject)
    for answer in answers(subject):
        yield Heading(answer.title)
        if depth.steps:
            yield from steps.numbered(answer.derivation.steps)
        yield Paragraph(tuple(answer.lines))


def _cases(solution: Solution, depth: Depth) -> Iterator[Block]:
    yield Paragraph(
        say("The form of the rule depends on the parameters, so there are {count} cases.", count=len(solution.cases))
    )
    for number, case in enumerate(solution.cases, 1):
        yield Heading(say("Case {number}", number=number))
        yield Display(say("Suppose that"), case.when)
        if depth.steps:
            yield from steps.numbered(case.derivation.steps)
        yield from _result(case)


def _result(solution: Solution) -> Iterator[Block]:
    words, formula = rule(solution)
    yield Paragraph(words) if formula is None else Display(words, formula, boxed=True)
    if rows := tuple(results(solution)):
        yield Entries(rows)
    if sentences := (*meaning(solution), *solution.notes):
        yield Paragraph(sentences)
    if solution.missing:
        yield Paragraph((), lead=say("What could not be worked out."))
        yield Items(solution.missing)


def _derivations(subject: Subject) -> list[Derivation]:
    if isinstance(subject, Derivation):
        return [subject]
    return [each.derivation for each in (*(subject.cases or (subject,)), *answers(subject))]
