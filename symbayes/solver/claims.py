"""Statements that are written down at once, and put to the kernel only when the derivation is wanted."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from sympy import Basic, Expr, Float, Integral, Lambda, Sum, preorder_traversal
from sympy.core.function import AppliedUndef

from symbayes.messages import Message
from symbayes.notation.decimals import Rounded
from symbayes.notation.textbook import Chain, ForAll, Likelihood
from symbayes.proof import kernel
from symbayes.proof.balls import Formula, Undefined, Unsure, enclose
from symbayes.proof.derivation import Derivation, Evidence, Step
from symbayes.proof.prover import Prover
from symbayes.proof.reading import read
from symbayes.proof.verbatim import verbatim
from symbayes.solver.numbers import is_exact
from symbayes.solver.working import SHOWN_DIGITS, equal, worked

TRIAL_BITS = 256


@dataclass(frozen=True)
class Claim:
    """A step before it is checked. `cites` names the general theorem that it applies."""

    statement: Basic
    reason: Message
    cites: str | None = None
    instance: tuple[Basic, Mapping[Basic, Basic]] | None = None  # it is that theorem, given a definition and values
    definition: Basic | None = None  # an equation that it introduces, which the derivation lists as an assumption
    result: tuple[Expr, Expr] | None = None  # the name that it works out, and the solver's value for it
    antiderivatives: tuple[Lambda, ...] = ()
    general: bool = False  # it holds whatever the densities are, so the prover need not look at them
    beyond_kernel: bool = False  # the kernel is not asked, since it would only run out of time
    trials: tuple[Mapping[Expr, Expr], ...] = ()  # points that check a statement which the solver found by enclosures


def computed(reason: Message, name: Expr, *links: Expr, digits: int = SHOWN_DIGITS, **more: Any) -> Claim:
    """The claim name = definition = … = value ≈ decimal, whose last link is the solver's value."""
    definition = equal(name, links[0]) if is_exact(links[0]) else None
    return Claim(worked(name, *links, digits=digits), reason, definition=definition, result=(name, links[-1]), **more)


def checked(
    title: Message, assumptions: tuple[Basic, ...], claims: Iterable[Claim], given: Iterable[Basic] = ()
) -> Derivation:
    """Check each claim. `given` holds equations, such as P(ω₁) = 0.9, that say what the names stand for."""
    ledger = _Ledger(assumptions)
    for equation in given:
        ledger.define(equation)
    steps = tuple(ledger.step(claim) for claim in claims)
    used = dict.fromkeys((*assumptions, *(assumption for step in steps for assumption in step.given)))
    return Derivation(title, tuple(used), steps)


@dataclass(frozen=True)
class _Fact:
    """An equation for a name: an assumption, or with a `theorem` the result of an earlier step."""

    equation: Basic
    given: tuple[Basic, ...]
    theorem: kernel.Theorem | None = None


