"""A derivation's arithmetic as SMT-LIB files, for another solver to prove again."""

from collections.abc import Iterator

from symbayes.proof import kernel, smt
from symbayes.proof.derivation import Derivation
from symbayes.proof.kernel import Theorem
from symbayes.proof.terms import negated


def obligations(derivation: Derivation) -> dict[str, str]:
    """Each file's name and text. An obligation that several steps share goes under the first of them."""
    seen: set[Theorem] = set()
    names: dict[str, str] = {}
    for number, step in enumerate(derivation.steps, 1):
        scripts = dict.fromkeys(_scripts(step.theorem, seen) if step.theorem else ())
        for index, script in enumerate((each for each in scripts if each not in names), 1):
            names[script] = f"{derivation.name or 'derivation'}-{number}-{index}.smt2"
    return {name: f"(set-logic QF_NRA)\n{script}\n(check-sat)\n" for script, name in names.items()}


def _scripts(last: Theorem, seen: set[Theorem]) -> Iterator[str]:
    """What z3 was asked, and what FLINT's algebra showed, in the course of a proof."""
    waiting = [last]
    while waiting:
        if (theorem := waiting.pop()) in seen:
            continue
        seen.add(theorem)
        premises = [each for each in theorem.arguments if isinstance(each, Theorem)]
        waiting += premises
        if theorem.rule in (kernel.arith, kernel.algebra):
            goal = theorem.conclusion
            domain = [each for side in goal.args for each in side.domain] if theorem.rule is kernel.algebra else []
            unknowns = theorem.arguments[1:] if theorem.rule is kernel.arith else ()
            yield str(smt.Script([*(each.conclusion for each in premises), *domain, negated(goal)], unknowns))
