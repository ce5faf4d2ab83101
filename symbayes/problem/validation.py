"""Holding a problem's numbers to the laws of probability."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from sympy import Abs, Basic, Expr, Gt, Lt, Symbol

from symbayes.files.toml import Keys, fault, under
from symbayes.messages import InputError, say
from symbayes.problem.density import TypedDensity
from symbayes.problem.distribution import Distribution, x
from symbayes.problem.given import GivenLikelihood, GivenPosterior
from symbayes.problem.models import real
from symbayes.problem.parts import Action, Class, Constraint
from symbayes.problem.requirements import Requirement, assuming, counting, holds, probability, sum_to_one
from symbayes.proof.prover import contradictory, sign


def checked(
    classes: tuple[Class, ...],
    actions: tuple[Action, ...],
    samples: Expr | None,
    constraint: Constraint | None,
    stated: tuple[Basic, ...],
) -> tuple[tuple[Class, ...], tuple[Basic, ...]]:
    """The classes made ready for the solver, and the stated assumptions with those that the problem implies."""
    if stated and contradictory(stated):
        raise fault(say("These assumptions cannot all hold: {all}. Correct or remove one.", all=stated), "assume")
    for action in actions:
        with under("actions", action.name, "loss"):
            for loss in action.losses:
                real(loss)
    assumptions = stated
    for keys, requirements in _requirements(classes, samples, constraint):
        with under(*keys):
            assumptions = assuming(assumptions, requirements)
    ready = []
    for one in classes:
        with under("classes", one.name, _key(one.model)):
            model = one.model.mapped(lambda formula: _without_needless_abs(formula, assumptions))
            ready.append(replace(one, model=model.split(assumptions) if isinstance(model, TypedDensity) else model))
    return tuple(ready), assumptions


def assumptions_at(stated: tuple[Basic, ...], values: Mapping[Symbol, Expr]) -> tuple[Basic, ...]:
    """What is left of the assumptions once the values are put in."""
    left = []
    for relation in stated:
        try:
            instance = relation.xreplace(values)
        except TypeError:  # SymPy's way to refuse an inequality with an undefined side
            instance = None
        if instance is None or not (instance.free_symbols or holds(instance)):
            raise InputError(say("These values break the assumption {relation}. Choose others.", relation=relation))
        if instance.free_symbols:
            left.append(instance)
    return tuple(left)


def _requirements(
    classes: tuple[Class, ...], samples: Expr | None, constraint: Constraint | None
) -> Iterator[tuple[Keys, Iterator[Requirement] | tuple[Requirement, ...]]]:
    for one in classes:
        yield ("classes", one.name, _key(one.model)), _of_model(one.model)
        if one.prior is not None:
            yield ("classes", one.name, "prior"), probability("prior", one.prior)
    last = ("classes", classes[-1].name)
    if priors := [one.prior for one in classes if one.prior is not None]:
        yield (*last, "prior"), (sum_to_one(say("The priors"), priors),)
    if posteriors := [one.model.value for one in classes if isinstance(one.model, GivenPosterior)]:
        yield (*last, "posterior"), (sum_to_one(say("The posteriors"), posteriors),)
    if joints := [one.prior * one.model.value for one in classes if isinstance(one.model, GivenLikelihood)]:
        complaint = say("No class can produce this observation. Give a likelihood and a prior above 0 to one of them.")
        yield (*last, "likelihood"), (Requirement(Gt(sum(joints), 0, evaluate=False), complaint),)
    if samples is not None:
        yield ("samples",), counting("samples", samples)
    if constraint is not None:
        level = constraint.level
        complaint = say("level must lie strictly between 0 and 1, but it is {level}.", level=level)
        bounds = (Gt(level, 0, evaluate=False), Lt(level, 1, evaluate=False))
        yield ("neyman_pearson", "level"), tuple(Requirement(bound, complaint) for bound in bounds)


def _of_model(model: Distribution) -> Iterator[Requirement]:
    # A generator, so that a fault in the model's shape is raised under the model's key.
    yield from model.requirements()


def _key(model: Distribution) -> str:
    if isinstance(model, TypedDensity):
        return "density"
    return {"outcome": "pmf", "likelihood": "likelihood", "posterior": "posterior"}.get(model.kind, "model")


def _without_needless_abs(formula: Basic, assumptions: tuple[Basic, ...]) -> Basic:
    """With var = sigma**2, SymPy makes the standard deviation |sigma|."""
    signs = {size: sign(size.args[0], assumptions) for size in formula.atoms(Abs) if x not in size.free_symbols}
    return formula.xreplace({size: known * size.args[0] for size, known in signs.items() if known})
