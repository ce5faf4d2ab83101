"""The ROC curve of a finite space: a polygon that takes in the outcomes in order of their likelihood ratio."""

from fractions import Fraction
from itertools import accumulate

from sympy import Expr, S

from symbayes.problem.distribution import Count
from symbayes.solver.choose_space import scalar_space
from symbayes.solver.discrete.table import TableSpace
from symbayes.solver.facts import Facts
from symbayes.solver.questions.needs import summary_laws
from symbayes.solver.solution import Solution
from symbayes.solver.vectors.binary import BinarySpace

MAX_LISTED_COUNT = 200

Corners = list[tuple[Expr, Expr]]


def corners(solution: Solution, held: int) -> Corners | None:
    """(the held class's error, the chance of a right decision under the other), if the outcomes are few fractions."""
    rows = _outcomes(solution)
    if rows is None or not all(chance.is_Rational for row in rows for chance in row):
        return None
    sides: dict[Expr, tuple[Expr, Expr]] = {}
    for row in filter(any, rows):
        width, height = sides.get(share := row[held] / sum(row), (S.Zero, S.Zero))
        sides[share] = (width + row[held], height + row[1 - held])
    ordered = (sides[share] for share in sorted(sides, key=lambda share: Fraction(share.p, share.q)))
    return list(zip(*(accumulate(column, initial=S.Zero) for column in zip(*ordered, strict=True)), strict=True))


def _outcomes(solution: Solution) -> list[tuple[Expr, ...]] | None:
    space = solution.space.table if isinstance(solution.space, BinarySpace) else solution.space
    if isinstance(space, TableSpace):
        return list(space.rows)
    laws = summary_laws(solution.problem) or ()
    highs = [law.high for law in laws if isinstance(law, Count) and law.high.is_Integer]
    if len(highs) < 2 or max(highs) > MAX_LISTED_COUNT:
        return None
    counts, facts = scalar_space(laws), Facts(solution.assumptions)
    return [counts.likelihoods(S(count), facts) for count in range(max(highs) + 1)]
