"""A decision problem: classes, actions and a criterion."""

from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from sympy import Basic, Eq, Expr, Symbol

from symbayes.messages import Message, say
from symbayes.notation.functions import symbol
from symbayes.problem import entries, validation
from symbayes.problem.density import TypedDensity
from symbayes.problem.distribution import Kind, formulas_in, map_formulas, x
from symbayes.problem.parts import Action, Class, Constraint, Criterion


@dataclass(frozen=True, init=False)
class Problem:
    """The same tables as a problem file, as keyword arguments. Numbers may be strings or SymPy too.

    >>> problem = Problem(
    ...     classes={
    ...         "noise": {"prior": 0.9, "model": "Normal(mean=0, sd=sigma)"},
    ...         "signal": {"prior": 0.1, "model": "Normal(mean=2, sd=sigma)"},
    ...     }
    ... )
    >>> problem.parameters, problem.assumptions
    ((sigma,), (sigma > 0,))
    """

    title: str
    classes: tuple[Class, ...]
    actions: tuple[Action, ...]
    has_losses: bool  # False where the actions are just the classes, under the 0-1 loss
    criterion: Criterion
    samples: Expr | None
    constraint: Constraint | None
    stated: tuple[Basic, ...]  # the assumptions as the problem gave them
    assumptions: tuple[Basic, ...]  # those, and what the models need, such as sigma > 0
    questions: tuple[tuple[str, str | None], ...]

    def __init__(
        self,
        classes: Mapping[str, Mapping[str, Any]],
        actions: Mapping[str, Mapping[str, Any]] | None = None,
        *,
        title: str = "",
        assume: Iterable[str | Basic] | str = (),
        criterion: str | None = None,
        samples: object = None,
        neyman_pearson: Mapping[str, Any] | None = None,
        ask: Mapping[str, Any] | None = None,
        folder: Path = Path(),
    ) -> None:
        chosen = entries.criterion(criterion, actions is not None, neyman_pearson is not None)
        read = entries.classes(classes, chosen, folder)
        self._set(
            title=entries.title(title),
            classes=read,
            actions=entries.actions(actions, read, chosen),
            has_losses=actions is not None and chosen != "min-error",
            criterion=chosen,
            samples=entries.samples(samples, read),
            constraint=entries.constraint(neyman_pearson, read, chosen),
            stated=entries.assumptions(assume),
            questions=entries.questions(ask or {}),
        )
        self._validate()

    @property
    def kind(self) -> Kind:
        """What sort of thing is observed. All the classes agree on it."""
        return self.classes[0].model.kind

    @property
    def priors(self) -> tuple[Expr, ...] | None:
        """P(ω_j) for each class, or None where the problem gives none."""
        priors = tuple(class_.prior for class_ in self.classes if class_.prior is not None)
        return priors if len(priors) == len(self.classes) else None

    @property
    def losses(self) -> tuple[tuple[Expr, ...], ...]:
        """λ_ij, with a row for each action."""
        return tuple(action.losses for action in self.actions)

    @property
    def notes(self) -> tuple[Message, ...]:
        """How the classes that were given as points were fitted."""
        return tuple(note for one in self.classes for note in one.notes)

    @property
    def constants(self) -> tuple[Message, ...]:
        """Each normalising constant that was found. It is part of the solution, so a problem sheet leaves it out."""
        return tuple(note for one in self.classes for note in _constant_notes(one))

    @property
    def parameters(self) -> tuple[Symbol, ...]:
        """The free parameters, by name."""
        formulas = formulas_in((self.classes, self.actions, self.samples, self.constraint))
        found = {name for formula in formulas for name in formula.free_symbols}
        return tuple(sorted(found - {x}, key=str))

    def substituted(self, values: Mapping[Any, object] | None) -> Self:
        """The problem with these parameters fixed. Values that break an assumption are an error."""
        if not values:
            return self
        fixed = entries.settings(values, self._names())
        parts = {name: getattr(self, name) for name in ("classes", "actions", "samples", "constraint")}
        problem = self.changed(
            stated=validation.assumptions_at(self.stated, fixed),
            **{name: map_formulas(part, lambda formula: formula.xreplace(fixed)) for name, part in parts.items()},
        )
        problem._validate()
        return problem

    def changed(self, **parts: object) -> Self:
        """A copy with these fields replaced, unchecked: the problem as someone might have misread it."""
        problem = copy(self)
        problem._set(**parts)
        return problem

    def _validate(self) -> None:
        parts = (self.classes, self.actions, self.samples, self.constraint)
        classes, assumptions = validation.checked(*parts, self.stated)
        self._set(classes=classes, assumptions=assumptions)
        # A normalising constant has its value wherever else it is named, unless each class has its own.
        models = (one.model for one in classes)
        constants = {model.constant for model in models if isinstance(model, TypedDensity) and model.constant}
        if constants and len(found := dict(constants)) == len(constants):
            values = {name: found[name.name] for name in self._names() if name.name in found}
            self._set(**vars(self.substituted(values)))

    def _names(self) -> set[Symbol]:
        return {*self.parameters, *(name for relation in self.stated for name in relation.free_symbols)}

    def _set(self, **parts: object) -> None:
        self.__dict__.update(parts)


def _constant_notes(one: Class) -> tuple[Message, ...]:
    if not isinstance(one.model, TypedDensity) or one.model.constant is None:
        return ()
    name, value = one.model.constant
    found = Eq(symbol(name), value, evaluate=False)
    return (say("The density of “{name}” integrates to 1 when {found}.", name=one.name, found=found),)
