"""A question's key, and the ruling on an answer to it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from sympy import Basic, Eq, S, Symbol

from symbayes.checker.chains import compare_reading
from symbayes.checker.comparison import Comparison, combined, undecided
from symbayes.checker.likeness import may_match
from symbayes.checker.rounding import Tolerance
from symbayes.checker.search.gauge import Clock
from symbayes.checker.verdict import Verdict
from symbayes.messages import InputError, Message, say
from symbayes.notation.answer import Reading, read_answer
from symbayes.notation.limits import TooMuchWork
from symbayes.notation.passage import Form
from symbayes.notation.printer import to_text
from symbayes.notation.scope import Kind, Scope

ROUNDING_MARGIN = 0.06  # two digits may be this far off, as 1.0 is from 1.05


@dataclass(frozen=True)
class Understood:
    """An answer that has been read. `content` is for the question that read it."""

    content: object
    read_as: str
    value: Basic | None = None
    label: str = ""  # what stands before its first equals sign or colon, where that matters


class Question(Protocol):
    def read(self, text: str) -> Understood:
        """Raises InputError if the text is unreadable."""

    def judge(self, answer: Understood, tolerance: Tolerance, clock: Clock) -> Comparison: ...

    def may_pass(self, answer: Understood, tolerance: Tolerance) -> bool:
        """A quick test that every right answer passes, and few others."""


@dataclass(frozen=True)
class Case:
    """The key under some assumptions. `when` is the condition that sets this case apart from the others."""

    key: Form
    assumptions: tuple[Basic, ...]
    when: Basic = S.true


@dataclass(frozen=True, eq=False)
class FormulaQuestion:
    """`synonyms` are other names that an answer may give to a variable, such as x̄ where x stands for the mean."""

    cases: tuple[Case, ...]
    scope: Scope
    kind: Kind
    synonyms: tuple[tuple[Symbol, Symbol], ...] = ()

    def read(self, text: str) -> Understood:
        reading = read_answer(text, self.scope, self.kind)
        return Understood(reading, reading.read_as, reading.chain[0].value)

    def judge(self, answer: Understood, tolerance: Tolerance, clock: Clock) -> Comparison:
        reading = answer.content
        assert isinstance(reading, Reading)
        same = self._synonyms_in(reading)
        found = [compare_reading(reading, case.key, case.assumptions + same, tolerance, clock) for case in self.cases]
        right = tuple(case.when for case, each in zip(self.cases, found, strict=True) if each.matches)
        if right and len(right) < len(found):
            hint = say("The result has several cases, and the answer is right in only some of them.")
            return replace(undecided(hint), reason=say("{hint} It is right where {cases}.", hint=hint, cases=right))
        whole = combined(found)
        plain = whole.status == "differs" and whole.hint is None and not whole.coarse
        if plain and (strangers := self.strangers(answer)):
            return replace(whole, hint=say("It uses {names}, which the question does not.", names=strangers))
        return whole

    def may_pass(self, answer: Understood, tolerance: Tolerance) -> bool:
        reading, case = answer.content, self.cases[0]
        assert isinstance(reading, Reading)
        assumptions, margin = case.assumptions + self._synonyms_in(reading), ROUNDING_MARGIN + 2 * float(tolerance or 0)
        return any(may_match(link.value, case.key.value, assumptions, margin) for link in reading.chain)

    def _synonyms_in(self, reading: Reading) -> tuple[Basic, ...]:
        return tuple(Eq(*pair, evaluate=False) for pair in self.synonyms if reading.chain[0].typed.has(pair[0]))

    def strangers(self, answer: Understood) -> tuple[Symbol, ...]:
        """The answer's names that the question does not use."""
        reading = answer.content
        assert isinstance(reading, Reading)
        names = () if self.scope.families else reading.chain[0].typed.free_symbols
        known = self.scope.names | ({"x"} if self.kind == "condition" else set())
        return tuple(sorted((name for name in names if name.is_Symbol and name.name not in known), key=str))


# Names the slips that reproduce an answer better than the key does, given how near the key it came.
# It gives None if it cannot tell.
Diagnosis = Callable[[Understood, Comparison, Tolerance], Sequence[tuple[str, Message]] | None]


def rule_on(question: Question, answer: object, tolerance: Tolerance, diagnose: Diagnosis, language: str) -> Verdict:
    clock = Clock()
    understood = _read(question, answer, language)
    if isinstance(understood, Verdict):
        return understood
    found = question.judge(understood, tolerance, clock)
    slips = diagnose(understood, found, tolerance) if found.status == "differs" or found.loose else ()
    if slips is None:
        found, slips = undecided(say("It is within the tolerance, but a slip may explain it better.")), ()
    known = Verdict("correct", (), (), understood.read_as, understood.value, language=language)
    if found.matches and not slips:
        headline = say("Correct.")
        return replace(known, sentences=(headline, found.reason), hints=(headline,), proved=found.status == "proved")
    if found.status == "undecided":
        sentences = (say("Undecided: a person must look."), found.reason)
        return replace(known, verdict="undecided", sentences=sentences, hints=_present(sentences[0], found.hint))
    reason = say("It is near the key, but nearer to the result of a slip.") if found.matches else found.reason
    advice = _present(found.hint, *(hint for _, hint in slips))
    example = found.counterexample
    # The teacher's sentence already says what is wrong with an answer that is not real.
    added = advice[1:] if example is not None and example.answer is None else advice
    return replace(
        known,
        verdict="incorrect",
        sentences=(say("Incorrect."), reason, *(each for each in added if not _mentions(reason, each))),
        hints=(say("Incorrect."), *advice),
        counterexample=None
        if example is None
        else {name.name: to_text(value) for name, value in example.point.items()},
        mistakes=tuple(name for name, _ in slips),
    )


def preview_of(question: Question, answer: object, language: str) -> Verdict:
    """How the answer is read. It is not judged, so a readable one is `undecided`."""
    understood = _read(question, answer, language)
    if isinstance(understood, Verdict):
        return understood
    sentences = (say("Read as {text}.", text=understood.read_as),)
    return Verdict("undecided", sentences, sentences, understood.read_as, understood.value, language=language)


def _read(question: Question, answer: object, language: str) -> Understood | Verdict:
    try:
        return question.read("" if answer is None else to_text(answer) if isinstance(answer, Basic) else str(answer))
    except TooMuchWork as error:
        sentences = (say("Undecided: a person must look."), error.message)
        return Verdict("undecided", sentences, sentences, language=language)
    except InputError as error:
        sentences = (say("Unreadable."), error.message)
        return Verdict("unreadable", sentences, sentences, excerpt=error.excerpt, language=language)


def _present(*messages: Message | None) -> tuple[Message, ...]:
    return tuple(dict.fromkeys(message for message in messages if message is not None))


def _mentions(whole: Message, part: Message) -> bool:
    inner: Iterable[object] = (field for _, field in whole.fields)
    return whole == part or any(isinstance(field, Message) and _mentions(field, part) for field in inner)
