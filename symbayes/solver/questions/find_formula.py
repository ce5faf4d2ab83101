"""Solving formula = target in closed form, by undoing one operation at a time."""

from sympy import Add, Expr, Mul, S, Symbol, exp, log, sqrt

from symbayes.notation import functions
from symbayes.solver.forms import ln, tidy
from symbayes.solver.linear_forms import linear_form

_INVERSES = {
    functions.Q: functions.Q_inv,
    functions.Phi: functions.Phi_inv,
    functions.Q_inv: functions.Q,
    functions.Phi_inv: functions.Phi,
    functions.gamma_P: functions.gamma_P_inv,
    functions.gamma_Q: functions.gamma_Q_inv,
    functions.beta_I: functions.beta_I_inv,
    exp: ln,
    log: exp,
}


def in_upper_tails(formula: Expr) -> Expr:
    """The formula with Q(−z) for each Φ(z), so that equal terms are gathered into one."""
    return formula.replace(functions.Phi, lambda z: functions.Q(tidy(-z)))


def candidates(formula: Expr, target: Expr, unknown: Symbol) -> list[Expr]:
    """Values that include every solution, or none if there is no closed form. Some may be spurious.

    >>> from symbayes.notation.reader import parse
    >>> candidates(parse("Q(sqrt(n)/2)"), parse("0.01"), parse("n"))
    [4*Q_inv(1/100)**2]
    """
    if formula == unknown:
        return [target]
    inner = [part for part in formula.args if part.has(unknown)]
    if len(inner) != 1:
        return _of_fraction(formula - target, unknown)
    rest = [part for part in formula.args if part is not inner[0]]
    if formula.is_Add:
        values = [target - Add(*rest)]
    elif formula.is_Mul:
        values = [target / Mul(*rest)]
    elif formula.is_Pow and inner[0] is formula.exp:
        values = [ln(target) / ln(formula.base)]
    elif formula.is_Pow:
        root = target ** (1 / formula.exp)
        values = [root, -root] if formula.exp.is_even else [root]
    elif formula.func in _INVERSES and inner[0] is formula.args[-1]:
        values = [_INVERSES[formula.func](*rest, target)]
    else:
        return []
    return [found for value in values for found in candidates(inner[0], value, unknown)]


def _of_fraction(difference: Expr, unknown: Symbol) -> list[Expr]:
    """Where the unknown comes twice: a numerator that is linear in one part, or quadratic in the unknown."""
    form = linear_form(difference.as_numer_denom()[0], lambda part: not part.has(unknown))
    constant = form.pop(S.One, S.Zero)
    if len(form) == 1 and (part := next(iter(form))).count(unknown) < difference.count(unknown):
        return candidates(part, -constant / form[part], unknown)
    if form.keys() == {unknown, unknown**2}:
        a, b = form[unknown**2], form[unknown]
        return [(-b + side * sqrt(b**2 - 4 * a * constant)) / (2 * a) for side in (-1, 1)]
    return []
