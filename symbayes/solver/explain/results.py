"""The results of a solution, listed by name, each exact where it can be and as a decimal."""

from collections.abc import Iterator, Sequence

from sympy import Basic, Expr, S

from symbayes.messages import Message, say
from symbayes.notation.printer import to_unicode
from symbayes.notation.textbook import Chain, ClassError, ConditionalRisk, Posterior, Prior, Taken
from symbayes.problem.distribution import x
from symbayes.solver.explain.names import Names
from symbayes.solver.explain.totals import drawn_action
from symbayes.solver.numbers import is_exact
from symbayes.solver.solution import Decision, Solution
from symbayes.solver.working import minus, rounded, weighted_sum, worked

LONGEST_TOTAL = 50  # characters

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
    actions, classes = solution.problem.actions, range(len(solution.classes))
    for i, (name, chance) in enumerate((solution.action_probability or {}).items()):
        counts = [[S(int(k == i)) for _ in classes] for k in range(len(actions))]
        yield say("Probability of choosing {name}", name=name), _total(solution, Taken(i + 1), chance, counts)
    if solution.error is not None:
        counts = [[S(int(action.decides != j)) for j in classes] for action in actions]
        yield say("Probability of error"), _total(solution, names.error, solution.error, counts)
    if solution.risk is not None and solution.problem.has_losses:
        minimax = solution.problem.criterion == "minimax"
        label = say("Minimax risk") if minimax else say("Risk") if solution.problem.constraint else say("Bayes risk")
        yield label, _total(solution, names.risk, solution.risk, [action.losses for action in actions])


def _total(solution: Solution, name: Expr, value: Expr, table: Sequence[Sequence[Expr]]) -> Basic:
    """The mean of table[action][class]. With two classes, a long closed form reads better in terms of ε₁ and ε₂."""
    decided = [action.decides for action in solution.problem.actions]
    priors = solution.priors or ()
    simple = all(one.is_Rational for one in priors) and len(priors) == 2 and decided in ([0, 1], [1, 0])
    if not simple or not value.is_number or not is_exact(value) or len(to_unicode(value)) <= LONGEST_TOTAL:
        return worked(name, value)
    terms = (
        (prior * table[i][j], minus(S.One, ClassError(j + 1)) if decided[i] == j else ClassError(j + 1))
        for j, prior in enumerate(priors)
        for i in (0, 1)
    )
    return Chain(name, weighted_sum(terms), rounded(value))


def at_observation(solution: Solution, decision: Decision) -> Iterator[Row]:
    for j, (name, posterior) in enumerate((decision.posterior or {}).items()):
        yield say("Posterior of {name}", name=name), worked(Posterior(j + 1, x), posterior)
    for i, (name, risk) in enumerate((decision.risk or {}).items() if solution.problem.has_losses else ()):
        yield say("Conditional risk of {name}", name=name), worked(ConditionalRisk(i + 1, x), risk)
