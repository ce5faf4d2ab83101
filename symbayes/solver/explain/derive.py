"""A solution's derivation: which steps it has, and in what order."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from sympy import Abs, Expr, S, Sum, log

from symbayes.messages import say
from symbayes.notation.functions import family, symbol
from symbayes.notation.textbook import ForAll, Likelihood, LikelihoodRatio, Loss, Prior
from symbayes.problem.distribution import x
from symbayes.proof.derivation import Derivation
from symbayes.solver.claims import Claim, checked, computed
from symbayes.solver.explain import posteriors, ratio, totals
from symbayes.solver.explain.cuts import cut_claims
from symbayes.solver.explain.names import Names, density, within
from symbayes.solver.explain.scores import score_claims
from symbayes.solver.facts import Fork
from symbayes.solver.solution import Solution
from symbayes.solver.space import Unsolved
from symbayes.solver.working import equal, minus, over, product, worked

# Past these sizes nobody would read every step, and the derivation gives the totals alone.
MAX_EXPLAINED_CLASSES = 8
MAX_EXPLAINED_PARTS = 40


def derive(solution: Solution) -> Derivation:
    names, problem = Names(solution), solution.problem
    title = say("{title}", title=problem.title) if problem.title else say("A decision problem")
    if (
        max(len(problem.classes), len(problem.actions)) > MAX_EXPLAINED_CLASSES
        or _parts(solution) > MAX_EXPLAINED_PARTS
    ):
        return checked(title, solution.assumptions, _totals_alone(names))
    claims = []
    # Where the solver stopped, or split into cases, so does the working.
    with suppress(Fork, Unsolved):
        for claim in _claims(names):
            claims.append(claim)
    given = list(names.given())
    if problem.kind not in ("likelihood", "posterior"):
        given += posteriors.bayes_definitions(solution, names.variable) if any(one.general for one in claims) else ()
    return checked(title, solution.assumptions, claims, given)


def _parts(solution: Solution) -> int:
    outcomes = solution.problem.kind == "outcome"
    return sum(len(cell.where) if outcomes and isinstance(cell.where, tuple) else 1 for cell in solution.cells)


def _totals_alone(names: Names) -> Iterator[Claim]:
    reason = say("The problem is too large to write out each step. Adding up over all the regions gives")
    for name, value in ((names.error, names.solution.error), (names.risk, names.solution.risk)):
        if value is not None:
            yield Claim(worked(name, value), reason, result=(name, value), beyond_kernel=True)


def _claims(names: Names) -> Iterator[Claim]:
    solution, problem = names.solution, names.solution.problem
    two_classes = len(problem.classes) == 2
    if problem.kind in ("likelihood", "posterior"):
        yield from posteriors.at_one_observation(names)
        if problem.kind == "likelihood" and two_classes:
            yield from _the_same_by_the_ratio(names)
        return
    thresholds = ratio.thresholds(names) if two_classes else []
    if problem.criterion in ("min-risk", "min-error"):
        yield from (claim for threshold in thresholds for claim in ratio.threshold_claims(names, threshold))
    if not solution.cells:
        return
    if problem.kind in ("vector", "binary"):
        from symbayes.solver.vectors import explain

        yield from _chosen(names, thresholds)
        yield from explain.claims(solution)
    elif problem.samples not in (None, 1) and solution.statistic is None:
        yield from _totals_alone(names)
        return
    else:
        yield from _regions(names, thresholds)
        yield from totals.region_masses(names) if solution.confusion is not None else ()
    if solution.confusion is not None:
        yield from _least_favourable(names, thresholds)
        yield from totals.totals(names)


def _the_same_by_the_ratio(names: Names) -> Iterator[Claim]:
    likelihoods = list((names.solution.at().likelihood or {}).values())
    if likelihoods[1] == 0 or not (thresholds := ratio.thresholds(names)):
        return
    yield from (claim for threshold in thresholds for claim in ratio.threshold_claims(names, threshold))
    yield Claim(
        ratio.compared_at(names, x, likelihoods, thresholds),
        say("Comparing the likelihood ratio with the threshold leads to the same decision."),
        "likelihood-ratio",
        definition=equal(LikelihoodRatio(x), ratio.ratio_of(x)),
    )


def _regions(names: Names, thresholds: Sequence[ratio.Threshold]) -> Iterator[Claim]:
    solution = names.solution
    by_ratio = len(solution.classes) == 2 and (
        thresholds or solution.problem.criterion not in ("min-risk", "min-error")
    )
    if solution.problem.kind == "outcome":
        yield from _chosen(names, thresholds)
        yield from ratio.outcome_claims(names, thresholds) if by_ratio else posteriors.for_each_outcome(names)
        return
    if solution.statistic is not None:
        yield _sufficiency(names)
    if not by_ratio:
        yield from score_claims(names)
        return
    yield from ratio.ratio_claims(names)
    yield from cut_claims(names)
    yield from _chosen(names, thresholds)
    yield from ratio.region_claims(names, thresholds)


def _chosen(names: Names, thresholds: Sequence[ratio.Threshold]) -> Iterator[Claim]:
    """The threshold and the chance that Neyman–Pearson or minimax chose. The later steps confirm them."""
    solution, problem = names.solution, names.solution.problem
    if problem.constraint is not None:
        reason = say("By the Neyman–Pearson lemma the best test compares the likelihood ratio with a threshold, here")
        cites = "neyman-pearson-lemma"
    elif problem.criterion == "minimax":
        reason = say("The minimax rule is a Bayes rule, so it compares the likelihood ratio with a threshold, here")
        cites = "minimax-equaliser"
    else:
        return
    for threshold in thresholds:
        yield computed(reason, threshold.name, threshold.value, cites=cites)
    if solution.randomize is not None:
        reason = say(
            "No threshold alone meets the aim. Where the ratio equals it, {action} is taken with the chance",
            action=names.action(totals.drawn_action(solution)),
        )
        yield computed(reason, names.chance, solution.randomize)


def _least_favourable(names: Names, thresholds: Sequence[ratio.Threshold]) -> Iterator[Claim]:
    solution = names.solution
    if solution.problem.criterion != "minimax" or solution.priors is None:
        return
    first, second = solution.priors
    general = first
    for threshold in thresholds:
        i, k = threshold.above + 1, threshold.below + 1
        regret, other = minus(Loss(i, 2), Loss(k, 2)), minus(Loss(k, 1), Loss(i, 1))
        general = (
            over(regret, regret + product(threshold.name, other))
            if solution.problem.has_losses
            else 1 / (1 + threshold.name)
        )
    yield computed(say("The least favourable prior is the one whose Bayes rule this is."), Prior(1), general, first)
    yield computed(say("The other class has the rest."), Prior(2), minus(S.One, Prior(1)), second)


def _sufficiency(names: Names) -> Claim:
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
