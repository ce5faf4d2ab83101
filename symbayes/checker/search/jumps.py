"""Where a formula jumps, as sign(x - π) and ⌊x⌋ do. Only there can it differ from another at a single point."""

from flint import arb

from symbayes.checker.search.gauge import Gauge, Sign
from symbayes.checker.search.logic import excess, positive_form, truth
from symbayes.checker.search.subterms import variables
from symbayes.proof.balls import Point, precision
from symbayes.proof.terms import RELATIONS, ZERO, Term, equal, integer, number, parts, rebuilt


def jumps(*terms: Term) -> list[Term]:
    """For each place where the formulas may jump, a relation that holds there."""
    places = []
    for part in parts(*terms):
        if part.op in ("floor", "integer"):
            places.append(integer(part.args[0]))
        elif part.op in RELATIONS:
            places.append(equal(excess(part), 0))
        elif part.op == "pow" and part.args[0] == ZERO:  # 0⁰ is 1
            places.append(equal(part.args[1], 0))
    return list(dict.fromkeys(places))


def piece_at(root: Point, term: Term, gauge: Gauge) -> Term:
    """The piece of a formula that applies on an irrational root, whose ball would straddle a jump there."""
    if not (term.args and variables(term)) or term.loose:
        return term
    args = [piece_at(root, arg, gauge) for arg in term.args]
    if term.op == "if" and (holds := truth(positive_form(args[0]), gauge, root, on_root=True)) is not None:
        return args[1] if holds else args[2]
    if term.op == "floor" and isinstance(ball := gauge.value(args[0], root), arb) and ball.rad() < arb(gauge.nudge):
        with precision(gauge.bits):
            whole = ball.unique_fmpz()
        return rebuilt(term, args) if whole is None else number(int(whole))
    if term.op == "pow" and all(gauge.sign(arg, root) in (Sign.ZERO, Sign.NEAR_ZERO) for arg in reversed(args)):
        return ZERO**ZERO
    return rebuilt(term, args)
