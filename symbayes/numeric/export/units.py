"""What is exported, apart from the language: a formula, or the questions that a rule answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sympy import Add

from symbayes.messages import InputError, Message, clipped, say
from symbayes.notation.printer import to_text
from symbayes.notation.reader import formula, parse_assumptions
from symbayes.numeric.export.names import function_name, identifiers
from symbayes.numeric.export.trial import lost_digits
from symbayes.numeric.operations import Value
from symbayes.numeric.rewriting.stable import stable
from symbayes.numeric.rules.exactly import Question, may_randomise
from symbayes.numeric.rules.likelihoods import entries_of, outcomes_of
from symbayes.numeric.rules.plans import Plan, Planner
from symbayes.numeric.signature import read_signature
from symbayes.problem.distribution import Distribution
from symbayes.solver.solution import Solution

MAX_SHOWN_FORMULA = 2000
DESCRIPTIONS: Mapping[Question, str] = {
    "decide": "The index of the action to take. A tie goes to the first action.",
    "probabilities": "The probability with which each action is to be taken.",
    "posterior": "The posterior probability of each class.",
    "risk": "The conditional risk of each action.",
}


@dataclass(frozen=True)
class FormulaUnit:
    header: Sequence[str]
    caution: Message
    name: str
    arguments: Sequence[str]
    values: Sequence[Value]
    is_list: bool


@dataclass(frozen=True)
class RuleUnit:
    header: Sequence[str]
    caution: Message
    name: str
    lists: Mapping[str, Sequence[str]]  # the names of the classes, the actions and any outcomes
    entries: Sequence[str]  # of one sample
    is_vector: bool
    parameters: Sequence[str]
    samples: int | None  # 0 where the caller chooses how many
    counted: str | None  # the parameter that is the number of samples
    plans: Mapping[Question, Plan]

    @property
    def keywords(self) -> list[str]:
        return [name for name in self.parameters if name != self.counted]


def formula_unit(text: Any, arguments: str | None, assume: Sequence[str], name: str, language: str) -> FormulaUnit:
    whole, assumptions = formula(text), parse_assumptions(assume)
    signature = read_signature(arguments or sorted(whole.free_symbols, key=str), whole)
    names = identifiers((one.name for one in signature.arguments), taken=[function_name(name)])
    values = stable(signature.arguments, signature.formulas, careful=True)
    caution = lost_digits(signature, values, assumptions) or say(
        "This code kept 11 digits at every point tried, far tails included. "
        "It can still lose digits where terms nearly cancel, as next to a zero of the formula."
    )
    header: list[Message | str] = [
        f"{name}({', '.join(map(to_text, signature.arguments))}) = {to_text(whole)}",
        *_assumed(assumptions),
        "",
        caution,
    ]
    return FormulaUnit(_lines(header, language), caution, name, names, values, signature.results is not None)


def rule_unit(solution: Solution, name: str, language: str) -> RuleUnit:
    problem, planner = solution.problem, Planner(solution, standalone=True)
    questions: list[Question] = ["probabilities" if may_randomise(solution) else "decide"]
    if problem.criterion != "neyman-pearson" or solution.priors is not None:
        questions += ["posterior", "risk"]
    if not solution.cases and solution.costs is None and not solution.cells and solution.missing:
        raise InputError(solution.missing[0])
    lists = {"CLASSES": solution.classes, "ACTIONS": solution.actions}
    lists |= {"OUTCOMES": outcomes_of(problem)} if problem.kind == "outcome" else {}
    entries = [entry.name for entry in entries_of(problem)]
    parameters = identifiers((one.name for one in problem.parameters), taken=[*entries, "x"])
    samples = problem.samples if planner.is_sampled else None
    caution = say(
        "This code computes in floats alone. Costs that agree to about 14 digits count as a tie, and log-likelihoods "
        "that are large and nearly equal lose digits. symbayes.classifier answers such rows exactly."
    )
    return RuleUnit(
        _lines([*_description(solution), "", caution], language),
        caution,
        function_name(name),
        lists,
        entries,
        problem.kind in ("vector", "binary"),
        parameters,
        None if samples is None else int(samples) if samples.is_number else 0,
        dict(zip(problem.parameters, parameters, strict=True)).get(samples),
        {question: planner.plan(question) for question in questions},
    )


def _description(solution: Solution) -> list[Message | str]:
    problem = solution.problem
    lines: list[Message | str] = [problem.title] if problem.title else []
    lines.append(say("Criterion: {criterion}", criterion=problem.criterion))
    for one in problem.classes:
        prior = "" if one.prior is None else f"P = {to_text(one.prior)}, "
        lines.append(say("Class {name}: {model}", name=one.name, model=prior + _model(one.model)))
    lines += [say("Action {name}: losses {losses}", name=one.name, losses=one.losses) for one in problem.actions]
    if problem.samples is not None:
        lines.append(say("Independent samples: {count}", count=problem.samples))
    if problem.constraint is not None:
        held = solution.classes[problem.constraint.hold]
        lines.append(say("The error of {name} is held at {level}", name=held, level=problem.constraint.level))
    if solution.threshold is not None and solution.direction:
        test = (
            f"p(x|{solution.classes[0]})/p(x|{solution.classes[1]}) {solution.direction} {to_text(solution.threshold)}"
        )
        lines.append(say("Rule: take {action} where {test}", action=solution.actions[0], test=test))
    if solution.boundaries:
        lines.append(say("Boundaries: {points}", points=solution.boundaries))
    return [*lines, *_assumed(problem.assumptions)]


def _model(model: Distribution) -> str:
    def shown(value: Any) -> str:
        if isinstance(value, tuple):
            return f"({', '.join(map(shown, value))})"
        return to_text(value) if hasattr(value, "free_symbols") else str(value)

    def call(part: Any) -> str:
        if hasattr(part, "constant"):  # a typed density
            return "; ".join(f"{to_text(one.density)} on [{shown(one.low)}, {shown(one.high)}]" for one in part.pieces)
        return f"{part.name}({', '.join(f'{key}={shown(value)}' for key, value in part.arguments)})"

    def weighted(weight: Any) -> str:
        return "" if weight == 1 else f"({to_text(weight)})*" if isinstance(weight, Add) else f"{to_text(weight)}*"

    text = " + ".join(weighted(weight) + call(part) for weight, part in model.components)
    return clipped(text, MAX_SHOWN_FORMULA)


def _assumed(assumptions: Sequence[Any]) -> list[Message]:
    return [say("Assumptions: {relations}", relations=tuple(assumptions))] if assumptions else []


def _lines(header: Sequence[Message | str], language: str) -> list[str]:
    return [line if isinstance(line, str) else line.text(language, to_text) for line in header]
