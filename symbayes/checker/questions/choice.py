"""Questions that are answered with names: a decision, a direction, or a list of outcomes."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from symbayes.checker.compare.comparison import Comparison
from symbayes.checker.compare.decimals import Tolerance
from symbayes.checker.questions.question import Understood
from symbayes.checker.search.clock import Clock
from symbayes.messages import LANGUAGES, InputError, Message, say
from symbayes.problem.problem import Problem

MAX_CHARACTERS = 2000
TIE = "\0tie"  # no name can be this

# Words that may surround a name without changing what is meant. Any other word, such as "not", makes it unreadable.
_FILLERS = (
    *("decide", "decision", "choose", "take", "select", "pick", "classify", "assign", "predict", "answer", "action"),
    *("class", "the", "as", "is", "to", "for", "it", "we", "so", "x", "in", "belongs", "or", "and", "between"),
    "->",
    *(
        "判为",
        "判作",
        "判定",
        "判决",
        "判断",
        "决策",
        "选择",
        "采取",
        "采用",
        "归为",
        "归入",
        "属于",
        "答案",
        "答",
        "结果",
    ),
    *("应该", "应", "选", "为", "是", "类", "或", "和", "与", "所以", "故"),
)
_NUMERALS = "〇一二三四五六七八九十"
_TIES = ("tie", "a tie", "tied", "either", "both", "indifferent", "均可", "都可以", "皆可", "任选", "任意", "平局")
_NOTHING = ("∅", "none", "empty", "emptyset", "empty set", "varnothing", "never", "无", "空集")
_MARKUP = re.compile(r"\\(?:text|mathrm|mathbf|boxed|left|right|operatorname)(?![a-z])|[\\${}_]")
_PUNCTUATION = r"""[\s,;:.=∈()\[\]"'“”‘’、。/→⇒*]"""


@dataclass(frozen=True, eq=False)
class ChoiceQuestion:
    """`spellings` gives what each accepted spelling means. With `whole` all of the key is wanted, and otherwise any."""

    key: frozenset[str]
    spellings: Mapping[str, str]
    whole: bool = False

    def read(self, text: str) -> Understood:
        chosen = self._named(_plain(text)) if len(text) <= MAX_CHARACTERS else None
        if chosen is None:
            names = tuple(name for name in dict.fromkeys(self.spellings.values()) if name and name != TIE)
            raise InputError(say("Answer with these names only: {names}.", names=names))
        order = [name for name in dict.fromkeys(self.spellings.values()) if name in chosen]
        return Understood(chosen, ", ".join("tie" if name == TIE else name for name in order) or "∅")

    def judge(self, answer: Understood, tolerance: Tolerance, clock: Clock) -> Comparison:
        chosen = answer.content
        assert isinstance(chosen, frozenset)
        allowed = self.key | {TIE} if len(self.key) > 1 else self.key
        if chosen == self.key if self.whole else chosen <= allowed:
            tied = len(self.key) > 1 and not self.whole
            return Comparison(
                "agrees", say("These tie: {names}.", names=self._listed) if tied else say("It is the key.")
            )
        return Comparison(
            "differs", say("The answer is {answer}, but the key is {key}.", answer=answer.read_as, key=self._listed)
        )

    def may_pass(self, answer: Understood, tolerance: Tolerance) -> bool:
        return True

    def mentions(self, text: str) -> set[str]:
        """The names that occur in a text of any other words, such as the label P(ω₂|x)."""
        words = re.findall(f"(?<![a-z0-9])(?:{self._words.pattern})", _plain(text))
        return {name for word in words if (name := self._meanings.get(word)) and name != TIE}

    @property
    def _listed(self) -> tuple[str, ...]:
        return tuple(name for name in dict.fromkeys(self.spellings.values()) if name in self.key) or ("∅",)

    @cached_property
    def _meanings(self) -> dict[str, str | None]:
        """Names that differ only in their letter case or markup cannot be told apart by those."""
        meanings: dict[str, str | None] = dict.fromkeys(_FILLERS)
        return meanings | {_plain(word): name for word, name in reversed(list(self.spellings.items())) if _plain(word)}

    @cached_property
    def _words(self) -> re.Pattern[str]:
        words = sorted(self._meanings, key=len, reverse=True)
        edged = (
            re.escape(word) + ("(?![a-z0-9])" if word[-1].isascii() and word[-1].isalnum() else "") for word in words
        )
        return re.compile("|".join((*edged, _PUNCTUATION)))

    def _named(self, text: str) -> frozenset[str] | None:
        names, at = [], 0
        while at < len(text):
            if (word := self._words.match(text, at)) is None:
                return None
            names.append(self._meanings.get(word.group()))
            at = word.end()
        given = {name for name in names if name is not None}
        return frozenset(given - {""}) if given and (given == {""} or "" not in given) else None


def decision_question(problem: Problem, best: Iterable[str]) -> ChoiceQuestion:
    """An action may go by its name, as α₁, or by the name or the ω₁ of the class that it alone decides."""
    spellings = {action.name: action.name for action in problem.actions}
    for index, action in enumerate(problem.actions, 1):
        others = [f"{letter}{gap}{index}" for letter in ("α", "alpha", "a", "action") for gap in ("", " ")]
        if [one.decides for one in problem.actions].count(action.decides) == 1:
            if action.decides is None:
                others += ["reject", "拒绝", "拒判", "拒识"] * any(one.decides is not None for one in problem.actions)
            else:
                number = action.decides + 1
                others += [
                    f"{letter}{gap}{number}" for letter in ("ω", "omega", "w", "class", "c") for gap in ("", " ")
                ]
                others += [
                    problem.classes[action.decides].name,
                    f"第{number}类",
                    f"第{_NUMERALS[number:][:1] or number}类",
                ]
        spellings |= {word: action.name for word in others if word not in spellings}
    return ChoiceQuestion(frozenset(best), spellings | {word: TIE for word in _TIES if word not in spellings})


def outcomes_question(outcomes: Iterable[str], key: frozenset[str]) -> ChoiceQuestion:
    spellings = {name: name for name in outcomes}
    return ChoiceQuestion(key, spellings | {word: "" for word in _NOTHING if word not in spellings}, whole=True)


def direction_question(key: str) -> ChoiceQuestion:
    greater, less = (">", ">=", "≥", "greater", "greater than", "大于"), ("<", "<=", "≤", "less", "less than", "小于")
    return ChoiceQuestion(frozenset({key}), dict.fromkeys(greater, ">") | dict.fromkeys(less, "<"))


def shape_question(key: str, shapes: Mapping[str, Message]) -> ChoiceQuestion:
    """The kind of a decision surface, by its name or as a report words it."""
    spellings = {word: name for name, words in shapes.items() for word in (name, *map(words.text, LANGUAGES))}
    flat = ("line", "a line", "straight line", "a straight line", "plane", "a plane", "linear", "直线", "平面")
    return ChoiceQuestion(frozenset({key}), spellings | dict.fromkeys(flat, "hyperplane"))


def _plain(text: str) -> str:
    return " ".join(_MARKUP.sub("", unicodedata.normalize("NFKC", text).casefold()).split())
