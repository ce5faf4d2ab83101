"""The risk as a function of the first class's prior."""

from typing import Any

from sympy import Expr, Gt, Lt, Rational

from symbayes.messages import InputError, say
from symbayes.notation.textbook import Prior
from symbayes.problem.models import quantity
from symbayes.problem.problem import Problem
from symbayes.solver.claims import Claim
from symbayes.solver.performance import total
from symbayes.solver.questions.answer import Answer, by_cases, stated
from symbayes.solver.questions.needs import two_classes, whole_models
from symbayes.solver.questions.variants import assuming, formula_of, fresh, with_priors
from symbayes.solver.solution import Solution
from symbayes.solver.solve import solve
from symbayes.solver.working import equal, weighted_sum

TABLE_STEPS = 10


def answer(solution: Solution, text: str | None) -> Answer:
    problem = solution.problem
    two_classes(problem)
    whole_models(problem)
    prior = fresh("P_1", problem) if text is None else quantity(text)
    if text is not None and not (prior.is_number and 0 <= prior <= 1):
        raise InputError(say("{name} must lie between 0 and 1, but it is {value}.", name="prior", value=prior))
    results: dict[str, Any] = {}
    at, best = equal(Prior(1), prior), _solved_at(problem, prior)
    if (risk := formula_of(best, "risk")) is not None:
        results["risk"] = risk
        lines = by_cases(risk, lambda value: say("With {prior}, the least risk is {value}.", prior=at, value=value))
    elif prior.is_number or problem.parameters:
        raise InputError(best.missing[0])
    else:
        priors = (Rational(step, TABLE_STEPS) for step in range(TABLE_STEPS + 1))
        results["points"] = [(p, _risk_at(problem, p)) for p in priors]
        lines = [say("The least risk has no closed form as a function of the prior. Here are some of its values.")]
        lines += [
            say("With {prior}, the least risk is {value}.", prior=equal(Prior(1), p), value=stated(r))
            for p, r in results["points"]
        ]
    claims = []
    if solution.confusion is not None:
        rows = list(zip(problem.actions, solution.confusion, strict=True))
        first, second = (total((action.losses[j], row[j]) for action, row in rows) for j in (0, 1))
        results["fixed"] = fixed = total([(prior, first), (1 - prior, second)])
        lines.append(say("With {prior}, the rule already found has the risk {value}.", prior=at, value=stated(fixed)))
        reason = say("A fixed rule's risk is linear in the prior: weight its risk under each class.")
        claims.append(Claim(equal(weighted_sum([(prior, first), (1 - prior, second)]), fixed), reason))
    return Answer(
        say("The risk as a function of the prior"),
        results,
        tuple(lines),
        tuple(claims),
        solution.assumptions,
        None if risk is None else best,
    )


def _solved_at(problem: Problem, prior: Expr) -> Solution:
    bayes = with_priors(problem, (prior, 1 - prior)).changed(criterion="min-risk", constraint=None)
    return solve(assuming(bayes, Gt(prior, 0), Lt(prior, 1)))


def _risk_at(problem: Problem, prior: Expr) -> Expr:
    if (found := _solved_at(problem, prior)).risk is None:
        raise InputError(found.missing[0])
    return found.risk
