"""The posterior probability at which each action becomes the best."""

from itertools import pairwise
from typing import Any

from sympy import Equivalent, Expr, Gt, Lt, S, oo

from symbayes.messages import InputError, say
from symbayes.notation.textbook import Posterior
from symbayes.problem.distribution import x
from symbayes.problem.parts import Action
from symbayes.solver.claims import Claim
from symbayes.solver.facts import Facts
from symbayes.solver.forms import tidy
from symbayes.solver.odds import bands
from symbayes.solver.questions.answer import Answer
from symbayes.solver.questions.needs import no_text
from symbayes.solver.solution import Solution
from symbayes.solver.working import weighted_sum

TITLE = say("Posterior cut-offs")


def answer(solution: Solution, text: str | None) -> Answer:
    no_text(text)
    if solution.problem.criterion == "neyman-pearson":
        raise InputError(
            say("A Neyman–Pearson test has no posterior cut-off. Its threshold is on the likelihood ratio.")
        )
    return (_of_two_classes if len(solution.classes) == 2 else _of_rejection)(solution, Facts(solution.assumptions))


def _of_two_classes(solution: Solution, facts: Facts) -> Answer:
    """An action at either end has one cut-off, on the class that favours it. One between has a range of P(ω₁|x)."""
    actions, first = solution.problem.actions, Posterior(1, x)
    found = bands(tuple(action.losses for action in actions), facts)
    if len(found) == 1:
        raise InputError(
            say("There is none: “{action}” is best at every posterior.", action=actions[found[0].actions[0]].name)
        )
    results: dict[str, Any] = {}
    lines = []
    for band in reversed(found):
        low, high = (S.One if odds is oo else tidy(odds / (1 + odds)) for odds in (band.low, band.high))
        for name in (actions[index].name for index in band.actions):
            if band in (found[0], found[-1]):
                posterior, results[name] = (first, low) if band.high is oo else (Posterior(2, x), tidy(1 - high))
                lines.append(
                    say("Take “{action}” where {condition}.", action=name, condition=_above(posterior, results[name]))
                )
            else:
                results[name] = {"low": low, "high": high}
                lines.append(
                    say(
                        "Take “{action}” where {posterior} is from {low} to {high}.",
                        action=name,
                        posterior=first,
                        **results[name],
                    )
                )
    claims = []
    for below, above in pairwise(found):
        one, other = actions[above.actions[0]], actions[below.actions[0]]
        cutoff = tidy(above.low / (1 + above.low))
        claims.append(_compared(one, other, first, (one.losses, other.losses), cutoff, "posterior-cutoff"))
    return Answer(TITLE, results, tuple(lines), tuple(claims), solution.assumptions)


def _of_rejection(solution: Solution, facts: Facts) -> Answer:
    """Chow's rule: a decision beats rejection once its class is probable enough."""
    actions = solution.problem.actions
    rejections = [action for action in actions if action.decides is None]
    if len(rejections) != 1 or len(set(rejections[0].losses)) != 1:
        raise InputError(
            say("With more than two classes, it needs one rejection that costs the same under every class.")
        )
    rejection, cost = rejections[0], rejections[0].losses[0]
    results, lines, claims = {}, [], []
    for action in actions:
        if (j := action.decides) is None:
            continue
        right, wrong = action.losses[j], {loss for k, loss in enumerate(action.losses) if k != j}
        if len(wrong) != 1 or facts.sign((error := wrong.pop()) - right) <= 0:
            raise InputError(
                say(
                    "“{action}” has no one cut-off, since its errors do not all cost one higher amount.",
                    action=action.name,
                )
            )
        results[action.name] = cutoff = tidy((error - cost) / (error - right))
        posterior = Posterior(j + 1, x)
        lines.append(
            say(
                "“{action}” beats “{other}” where {condition}.",
                action=action.name,
                other=rejection.name,
                condition=_above(posterior, cutoff),
            )
        )
        claims.append(_compared(action, rejection, posterior, ((right, error), (cost, cost)), cutoff, "chow-reject"))
    return Answer(TITLE, results, tuple(lines), tuple(claims), solution.assumptions)


def _above(posterior: Expr, cutoff: Expr) -> Any:
    return Gt(posterior, cutoff, evaluate=False)


def _compared(one: Action, other: Action, posterior: Expr, losses: Any, cutoff: Expr, theorem: str) -> Claim:
    risks = (weighted_sum(zip(row, (posterior, 1 - posterior), strict=True)) for row in losses)
    reason = say(
        "The posteriors sum to 1. Compare the conditional risk of “{action}” with that of “{other}”.",
        action=one.name,
        other=other.name,
    )
    return Claim(Equivalent(Lt(*risks, evaluate=False), _above(posterior, cutoff), evaluate=False), reason, theorem)
