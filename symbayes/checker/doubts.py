"""Answers that pass by their value, yet that the problem gives cause to send to a person."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from symbayes.checker.choices import decision_question
from symbayes.checker.comparison import Comparison, undecided
from symbayes.checker.question import Question, Understood
from symbayes.checker.results import Asked
from symbayes.checker.rounding import DEFAULT_TOLERANCE, Tolerance
from symbayes.checker.search.gauge import Clock
from symbayes.messages import say
from symbayes.solver.numbers import value

MAX_SHIFT = 0.25  # of a boundary, in widths of the narrowest density
_LOGARITHM_OF_A_NAME = re.compile(r"\W*(ln|log|lg)\W*+(?!frac|left)[^\W\d]")
_DETECTION = re.compile(r"\W*P[\W_]*(?:text|mathrm)?\W*[Dd]\W*")
_WIDTHS = {"Normal": "sd", "Laplace": "scale", "Cauchy": "scale"}  # the families that may lie far from 0


@dataclass(frozen=True, eq=False)
class Doubting:
    asked: Asked
    question: Question

    def read(self, text: str) -> Understood:
        label, *rest = re.split("[=≈:＝：]", text, maxsplit=1)
        return replace(self.question.read(text), label=label.strip() if rest else "")

    def may_pass(self, answer: Understood, tolerance: Tolerance) -> bool:
        return self.question.may_pass(answer, tolerance)

    def judge(self, answer: Understood, tolerance: Tolerance, clock: Clock) -> Comparison:
        found = self.question.judge(answer, tolerance, clock)
        label = answer.label
        if self.asked.name in ("threshold", "likelihood_ratio") and _LOGARITHM_OF_A_NAME.match(label):
            return undecided(say("It gives a logarithm, which is not what is asked for."))
        if found.matches and self.asked.name in ("class_error", "error") and _DETECTION.fullmatch(label):
            return undecided(say("It is labelled as a probability of detection, but an error is asked for."))
        if found.matches and label and self._names_another(label):
            return undecided(
                say("Its label, {label}, names another class or action than the one asked for.", label=label)
            )
        if found.matches and found.loose and tolerance is None and found.miss > self._safe_miss:
            return undecided(
                say("Its digits are close, but the classes are so narrow that its rule may be a poor one.")
            )
        return found

    def _names_another(self, label: str) -> bool:
        part = self.asked.ask.partition(".")[2]
        names = decision_question(self.asked.solution.problem, ())
        own, named = names.mentions(part), names.mentions(label)
        return bool(own and named and own.isdisjoint(named))

    @cached_property
    def _safe_miss(self) -> float:
        """The relative error that a boundary can bear: 0.2% of 1000 is many standard deviations of 0.1."""
        solution = self.asked.solution
        if self.asked.name not in ("boundaries", "cutoffs", "regions") or solution.problem.parameters:
            return 1
        laws = solution.statistic.laws if solution.statistic else [one.model for one in solution.problem.classes]
        parts = [part for law in laws for _, part in law.components if part.name in _WIDTHS]
        farthest = max((abs(value(crossing.point)) for crossing in solution.crossings), default=0)
        if not parts or not farthest:
            return 1
        share = MAX_SHIFT * min(value(getattr(part, _WIDTHS[part.name])) for part in parts) / farthest
        return share if share < DEFAULT_TOLERANCE else 1
