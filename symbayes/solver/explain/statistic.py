"""The step from repeated samples to their sufficient statistic."""

from typing import Any

from sympy import Abs, Expr, S, Sum, log

from symbayes.messages import say
from symbayes.notation.functions import family, symbol
from symbayes.notation.textbook import ForAll, Likelihood
from symbayes.problem.distribution import x
from symbayes.solver.claims import Claim
from symbayes.solver.explain import ratio
from symbayes.solver.explain.names import Names, density, within
from symbayes.solver.working import equal


def sufficiency(names: Names) -> Claim:
    """The samples' log-likelihood ratio is that of the statistic. The statistic's law itself is assumed."""
    solution, statistic = names.solution, names.solution.statistic
    assert statistic is not None
    laws = tuple(
        equal(Likelihood(names.variable, j), names.in_variable(_inside(density(law))))
        for j, law in enumerate(names.models, 1)
    )
    reason = say(
        "The samples are independent, and their likelihood ratio depends on them only through {statistic}. "
        "We take its law under each class as known: {laws}.",
        statistic=equal(names.variable, statistic.formula),
        laws=laws,
    )
    space: Any = solution.space
    if statistic.reduction not in ("sum", "mean") or len(solution.classes) > 2:
        return Claim(equal(names.variable, statistic.formula), reason, beyond_kernel=True)
    (span, each), (_, whole) = (one.log_ratios(names.facts)[-1] for one in (space.single, space.reduced))
    for size in statistic.term.atoms(Abs):  # the last span is the one to the right of the kink
        each = each.xreplace({x: x - size.args[0] + size})
    index, sample = symbol("i"), family("x")[symbol("i")]
    samples = (index, 1, solution.problem.samples)
    statement = equal(Sum(each.xreplace({x: sample}), samples), whole.xreplace({x: statistic.formula}))
    if each.has(log) and each.xreplace({one: S.Zero for one in each.atoms(log) if one.has(x)}) != each:
        statement = ratio.given(ForAll(within(sample, [span]), samples), statement)
    return Claim(statement, reason)


def _inside(formula: Expr) -> Expr:
    return formula.args[0].expr if formula.is_Piecewise else formula
