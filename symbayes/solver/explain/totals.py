"""The steps from the regions to the errors and the risk."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

from sympy import Expr, S

from symbayes.messages import Message, say
from symbayes.notation.textbook import Choice, ClassError, Loss, Prior
from symbayes.solver.claims import Claim, computed
from symbayes.solver.explain.masses import mass_claim
from symbayes.solver.explain.names import Names
from symbayes.solver.explain.spans import merged
from symbayes.solver.solution import Solution
from symbayes.solver.space import Cell, Span
from symbayes.solver.working import fits, minus, weighted_sum

SHORT_FRACTION = 12  # characters


def needs_every_choice(solution: Solution) -> bool:
    """Whether the risk needs each P(α_i|ω_j). Where all errors on a class cost alike, ε_j is enough."""
    actions = solution.problem.actions
    if sorted(-1 if one.decides is None else one.decides for one in actions) != list(range(len(solution.classes))):
        return True
    return any(len({one.losses[j] for one in actions if one.decides != j}) > 1 for j in range(len(actions)))


def region_masses(names: Names, mass: Callable[..., Claim] | None = None) -> Iterator[Claim]:
    """The probability of a wrong decision under each class, or where the risk needs it, of each action."""
    solution = names.solution
    assert solution.confusion is not None
    mass = mass or _mass
    actions, constraint = solution.problem.actions, solution.problem.constraint
    for j in sorted(range(len(solution.classes)), key=lambda j: constraint is not None and j != constraint.hold):
        wrong = [i for i, action in enumerate(actions) if action.decides not in (None, j) and _is_taken(solution, i)]
        if not needs_every_choice(solution):
            assert solution.class_error is not None
            yield mass(names, ClassError(j + 1), j, wrong, solution.class_error[solution.classes[j]], _why(names, j))
            continue
        for i, action in enumerate(actions):
            if (action.losses[j] != 0 and _is_taken(solution, i)) or i in wrong:
                reason = say(
                    "Under {omega}, the chance of taking {action} is", omega=names.omega(j), action=names.action(i)
                )
                yield mass(names, Choice(i + 1, j + 1), j, [i], solution.confusion[i][j], reason)
        if solution.class_error is not None:
            reason = say("The wrong decisions under {omega} make up its error probability.", omega=names.omega(j))
            terms = weighted_sum([Choice(i + 1, j + 1)] for i in wrong)
            yield computed(reason, ClassError(j + 1), terms, solution.class_error[solution.classes[j]])


def _is_taken(solution: Solution, i: int) -> bool:
    return solution.confusion is None or any(chance != 0 for chance in solution.confusion[i])


def _why(names: Names, j: int) -> Message:
    solution, constraint = names.solution, names.solution.problem.constraint
    if solution.class_error is not None and solution.class_error[solution.classes[j]] == 0:
        return say("Nothing that {omega} can produce leads to a wrong decision.", omega=names.omega(j))
    if constraint is not None and constraint.hold == j:
        return say("The error under {omega} is the one that is held, and it keeps to the level.", omega=names.omega(j))
    return say("Under {omega}, the decision is wrong with the probability", omega=names.omega(j))


def _mass(names: Names, name: Expr, j: int, actions: Sequence[int], value: Expr, reason: Message) -> Claim:
    solution = names.solution
    parts: list[tuple[Expr, Any]] = []
    shares = [(cell, share_of(names, cell, actions)) for cell in solution.cells]
    for share in dict.fromkeys(share for _, share in shares if share != 0):
        wheres: list[Any] = [cell.where for cell, own in shares if own == share]
        pieces = merged(wheres) if isinstance(wheres[0], Span) else chain.from_iterable(wheres)
        parts += [(share, piece) for piece in pieces]
    return mass_claim(
        name, names.models[j], parts, value, reason, names.facts, variable=names.variable, index=j, cuts=names.cuts
    )


def share_of(names: Names, cell: Cell, actions: Sequence[int]) -> Expr:
    """The chance that an observation in the cell gets one of these actions."""
    solution = names.solution
    if len(cell.actions) == 1 or solution.on_threshold is None or solution.randomize is None:
        return S(int(cell.actions[0] in actions))
    return sum((names.chance if i == drawn_action(solution) else 1 - names.chance for i in actions), S.Zero)


def drawn_action(solution: Solution) -> int:
    """The action that a randomised rule takes with the chance `randomize`."""
    if (constraint := solution.problem.constraint) is None:
        return 1
    return next(i for i, action in enumerate(solution.problem.actions) if action.decides != constraint.hold)


def totals(names: Names) -> Iterator[Claim]:
    solution = names.solution
    classes = range(len(solution.classes))
    if solution.problem.criterion == "minimax" and solution.threshold is not None:
        reason = say("The risk is the same under either class, so no prior can make it larger.")
        risks = (weighted_sum(_risk_terms(solution, j)) for j in classes)
        yield computed(reason, names.risk, *risks, solution.risk, cites="minimax-equaliser")
        return
    priors = solution.priors or ()
    if solution.error is not None and solution.class_error is not None:
        general = weighted_sum((Prior(j + 1), ClassError(j + 1)) for j in classes)
        numbers = weighted_sum((priors[j], _put_in(solution, ClassError(j + 1))) for j in classes)
        yield computed(say("Weigh the errors by the priors."), names.error, general, numbers, solution.error)
    if solution.risk is not None and solution.problem.has_losses:
        terms = [(j, *term) for j in classes for term in _risk_terms(solution, j)]
        general = weighted_sum((loss, Prior(j + 1), chance) for j, loss, chance in terms)
        weights = ((_put_in(solution, loss) * priors[j], _put_in(solution, chance)) for j, loss, chance in terms)
        numbers = weighted_sum(weights)
        reason = say("The risk is the sum of each loss times its probability. Losses of 0 are left out.")
        yield computed(reason, names.risk, general, numbers, solution.risk, cites="conditional-risk")


def _put_in(solution: Solution, quantity: Expr) -> Expr:
    """A loss's value, or a probability's where that is a plain fraction."""
    if quantity.func is Loss:
        return solution.problem.actions[quantity.args[0] - 1].losses[quantity.args[1] - 1]
    if quantity.func is Choice and solution.confusion is not None:
        value = solution.confusion[quantity.args[0] - 1][quantity.args[1] - 1]
    elif quantity.func is ClassError and solution.class_error is not None:
        value = solution.class_error[solution.classes[quantity.args[0] - 1]]
    else:
        return quantity
    return value if value.is_Rational and fits(value, SHORT_FRACTION) else quantity


def _risk_terms(solution: Solution, j: int) -> Iterator[tuple[Expr, Expr]]:
    """Each loss that class j can bring, with its probability under that class."""
    actions = solution.problem.actions
    if needs_every_choice(solution):
        chances = {i: Choice(i + 1, j + 1) for i in range(len(actions)) if _is_taken(solution, i)}
    else:
        right, wrong = (
            next(i for i, one in enumerate(actions) if (one.decides == j) is side) for side in (True, False)
        )
        chances = {right: minus(S.One, ClassError(j + 1)), wrong: ClassError(j + 1)}
    for i, chance in chances.items():
        if actions[i].losses[j] != 0:
            yield Loss(i + 1, j + 1) if solution.problem.has_losses else S.One, chance
