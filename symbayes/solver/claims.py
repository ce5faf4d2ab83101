"""Statements that are written down at once, and put to the kernel only when the derivation is wanted."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from sympy import Basic, Expr, Float, Integral, Lambda, Sum
from sympy.core.function import AppliedUndef

from symbayes.messages import Message
from symbayes.notation.decimals import Rounded
from symbayes.notation.textbook import Chain, ForAll
from symbayes.proof.balls import Formula, Undefined, Unsure, enclose
from symbayes.proof.derivation import Derivation, Evidence, Step
from symbayes.proof.prover import Prover
from symbayes.solver.numbers import is_exact
from symbayes.solver.working import equal, worked

TRIAL_BITS = 256


@dataclass(frozen=True)
class Claim:
    """A step before it is checked. `cites` names the general theorem that it applies."""

    statement: Basic
    reason: Message
    cites: str | None = None
    definition: Basic | None = None  # an equation that it introduces, which the derivation lists as an assumption
    result: tuple[Expr, Expr] | None = None  # the name that it works out, and the solver's value for it
    antiderivatives: tuple[Lambda, ...] = ()
    general: bool = False  # it holds whatever the densities are, so the prover need not look at them
    beyond_kernel: bool = False  # the kernel is not asked, since it would only run out of time
    trials: tuple[Mapping[Expr, Expr], ...] = ()  # points that check a statement which the solver found by enclosures


def computed(reason: Message, name: Expr, *links: Expr, **more: Any) -> Claim:
    """The claim name = definition = … = value ≈ decimal, whose last link is the solver's value."""
    definition = equal(name, links[0]) if is_exact(links[0]) else None
    return Claim(worked(name, *links), reason, definition=definition, result=(name, links[-1]), **more)


def checked(
    title: Message, assumptions: tuple[Basic, ...], claims: Iterable[Claim], given: Iterable[Basic] = ()
) -> Derivation:
    """Check each claim. `given` holds equations, such as P(ω₁) = 0.9, that say what the names stand for."""
    claims = tuple(claims)
    equations = tuple(dict.fromkeys((*given, *(claim.definition for claim in claims if claim.definition is not None))))
    meanings = dict(_sides(equation) for equation in equations)
    if len(meanings) < len(equations):  # two definitions could contradict each other, and so prove anything
        raise ValueError("A name is defined twice.")
    meanings |= dict(claim.result for claim in claims if claim.result)
    particular = Prover((*assumptions, *equations))
    general = Prover((*assumptions, *(one for one in equations if not isinstance(one, ForAll))))
    steps = (_step(claim, general if claim.general else particular, meanings) for claim in claims)
    return Derivation(title, (*assumptions, *equations), tuple(steps))


def _sides(equation: Basic) -> tuple[Expr, Expr]:
    name, meaning = (equation.args[0] if isinstance(equation, ForAll) else equation).args
    return name, meaning


def _step(claim: Claim, prover: Prover, meanings: Mapping[Expr, Expr]) -> Step:
    value = claim.result[1] if claim.result else claim.statement
    if value.has(Float) or claim.statement.has(Float):
        return Step(claim.statement, claim.reason, evidence="estimated", cites=claim.cites)
    if is_exact(value) and not claim.beyond_kernel:
        step = prover.step(claim.statement, claim.reason, cites=claim.cites, antiderivatives=claim.antiderivatives)
        if step.proved:
            return step
    return Step(claim.statement, claim.reason, evidence=_by_enclosures(claim, meanings), cites=claim.cites)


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
    """The formula with each of the textbook's quantities, and each named formula, replaced by what it stands for."""
    while names := {name for name in formula.atoms(AppliedUndef) if name in meanings}:
        formula = formula.xreplace({name: meanings[name] for name in names})
    return formula


def _values(meanings: Mapping[Expr, Expr]) -> dict[Expr, Any]:
    """A ball for each symbol that names a number."""
    values = {}
    for name, meaning in meanings.items():
        if name.is_Symbol and meaning.is_number:
            with suppress(Unsure, Undefined):
                values[name] = enclose(meaning, bits=TRIAL_BITS // 2)
    return values