@dataclass
class _Ledger:
    """What is known of each name. A claim is given only the facts that it needs, which keeps its proof quick."""

    assumptions: tuple[Basic, ...]
    facts: dict[Basic, _Fact] = field(default_factory=dict)
    meanings: dict[Expr, Expr] = field(default_factory=dict)
    unproved: set[Basic] = field(default_factory=set)  # the definitions whose value the kernel did not reach
    prover: Prover | None = None  # that of the last claim

    def define(self, equation: Basic) -> None:
        name, meaning = (equation.args[0] if isinstance(equation, ForAll) else equation).args
        if name in self.facts:  # two definitions could contradict each other, and so prove anything
            raise ValueError(f"{name} is defined twice.")
        self.facts[name], self.meanings[name] = _Fact(equation, (equation,)), meaning

    def step(self, claim: Claim) -> Step:
        if claim.definition is not None:
            self.define(claim.definition)
        if claim.result is not None:
            self.meanings[claim.result[0]] = claim.result[1]
        if claim.instance is not None:
            return _instantiated(claim, *claim.instance)
        value = claim.result[1] if claim.result else claim.statement
        if value.has(Float) or claim.statement.has(Float):
            return Step(claim.statement, claim.reason, evidence="estimated", cites=claim.cites)
        if is_exact(value) and not claim.beyond_kernel and (step := self._proved(claim)):
            if claim.result is not None:
                self._keep(step)
            return step
        if claim.result is not None and claim.definition is not None:
            self.unproved.add(claim.definition)
        return Step(claim.statement, claim.reason, evidence=_by_enclosures(claim, self.meanings), cites=claim.cites)

    def _proved(self, claim: Claim) -> Step | None:
        # The link that defines a name needs no proof, and the links after it do not need the name.
        sides = claim.statement.args
        defining = isinstance(claim.statement, Chain) and sides[2:] and equal(*sides[:2]) == claim.definition
        goal = Chain(*sides[1:]) if defining else claim.statement
        facts = self._needed(goal, claim.general)
        if any(fact.equation in self.unproved for fact in facts):  # it would fail again, and take as long
            return None
        known = (*self.assumptions, *(fact.equation for fact in facts))
        self.prover = Prover(known, after=self.prover)
        if (theorem := self.prover.establish(goal, claim.antiderivatives)) is None:
            return None
        if defining:
            facts.append(self.facts[sides[0]])
            theorem = kernel.cut(kernel.conjoin(*map(kernel.assume, read(claim.statement).args)), theorem)
        theorem = kernel.cut(theorem, *(fact.theorem for fact in facts if fact.theorem))
        given = dict.fromkeys((*self.assumptions, *(one for fact in facts for one in fact.given)))
        return Step(claim.statement, claim.reason, theorem, tuple(given), cites=claim.cites)

    def _needed(self, goal: Basic, general: bool) -> list[_Fact]:
        """The facts about each name in the claim, and about the names in those. A density serves at every point."""
        found: dict[Basic, _Fact] = {}
        formulas = [goal]
        while formulas:
            for node in preorder_traversal(formulas.pop()):
                for name in (node, *_densities(node, self.facts)):
                    fact = self.facts.get(name)
                    if fact and name not in found and not (general and isinstance(fact.equation, ForAll)):
                        found[name] = fact
                        formulas.append(fact.equation)
        return [fact for name, fact in self.facts.items() if name in found]

    def _keep(self, step: Step) -> None:
        """From name = … = value, later claims need only name = value."""
        name, *sides = (side for side in step.statement.args if not isinstance(side, Rounded))
        if step.theorem is not None and sides[1:]:
            links = (kernel.cut(kernel.assume(read(equal(*pair))), step.theorem) for pair in pairwise((name, *sides)))
            self.facts[name] = _Fact(equal(name, sides[-1]), step.given, kernel.chain(read(name), *links))


def _instantiated(claim: Claim, definition: Basic, values: Mapping[Basic, Basic]) -> Step:
    from symbayes.theory.theorems import instantiate

    prover = Prover((definition,))
    instantiate(claim.cites or "", prover, values)
    return prover.step(claim.statement, claim.reason, cites=claim.cites)


def _by_enclosures(claim: Claim, meanings: Mapping[Expr, Expr]) -> Evidence:
    """What Arb makes of a claim that the kernel has not proved."""
    try:
        if isinstance(claim.statement, Chain):
            truths = list(_links_agree(claim.statement, meanings))
        else:
            statement = Formula(_spelled_out(claim.statement, meanings))
            values = _values(meanings)
            points = ({name: enclose(value, bits=TRIAL_BITS) for name, value in one.items()} for one in claim.trials)
            truths = [statement.holds(values | point, TRIAL_BITS) is not False for point in points]
    except (Unsure, Undefined):
        return "unproved"
    return "unproved" if not truths else "enclosed" if all(truths) else "refuted"


def _links_agree(chain: Basic, meanings: Mapping[Expr, Expr]) -> Iterator[bool]:
    """An integral or a sum of a density is passed over: the name's own value encloses it."""
    sides = [_spelled_out(side, meanings) for side in chain.args if not side.has(Integral, Sum)]
    values = _values(meanings)
    for left, right in pairwise(sides):
        ball = enclose(left, values)
        if isinstance(right, Rounded):
            yield not abs(ball - enclose(right.value)) > enclose(right.step / 2)
        else:
            yield bool(ball.overlaps(enclose(right, values)))


def _spelled_out(formula: Basic, meanings: Mapping[Expr, Expr]) -> Basic:
    """The formula with each of the textbook's quantities replaced by what it stands for, and nothing evaluated."""
    if isinstance(formula, AppliedUndef):
        if formula in meanings:
            return _spelled_out(meanings[formula], meanings)
        for density in _densities(formula, meanings):
            return meanings[density].xreplace({density.args[0]: formula.args[0]})
    if not formula.has(AppliedUndef):
        return formula
    return verbatim(type(formula), *(_spelled_out(part, meanings) for part in formula.args))


def _densities(name: Basic, known: Collection[Basic]) -> list[Basic]:
    """For p(t|ω₁), the p(x|ω₁) that is defined for every x."""
    if name.func is not Likelihood or name in known:
        return []
    return [one for one in known if one.func is Likelihood and one.args[1] == name.args[1]]


def _values(meanings: Mapping[Expr, Expr]) -> dict[Expr, Any]:
    """A ball for each symbol that names a number."""
    values = {}
    for name, meaning in meanings.items():
        if name.is_Symbol and meaning.is_number:
            with suppress(Unsure, Undefined):
                values[name] = enclose(meaning, bits=TRIAL_BITS // 2)
    return values
