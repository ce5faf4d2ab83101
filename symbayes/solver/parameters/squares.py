"""Free parameters of which only the size matters, such as s in var = s²."""

from sympy import Abs, Gt

from symbayes.messages import Message, say
from symbayes.problem.distribution import formulas_in
from symbayes.problem.problem import Problem
from symbayes.proof.prover import contradictory
from symbayes.solver.facts import Facts
from symbayes.solver.parameters.cases import replaced


def with_positive_roots(problem: Problem) -> tuple[Problem, tuple[Message, ...]]:
    """The problem with each such parameter taken to be positive, as a textbook takes it, and a note that says so."""
    if not (names := problem.parameters):
        return problem, ()
    formulas = formulas_in((problem.classes, problem.actions, problem.samples, problem.constraint))
    sizes = tuple(
        name for name in names if all(one.xreplace({name: -name}) == one for one in (*formulas, *problem.assumptions))
    )
    assumptions = (*problem.assumptions, *(Gt(name, 0, evaluate=False) for name in sizes))
    notes: tuple[Message, ...] = ()
    if sizes and not contradictory(assumptions):
        problem = problem.changed(assumptions=assumptions)
        notes = (say("The sign of {names} does not matter here. The formulas are for positive values.", names=sizes),)
    facts = Facts(problem.assumptions)
    sized = (one for formula in formulas for one in formula.atoms(Abs) if one.args[0] in names)
    bare = {one: one.args[0] for one in sized if facts.known(one.args[0]) == 1}
    return replaced(problem, bare) if bare else problem, notes
