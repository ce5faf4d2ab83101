"""The best Neyman–Pearson test that tosses no coin, where the ratio has an atom at the threshold."""

from dataclasses import replace
from typing import Any

from sympy import Expr, S

from symbayes.messages import Message, say
from symbayes.solver.facts import Facts
from symbayes.solver.line.space import Line
from symbayes.solver.solution import Solution
from symbayes.solver.space import Cell, Crossing, Partition, Span
from symbayes.solver.table import TableSpace

MAX_SUBSETS = 20_000  # of a table's outcomes that are kept in view at once


def unrandomised(
    blank: Solution, threshold: Expr, partition: Partition, share: Expr, facts: Facts
) -> tuple[Expr | None, Partition, Expr | None, Message]:
    """The threshold if the test is still a ratio test, its partition, the share of its ties, and a note on it."""
    constraint, space = blank.problem.constraint, blank.space
    assert constraint is not None
    held = constraint.hold
    cautious = partition.settled(held)
    if isinstance(space, Line):
        note = say("The ratio is flat at the threshold, so that stretch is cut in two instead of randomised.")
        return None, _cut(space, partition, held, 1 - share if held else share, facts), None, note
    best = _best_subset(space, held, constraint.level) if isinstance(space, TableSpace) else None
    if best is not None and facts.compare(_power(best, held), _power(cautious, held)) > 0:
        note = say("No likelihood-ratio test is the best without randomising, so every set of outcomes was weighed.")
        return None, best, None, note
    note = say("This is the best likelihood-ratio test that does not randomise. Its held error is below the level.")
    return threshold, partition, S(held), note


def _power(partition: Partition, held: int) -> Expr:
    return sum((cell.mass[1 - held] for cell in partition.cells if cell.mass and cell.actions != (held,)), S.Zero)


def _best_subset(space: TableSpace, held: int, level: Expr) -> Partition | None:
    """A knapsack: the outcomes to decide against the held class on, with the most power for a size within the level."""
    if not level.is_Rational or not all(chance.is_Rational for row in space.rows for chance in row):
        return None
    frontier: list[tuple[Any, Any, frozenset[int]]] = [(S.Zero, S.Zero, frozenset())]
    for index, row in enumerate(space.rows):
        larger = [(size + row[held], power + row[1 - held], chosen | {index}) for size, power, chosen in frontier]
        candidates = sorted((one for one in frontier + larger if one[0] <= level), key=lambda one: (one[0], -one[1]))
        frontier = candidates[:1]
        for one in candidates:
            if one[1] > frontier[-1][1]:
                frontier.append(one)
        if len(frontier) > MAX_SUBSETS:
            return None
    chosen = frontier[-1][2]
    groups = [[index for index in range(len(space.rows)) if (index in chosen) == (action != held)] for action in (0, 1)]
    return Partition(tuple(space.cell(members, (action,)) for action, members in enumerate(groups) if members))


def _cut(line: Line, partition: Partition, held: int, against: Expr, facts: Facts) -> Partition:
    """Give the left part of each tied span, holding that share of its probability, against the held class."""
    cells, crossings = [], list(partition.crossings)
    for cell in partition.cells:
        if len(cell.actions) == 1:
            cells.append(cell)
            continue
        assert isinstance(cell.where, Span) and cell.mass is not None
        point = line.point_with_mass(cell.where, held, against * cell.mass[held], facts)
        for span, action, part in (
            (replace(cell.where, high=point), 1 - held, against),
            (replace(cell.where, low=point), held, 1 - against),
        ):
            cells.append(Cell(span, (action,), tuple(part * mass for mass in cell.mass)))
        crossings.append(Crossing(point, (1 - held, held), None))
    order = [cell.where.low for cell in cells if isinstance(cell.where, Span)]
    return Partition(tuple(cells), tuple(sorted(crossings, key=lambda one: order.index(one.point)))).settled(held)
