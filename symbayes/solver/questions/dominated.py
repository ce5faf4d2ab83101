"""The actions that no observation can make the best, and why."""

from sympy import And, Expr, Le, Lt, Rational, S

from symbayes.messages import say
from symbayes.solver.claims import Claim
from symbayes.solver.facts import Facts
from symbayes.solver.odds import dominates
from symbayes.solver.questions.answer import Answer
from symbayes.solver.questions.needs import no_text
from symbayes.solver.solution import Solution
from symbayes.solver.space import Table
from symbayes.solver.working import in_order, weighted_sum


def answer(solution: Solution, text: str | None) -> Answer:
    no_text(text)
    facts, names = Facts(solution.assumptions), solution.actions
    losses = tuple(action.losses for action in solution.problem.actions)
    by, lines, claims = {}, [], []
    for index, (name, row) in enumerate(zip(names, losses, strict=True)):
        better = next((k for k, other in enumerate(losses) if dominates(other, row, facts)), None)
        shares = _better_mix(losses, index) if better is None else {better: S.One}
        if not shares:
            continue
        by[name] = {names[k]: share for k, share in shares.items()}
        if better is None:
            mix = tuple(say("“{action}” ({share})", action=other, share=share) for other, share in by[name].items())
            line = say(
                "“{action}” is dominated: a random choice among {mix} loses less under every class.",
                action=name,
                mix=mix,
            )
        else:
            line = say(
                "“{action}” is dominated: “{other}” never loses more, and sometimes less.",
                action=name,
                other=names[better],
            )
        mixed = (weighted_sum((share, losses[k][j]) for k, share in shares.items()) for j in range(len(row)))
        relations = ((Lt if better is None else Le)(*pair, evaluate=False) for pair in zip(mixed, row, strict=True))
        lines.append(line)
        claims.append(
            Claim(
                in_order(And, list(relations)),
                say("Compare with the losses of “{action}”, class by class.", action=name),
            )
        )
    unused = (
        name for name, chance in (solution.action_probability or {}).items() if chance is S.Zero and name not in by
    )
    lines += [
        say("“{action}” is not dominated, but with these priors and models it is never taken.", action=name)
        for name in unused
    ]
    if any(loss.free_symbols for row in losses for loss in row):
        lines.append(say("Only single actions were compared, and only as far as the assumptions settle it."))
    results = {"actions": tuple(by), "count": S(len(by)), "by": by}
    lines = lines or [say("No action is dominated.")]
    return Answer(say("Dominated actions"), results, tuple(lines), tuple(claims), solution.assumptions)


def _better_mix(losses: Table, action: int) -> dict[int, Expr]:
    """Shares of the other actions that lose less under every class. A linear program proposes; fractions confirm."""
    if len(losses) < 3 or any(loss.free_symbols for row in losses for loss in row):
        return {}
    import numpy as np
    from scipy.optimize import linprog

    others = [k for k in range(len(losses)) if k != action]
    table = np.array(losses, dtype=float)
    gaps = (table[others] - table[action]).T
    gaps /= np.maximum(np.abs(gaps).max(axis=1, keepdims=True), 1e-300)
    # The last unknown is the least saving over the classes.
    found = linprog(
        np.r_[np.zeros(len(others)), -1],
        A_ub=np.c_[gaps, np.ones(len(gaps))],
        b_ub=np.zeros(len(gaps)),
        A_eq=[np.r_[np.ones(len(others)), 0]],
        b_eq=[1],
    )
    for denominator in (10, 1000, 10**9) if found.success else ():
        rounded = {k: Rational(share).limit_denominator(denominator) for k, share in zip(others, found.x, strict=False)}
        shares = {k: share / sum(rounded.values()) for k, share in rounded.items() if share > 0}
        mixed = (sum(share * losses[k][j] for k, share in shares.items()) for j in range(len(gaps)))
        if shares and all(one < loss for one, loss in zip(mixed, losses[action], strict=True)):
            return shares
    return {}
