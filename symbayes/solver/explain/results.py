"""The results of a solution, listed by name, each exact where it can be and as a decimal."""

from collections.abc import Iterator

from sympy import Basic

from symbayes.messages import Message, say
from symbayes.notation.textbook import ClassError, ConditionalRisk, Posterior, Prior, Taken
from symbayes.problem.distribution import x
from symbayes.solver.explain.names import Names
from symbayes.solver.explain.totals import drawn_action
from symbayes.solver.solution import Decision, Solution
from symbayes.solver.working import worked

Row = tuple[Message, Basic]


def results(solution: Solution) -> Iterator[Row]:
    names = Names(solution)
    if solution.problem.kind in ("likelihood", "posterior"):
        yield from at_observation(solution, solution.at())
    if solution.threshold is not None:
        yield say("Threshold on the likelihood ratio"), worked(names.threshold, solution.threshold)
    if solution.problem.kind in ("vector", "binary"):
        from symbayes.solver.vectors import explain

        yield from explain.rows(solution)
    elif names.models[0].kind == "continuous":
        for crossing in solution.crossings:
            yield (
                say("Boundary"),
                worked(
                    names.cuts.get(crossing.point, names.variable), crossing.point, digits=names.digits(crossing.point)
                ),
            )
    if solution.randomize is not None:
        label = say("Chance of {action} on a tie", action=names.action(drawn_action(solution)))
        yield label, worked(names.chance, solution.randomize)
    for j, prior in enumerate((solution.least_favourable_prior or {}).values()):
        yield say("Least favourable prior of {name}", name=solution.classes[j]), worked(Prior(j + 1), prior)
    yield from _performance(names)


def _performance(names: Names) -> Iterator[Row]:
    solution = names.solution
    for j, (name, error) in enumerate((solution.class_error or {}).items()):
        yield say("Error under {name}", name=name), worked(ClassError(j + 1), error)
    for i, (name, chance) in enumerate((solution.action_probability or {}).items()):
        yield say("Probability of choosing {name}", name=name), worked(Taken(i + 1), chance)
    if solution.error is not None:
        yield say("Probability of error"), worked(names.error, solution.error)
    if solution.risk is not None and solution.problem.has_losses:
        minimax = solution.problem.criterion == "minimax"
        label = say("Minimax risk") if minimax else say("Risk") if solution.problem.constraint else say("Bayes risk")
        yield label, worked(names.risk, solution.risk)


def at_observation(solution: Solution, decision: Decision) -> Iterator[Row]:
    for j, (name, posterior) in enumerate((decision.posterior or {}).items()):
        yield say("Posterior of {name}", name=name), worked(Posterior(j + 1, x), posterior)
    for i, (name, risk) in enumerate((decision.risk or {}).items() if solution.problem.has_losses else ()):
        yield say("Conditional risk of {name}", name=name), worked(ConditionalRisk(i + 1, x), risk)
