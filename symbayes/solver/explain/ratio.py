"""With two classes: the thresholds on the likelihood ratio, and where the ratio passes them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sympy import Add, And, Basic, Expr, Ge, Gt, Implies, Le, Lt, Pow, S, exp, log
from sympy.core.symbol import Str

from symbayes.messages import say
from symbayes.notation.functions import symbol
from symbayes.notation.sets import Iff
from symbayes.notation.textbook import (
    Chain,
    ConditionalRisk,
    Evidence,
    ForAll,
    Likelihood,
    LikelihoodRatio,
    Loss,
    Posterior,
    Prior,
)
from symbayes.problem.distribution import x
from symbayes.proof.verbatim import verbatim
from symbayes.solver.choose_space import scalar_space
from symbayes.solver.claims import Claim, computed
from symbayes.solver.explain.cuts import trials
from symbayes.solver.explain.masses import merged, overlap
from symbayes.solver.explain.names import Names, in_order, within
from symbayes.solver.forms import tidy
from symbayes.solver.numbers import is_exact
from symbayes.solver.odds import bands
from symbayes.solver.space import Span
from symbayes.solver.working import equal, minus, over, plus, product, worked

ORDER = (equal, lambda *sides: Gt(*sides, evaluate=False), lambda *sides: Lt(*sides, evaluate=False))


@dataclass(frozen=True)
class Threshold:
    """Where the ratio exceeds it, `above` beats `below`, and the best action is one of `higher`."""

    name: Expr
    value: Expr
    above: int
    below: int
    higher: frozenset[int]


def thresholds(names: Names) -> list[Threshold]:
    solution = names.solution
    found = bands(solution.costs, names.facts) if solution.costs is not None else ()
    single = len(found) == 2 and solution.threshold is not None
    return [
        Threshold(
            names.threshold if len(found) == 2 else names.free(f"eta_{at}", f"theta_{at}"),
            solution.threshold if single else band.low,
            band.actions[0],
            found[at - 1].actions[0],
            frozenset(action for higher in found[at:] for action in higher.actions),
        )
        for at, band in enumerate(found)
        if at
    ]


def two_class_rule(names: Names) -> Iterator[Claim]:
    """The general theorem that the threshold comes from, where there are two actions with losses."""
    if names.solution.problem.has_losses and len(names.solution.actions) == 2:
        v, i = names.variable, symbol("i")
        expected = plus(product(Loss(i, j), Posterior(j, v)) for j in (1, 2))
        definition = ForAll(equal(ConditionalRisk(i, v), expected), (i, 1, 2))
        risks = verbatim(Lt, ConditionalRisk(1, v), ConditionalRisk(2, v))
        first, second = (product(minus(Loss(3 - j, j), Loss(j, j)), Posterior(j, v)) for j in (1, 2))
        reason = say("By the rule for two classes, each posterior is weighed by what an error under that class adds.")
        statement = verbatim(Iff, risks, verbatim(Gt, first, second))
        yield Claim(statement, reason, "two-class-rule", instance=(definition, {x: v}))


def threshold_claims(names: Names, threshold: Threshold) -> Iterator[Claim]:
    """The threshold that the losses and the priors give, and the rule that it makes."""
    solution, v = names.solution, names.variable
    assert solution.priors is not None
    i, k = threshold.above, threshold.below
    (first, second), actions = solution.priors, solution.problem.actions
    if solution.problem.has_losses:
        regrets = (minus(Loss(i + 1, 2), Loss(k + 1, 2)), minus(Loss(k + 1, 1), Loss(i + 1, 1)))
        numbers = (minus(actions[i].losses[1], actions[k].losses[1]), minus(actions[k].losses[0], actions[i].losses[0]))
        general = over(product(regrets[0], Prior(2)), product(regrets[1], Prior(1)))
        put_in = over(product(numbers[0], second), product(numbers[1], first))
        reason = say(
            "The losses and the priors fix the threshold between {one} and {other}.",
            one=names.action(i),
            other=names.action(k),
        )
        better = Lt(ConditionalRisk(i + 1, v), ConditionalRisk(k + 1, v), evaluate=False)
        rule = say(
            "Action {action} has the lower conditional risk exactly when the likelihood ratio exceeds it.",
            action=names.action(i),
        )
    else:
        general, put_in = over(Prior(2), Prior(1)), over(second, first)
        reason = say("When every error costs the same, the threshold is the ratio of the priors.")
        better = Gt(Posterior(1, v), Posterior(2, v), evaluate=False)
        rule = say(
            "Class {action} is the more probable one exactly when the likelihood ratio exceeds it.",
            action=names.action(i),
        )
    yield computed(reason, threshold.name, general, put_in, threshold.value, cites="likelihood-ratio", general=True)
    if solution.problem.kind == "likelihood":
        return
    exceeds = Gt(Likelihood(v, 1), product(threshold.name, Likelihood(v, 2)), evaluate=False)
    statement = given(Gt(Evidence(v), 0, evaluate=False), verbatim(Iff, better, exceeds))
    yield Claim(statement, rule, "likelihood-ratio", general=True)


def given(condition: Basic, statement: Basic) -> Basic:
    return statement if condition is S.true else verbatim(Implies, condition, statement)


def ratio_of(at: Expr) -> Expr:
    return over(Likelihood(at, 1), Likelihood(at, 2))


def compared_at(names: Names, at: Expr, likelihoods: Sequence[Expr], every: Sequence[Threshold]) -> Basic | None:
    """The ratio at one observation, and how it stands to the thresholds on either side."""
    if likelihoods[1] == 0:
        return in_order(And, [equal(Likelihood(at, 2), S.Zero), Ge(Likelihood(at, 1), 0, evaluate=False)])
    ratio = tidy(likelihoods[0] / likelihoods[1])
    signs = [names.facts.known(ratio - one.value) for one in every]
    known = [(sign, one) for sign, one in zip(signs, every, strict=True) if sign is not None]
    nearest = [*[pair for pair in known if pair[0] > 0][-1:], *[pair for pair in known if pair[0] <= 0][:1]]
    standing = [ORDER[sign](LikelihoodRatio(at), one.name) for sign, one in nearest]
    return in_order(And, [worked(LikelihoodRatio(at), ratio_of(at), over(*likelihoods), ratio), *standing])


def outcome_claims(names: Names, every: Sequence[Threshold]) -> Iterator[Claim]:
    models: tuple[Any, ...] = names.models
    for outcome, best in names.outcomes:
        likelihoods, actions = [model.pmf(outcome) for model in models], tuple(map(names.action, best))
        if len(actions) == 1:
            reason = say("The outcome “{outcome}” leads to {action}.", outcome=outcome, action=actions[0])
        else:
            reason = say("The outcome “{outcome}” is a tie between {actions}.", outcome=outcome, actions=actions)
        definition = equal(LikelihoodRatio(Str(outcome)), ratio_of(Str(outcome))) if likelihoods[1] != 0 else None
        yield Claim(compared_at(names, Str(outcome), likelihoods, every), reason, definition=definition)


@dataclass(frozen=True)
class Stretch:
    """A span on which the likelihood ratio, or its log, is one formula."""

    span: Span
    formula: Expr
    logged: bool

    def level(self, threshold: Threshold) -> Expr:
        return log(threshold.name, evaluate=False) if self.logged else threshold.name


def stretches(names: Names) -> list[Stretch]:
    space: Any = scalar_space(names.models)
    found = []
    for span, log_ratio in space.log_ratios(names.facts):
        plain = exp(log_ratio) if all(one.has(log) or not one.has(x) for one in Add.make_args(log_ratio)) else None
        if log_ratio.is_infinite or plain is None or plain.has(exp) or any(one.exp.has(x) for one in plain.atoms(Pow)):
            found.append(Stretch(span, names.in_variable(log_ratio), logged=True))
        else:
            found.append(Stretch(span, names.in_variable(plain), logged=False))
    return found


def ratio_claims(names: Names) -> Iterator[Claim]:
    v = names.variable
    for stretch in stretches(names) if not _mixed(names) else ():
        where = within(v, [stretch.span])
        if stretch.formula.is_infinite:
            only = int(stretch.formula is not S.Infinity)
            reason = say("Here only {omega} can occur.", omega=names.omega(only))
            yield Claim(given(where, equal(Likelihood(v, 2 - only), S.Zero)), reason)
        elif stretch.logged:
            reason = say("Put in the two likelihoods and take the logarithm, which keeps the order.")
            yield Claim(given(where, Chain(log(ratio_of(v), evaluate=False), stretch.formula)), reason)
        else:
            yield Claim(given(where, Chain(ratio_of(v), stretch.formula)), say("Put in the two likelihoods."))


def boundary_equation(names: Names, every: Sequence[Threshold]) -> Basic | None:
    """The equation that all the boundaries solve, if they share one."""
    if len(every) != 1:
        return None
    varying = [] if _mixed(names) else [one for one in stretches(names) if one.formula.has(names.variable)]
    if len(varying) == 1:
        return equal(varying[0].formula, varying[0].level(every[0]))
    return equal(ratio_of(names.variable), every[0].name)


def region_claims(names: Names, every: Sequence[Threshold]) -> Iterator[Claim]:
    """Where the ratio exceeds each threshold."""
    for threshold in every:
        if _mixed(names):
            yield _of_mixtures(names, threshold)
            continue
        for stretch in stretches(names):
            if stretch.formula.is_infinite:
                continue
            if not stretch.formula.has(names.variable):
                yield _flat(names, stretch, threshold)
            else:
                yield _solved(names, stretch, threshold)


def _mixed(names: Names) -> bool:
    return any(len(model.components) > 1 for model in names.models)


def _of_mixtures(names: Names, threshold: Threshold) -> Claim:
    """A mixture's ratio does not simplify, so the two densities are compared as they are."""
    v, whole = names.variable, Span(names.spans[0][0].low, names.spans[-1][0].high)
    sides = (Likelihood(v, 1), product(threshold.name, Likelihood(v, 2)))
    halves = (
        given(within(v, spans), side(*sides, evaluate=False))
        for higher, side in ((True, Ge), (False, Le))
        if (spans := _favoured(names, threshold, higher, whole))
    )
    reason = say(
        "Comparing the two densities shows where the ratio favours {action}, and where it does not.",
        action=names.action(threshold.above),
    )
    return Claim(in_order(And, list(halves)), reason, beyond_kernel=True, trials=trials(names))


