"""A solution's derivation: which steps it has, and in what order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from symbayes.messages import Message, say
from symbayes.notation.textbook import LikelihoodRatio
from symbayes.problem.distribution import x
from symbayes.proof.derivation import Derivation
from symbayes.solver.claims import Claim, checked
from symbayes.solver.explain import posteriors, ratio, totals
from symbayes.solver.explain.balance import chosen, least_favourable, principle
from symbayes.solver.explain.cuts import cut_claims
from symbayes.solver.explain.names import Names, is_explained
from symbayes.solver.explain.scores import score_claims
from symbayes.solver.explain.statistic import sufficiency, summed_up
from symbayes.solver.facts import Fork
from symbayes.solver.solution import Solution
from symbayes.solver.space import Unsolved
from symbayes.solver.working import equal, worked


def derive(solution: Solution) -> Derivation:
    names, problem = Names(solution), solution.problem
    title = say("{title}", title=problem.title) if problem.title else say("A decision problem")
    if not is_explained(solution):
        return checked(title, solution.assumptions, _totals_alone(names))
    claims = []
    try:
        for claim in _claims(names):
            claims.append(claim)
    except (Fork, Unsolved):  # a comparison that the working needs is not settled, so it stops short
        shown = {claim.result[0] for claim in claims if claim.result}
        claims += [claim for claim in _totals_alone(names) if claim.result and claim.result[0] not in shown]
    claims = _opened(principle(solution), claims)
    given = list(names.given())
    if problem.kind not in ("likelihood", "posterior"):
        given += posteriors.bayes_definitions(solution, names.variable) if any(one.general for one in claims) else ()
    return checked(title, solution.assumptions, claims, given)


def _opened(opening: Message | None, claims: list[Claim]) -> list[Claim]:
    """The claims, with a sentence put before the first one's reason."""
    if opening is None or not claims:
        return claims
    return [replace(claims[0], reason=say("{first} {rest}", first=opening, rest=claims[0].reason)), *claims[1:]]


def _totals_alone(names: Names) -> Iterator[Claim]:
    solution = names.solution
    error = say("The remaining steps are left out. Adding up over the regions gives the probability of error.")
    risk = say("Weighing each region by its losses gives the risk.")
    for reason, name, value in ((error, names.error, solution.error), (risk, names.risk, solution.risk)):
        if value is not None and (name == names.error or solution.problem.has_losses):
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
        yield from ratio.two_class_rule(names) if thresholds else ()
        yield from (claim for threshold in thresholds for claim in ratio.threshold_claims(names, threshold))
    if not solution.cells:
        return
    if problem.kind in ("vector", "binary"):
        from symbayes.solver.explain import vector_boundaries, vector_errors

        yield from chosen(names, thresholds)
        yield from vector_boundaries.boundary_claims(names)
        yield from vector_errors.best_rule_claims(names) if solution.confusion is not None else ()
    elif problem.samples not in (None, 1) and solution.statistic is None:
        yield from _totals_alone(names)
        return
    else:
        yield from _regions(names, thresholds)
        yield from totals.region_masses(names) if solution.confusion is not None else ()
    if solution.confusion is not None:
        yield from least_favourable(names, thresholds)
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
        yield from chosen(names, thresholds)
        yield from ratio.outcome_claims(names, thresholds) if by_ratio else posteriors.for_each_outcome(names)
        return
    first = [*sufficiency(names), *ratio.ratio_claims(names)] if by_ratio else list(score_claims(names))
    yield from _opened(summed_up(names), first)
    if not by_ratio:
        return
    yield from cut_claims(names, ratio.boundary_equation(names, thresholds))
    yield from chosen(names, thresholds)
    yield from ratio.region_claims(names, thresholds)
