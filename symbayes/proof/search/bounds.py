"""Comparisons that follow from one known bound, as 0 < x does from t < x. They pick the piece of a density."""

from symbayes.proof import kernel
from symbayes.proof.kernel import Theorem
from symbayes.proof.search.context import Context
from symbayes.proof.search.shapes import is_constant
from symbayes.proof.terms import NotProved, Term, at_most, less


def by_a_bound(context: Context, goal: Term) -> Theorem:
    """a < c from a fact a < b or b < c, where what is left to show is a claim about numbers."""
    if goal.op != "<" or (law := _through_a_bound(context, goal)) is None:
        raise NotProved("no known bound is enough")
    return law


def is_against_a_bound(context: Context, goal: Term) -> bool:
    """Whether the opposite of a comparison follows in that way, so that z3 need not be asked."""
    return goal.op == "<" and _through_a_bound(context, less(*reversed(goal.args))) is not None


def _through_a_bound(context: Context, goal: Term) -> Theorem | None:
    a, c = goal.args
    for low, high in [fact.args for fact in context.facts if fact.op == "<"]:
        if low == a and _is_true_of_numbers(context, at_most(high, c)):
            return kernel.law("below a bound", a, high, c)
        if high == c and _is_true_of_numbers(context, at_most(a, low)):
            return kernel.law("above a bound", a, low, c)
    return None


def _is_true_of_numbers(context: Context, claim: Term) -> bool:
    return is_constant(plain := context.unfolded(claim)) and context.constants.holds(plain)