def _favoured(names: Names, threshold: Threshold, higher: bool, span: Span) -> list[Span]:
    """The parts of a span whose best action lies above the threshold, or those whose does not."""
    spans = (one for one, best in names.spans if (threshold.higher >= set(best)) is higher)
    parts = (overlap(one, span.low, span.high, names.facts) for one in spans)
    return [names.named(one) for one in merged(part for part in parts if part)]


def _flat(names: Names, stretch: Stretch, threshold: Threshold) -> Claim:
    sign = names.facts.known(stretch.formula - (log(threshold.value) if stretch.logged else threshold.value))
    if sign is None:  # this case takes in the tie
        return _solved(names, stretch, threshold)
    where = within(names.variable, [stretch.span])
    if sign:
        action = names.action(threshold.above if sign > 0 else threshold.below)
        reason = say("Where {condition} the ratio is constant, and favours {action}.", condition=where, action=action)
    else:
        reason = say("Where {condition} the ratio equals the threshold.", condition=where)
    statement = ORDER[sign](stretch.formula, stretch.level(threshold))
    return Claim(statement, reason, beyond_kernel=not is_exact(threshold.value), trials=({},))


def _solved(names: Names, stretch: Stretch, threshold: Threshold) -> Claim:
    v, span = names.variable, stretch.span
    sides = (stretch.formula, stretch.level(threshold))

    above, below = (_favoured(names, threshold, higher, span) for higher in (True, False))
    action = names.action(threshold.above)
    if not above or not below:
        statement = given(within(v, [span]), (Ge if above else Le)(*sides, evaluate=False))
        action = action if above else names.action(threshold.below)
        reason = say("The ratio never crosses the threshold here, so it always favours {action}.", action=action)
    elif span.whole:
        halves = (given(within(v, one), side(*sides, evaluate=False)) for one, side in ((above, Ge), (below, Le)))
        statement = in_order(And, list(halves))
        reason = say(
            "Solve the inequality to find the counts that favour {action}, and those that do not.", action=action
        )
    else:
        inner = [
            Span(*(-S.Infinity if one.low == span.low else one.low, S.Infinity if one.high == span.high else one.high))
            for one in above
        ]
        statement = given(within(v, [span]), verbatim(Iff, Gt(*sides, evaluate=False), within(v, inner)))
        reason = say("Solving the inequality shows where the ratio favours {action}.", action=action)
    exact = is_exact(threshold.value) and all(is_exact(point) for point in names.cuts)
    return Claim(statement, reason, beyond_kernel=not exact, trials=trials(names))
