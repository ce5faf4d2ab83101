"""Minimum risk, Neyman–Pearson and minimax, each written once for every observation space.

A criterion yields its solution twice or more, each time with more results, so that a step that cannot be done
leaves those before it.
"""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Expr, ImmutableMatrix, S, oo

from symbayes.messages import Message, say
from symbayes.problem.problem import Problem
from symbayes.solver.atoms import errors
from symbayes.solver.facts import Facts
from symbayes.solver.forms import shortest, tidy
from symbayes.solver.numbers import compact
from symbayes.solver.odds import dominates
from symbayes.solver.performance import confusion, performance, total
from symbayes.solver.solution import Solution
from symbayes.solver.space import Balance, Partition, Table, ratio_costs


def stages(blank: Solution, facts: Facts) -> Iterator[Solution]:
    criterion = {"neyman-pearson": _neyman_pearson, "minimax": _minimax}.get(blank.problem.criterion, _minimum_risk)
    return criterion(blank, facts)


def _given_priors(problem: Problem) -> tuple[Expr, ...] | None:
    priors = tuple(one.prior for one in problem.classes if one.prior is not None)
    return priors if len(priors) == len(problem.classes) else None


def _costs(problem: Problem, priors: tuple[Expr, ...] | None) -> Table:
    """λ_ij P(ω_j). Given posteriors have their priors in them already."""
    weights = priors or (S.One,) * len(problem.classes)
    return tuple(
        tuple(loss * prior for loss, prior in zip(one.losses, weights, strict=True)) for one in problem.actions
    )


def _regrets(problem: Problem) -> tuple[Expr, Expr]:
    """λ₂₁ - λ₁₁ and λ₁₂ - λ₂₂."""
    first, second = (action.losses for action in problem.actions)
    return second[0] - first[0], first[1] - second[1]


def _minimum_risk(blank: Solution, facts: Facts) -> Iterator[Solution]:
    problem = blank.problem
    priors = _given_priors(problem)
    costs = _costs(problem, priors)
    solution = replace(blank, priors=priors, costs=costs, notes=tuple(_dominated(problem, facts)))
    yield solution
    if priors is not None and len(priors) == len(costs) == 2:
        first, second = (regret * prior for regret, prior in zip(_regrets(problem), priors, strict=True))
        if sign := facts.sign(first):
            solution = replace(solution, threshold=second / first, direction=">" if sign > 0 else "<")
        elif sign := facts.sign(second):
            solution = replace(solution, threshold=oo, direction=">" if sign > 0 else "<")
        yield solution
    yield with_partition(solution, blank.space.split(costs, facts))


def _dominated(problem: Problem, facts: Facts) -> Iterator[Message]:
    for action in problem.actions if problem.has_losses else ():
        if better := next((one for one in problem.actions if dominates(one.losses, action.losses, facts)), None):
            yield say(
                "{action} is dominated: {other} never loses more, and sometimes less.",
                action=action.name,
                other=better.name,
            )


def with_partition(solution: Solution, partition: Partition) -> Solution:
    """The solution with its regions, and all that follows from their probabilities."""
    problem, cells = solution.problem, partition.cells
    ties = [cell for cell in cells if len(cell.actions) > 1]
    on_tie = solution.on_threshold
    crossings = tuple(one for one in partition.crossings if one.actions[0] != one.actions[1] or on_tie)
    notes = partition.notes
    if ties and on_tie is None:
        notes += (say("Some observations tie. Each is given to the first of its tied actions, which changes no risk."),)
    scalar = problem.kind == "continuous" and problem.samples in (None, 1)
    solution = replace(
        solution,
        cells=cells,
        crossings=crossings,
        boundaries=tuple(one.point for one in crossings) if scalar else None,
        extras=partition.extras,
        notes=solution.notes + notes,
        missing=solution.missing + partition.missing,
    )
    if (table := confusion(cells, len(problem.actions), on_tie)) is None:
        return solution
    return replace(solution, confusion=table, **performance(problem, solution.priors, table))


def _neyman_pearson(blank: Solution, facts: Facts) -> Iterator[Solution]:
    problem, constraint = blank.problem, blank.problem.constraint
    assert constraint is not None
    solution = replace(blank, priors=_given_priors(problem))
    yield solution
    held, level = constraint.hold, constraint.level
    balance = Balance(S.Zero, S.One, -level) if held else Balance(S.One, S.Zero, level)
    threshold, partition = blank.space.ratio_test(balance, facts)
    share, met = _share(partition, balance, facts)
    if not met:
        note = say("The other error is already 0 below the level, so the test does not use all of it.")
        solution = replace(solution, notes=(note,))
    if share not in (None, 0, 1) and not constraint.randomize:
        from symbayes.solver.unrandomised import unrandomised

        threshold, partition, share, note = unrandomised(blank, threshold, partition, share, facts)
        solution, met = replace(solution, notes=(note,)), False
    swapped = problem.actions[0].decides == 1
    solution = _with_test(solution, threshold, partition, share, swapped)
    if share not in (None, 0, 1):
        solution = replace(solution, randomize=total([(S.One, 1 - share if held else share)]))
    if met and solution.confusion is not None:  # its formula would only hide that the held error is the level
        right = held ^ swapped
        table = tuple(
            tuple((1 - level if i == right else level) if j == held else chance for j, chance in enumerate(row))
            for i, row in enumerate(solution.confusion)
        )
        solution = replace(solution, confusion=table, **performance(problem, solution.priors, table))
    yield solution if problem.has_losses else replace(solution, risk=None)


def _share(partition: Partition, balance: Balance, facts: Facts) -> tuple[Expr | None, bool]:
    """P(deciding ω₂ where the ratio equals the threshold), if it ever does, and whether the balance is then met."""
    ties = [cell.mass for cell in partition.cells if len(cell.actions) > 1 and cell.mass]
    if not ties:
        return None, True
    first, second = (total((S.One, mass[j]) for mass in ties) for j in (0, 1))
    shortfall, surplus = -balance.excess(*errors(partition, 0)), balance.excess(*errors(partition, 1))
    # What only one class can produce is always given to that class.
    if not facts.sign(first) or not facts.sign(surplus):
        return S.One, not facts.sign(surplus)
    if not facts.sign(second) or not facts.sign(shortfall):
        return S.Zero, not facts.sign(shortfall)
    return compact(_quotient(shortfall, total([(balance.first, first), (balance.second, second)]))), True


def _quotient(above: Expr, below: Expr) -> Expr:
    return tidy(above) / below if below.is_Add else tidy(above / below)


def _with_test(
    solution: Solution, threshold: Expr | None, partition: Partition, share: Expr | None, swapped: bool
) -> Solution:
    """The solution of a ratio test. `swapped` says that the first action is the one taken where the ratio is low."""
    order = -1 if swapped else 1
    if share in (0, 1):
        partition = partition.settled(int(share))
    if swapped:
        partition = partition.swapped()
    if threshold is not None:
        solution = replace(
            solution,
            threshold=compact(threshold),
            direction="<" if swapped else ">",
            costs=ratio_costs(compact(threshold))[::order],
            on_threshold=None if share is None else (1 - share, share)[::order],
        )
    return with_partition(solution, partition)


def _minimax(blank: Solution, facts: Facts) -> Iterator[Solution]:
    problem = blank.problem
    yield blank
    if len(problem.actions) != 2:
        yield _minimax_of_many(blank, facts)
        return
    signs = [facts.sign(regret) for regret in _regrets(problem)]
    swapped = signs == [-1, -1]
    right, wrong = (action.losses for action in problem.actions[:: -1 if swapped else 1])
    balance = Balance(wrong[0] - right[0], right[1] - wrong[1], wrong[1] - right[0])
    # Where one class costs more whatever is done, nature picks that class, and one action is taken throughout.
    if (
        signs[0] * signs[1] <= 0
        or facts.sign(balance.first - balance.target) < 0
        or facts.sign(balance.second + balance.target) < 0
    ):
        yield _one_action(blank, facts)
        return
    threshold, partition = blank.space.ratio_test(balance, facts)
    share, _ = _share(partition, balance, facts)
    odds = balance.first * threshold / balance.second
    priors = (S.Zero, S.One) if threshold is oo else tuple(compact(shortest(part / (1 + odds))) for part in (1, odds))
    solution = _with_test(_least_favourable(blank, priors), threshold, partition, share, swapped)
    if solution.on_threshold is not None and share not in (0, 1):
        solution = replace(solution, randomize=solution.on_threshold[1])
    if solution.confusion is not None:  # the two classes' risks are equal, and either is simpler than their mixture
        j = int(threshold is oo)
        risk = total(
            (action.losses[j], row[j]) for action, row in zip(problem.actions, solution.confusion, strict=True)
        )
        solution = replace(solution, risk=risk)
    yield solution


def _least_favourable(blank: Solution, priors: tuple[Expr, ...]) -> Solution:
    return replace(blank, priors=priors, least_favourable_prior=dict(zip(blank.classes, priors, strict=True)))


def _minimax_of_many(blank: Solution, facts: Facts) -> Solution:
    from symbayes.solver.least_favourable import Game, equaliser

    problem, losses = blank.problem, [action.losses for action in blank.problem.actions]
    if _unbeatable(losses, facts) is not None:
        return _one_action(blank, facts)
    game = Game(ImmutableMatrix(losses), repr((problem.classes, problem.samples)), blank.space)
    prior, partition, shares = equaliser(game, problem.kind == "continuous")
    solution = replace(_least_favourable(blank, (prior, 1 - prior)), costs=game.costs(prior), on_threshold=shares)
    if shares is not None and 1 not in shares:
        solution = replace(solution, randomize=next(share for share in shares[::-1] if share != 0))
    return replace(with_partition(solution, partition), risk=game.risks(partition, shares)[0])


def _unbeatable(losses: list[tuple[Expr, ...]], facts: Facts) -> tuple[int, int] | None:
    """An action and a class, if the action is the best one for that class and yet loses most under it."""
    for j in (0, 1):
        best = 0
        for index, row in enumerate(losses):
            if (facts.compare(row[j], losses[best][j]) or facts.compare(row[1 - j], losses[best][1 - j])) < 0:
                best = index
        if facts.compare(losses[best][j], losses[best][1 - j]) >= 0:
            return best, j
    return None


def _one_action(blank: Solution, facts: Facts) -> Solution:
    """The minimax rule where observing is of no use, since nature can pick a class that no rule does better under."""
    found = _unbeatable([action.losses for action in blank.problem.actions], facts)
    assert found is not None
    best, worst = found
    costs = tuple((S(int(action != best)),) * 2 for action in range(len(blank.actions)))
    note = say("One action has the least worst loss whatever is observed, so it is always taken.")
    solution = replace(_least_favourable(blank, (S(1 - worst), S(worst))), costs=costs, notes=(note,))
    return with_partition(solution, blank.space.split(costs, facts))
