"""Points that may satisfy some conditions, from z3's models. A point is only a suggestion, for Arb to check."""

from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from typing import Any

from sympy import Basic

from symbayes.proof import smt
from symbayes.proof.reading import read
from symbayes.proof.search.lemmas import lemmas_for
from symbayes.proof.terms import NotProved, Term, parts


def candidate_point(conditions: Iterable[Basic | Term], seconds: float = 0.2) -> dict[Any, Fraction] | None:
    """A value for each symbol. z3 knows exp, Φ and the like only roughly, and an irrational value is rounded.

    >>> import sympy
    >>> x = sympy.Symbol("x", real=True)
    >>> candidate_point([sympy.Max(x, -1000) > x])[x] < -1000
    True
    """
    with suppress(NotProved, RecursionError, ValueError):  # a model's number may be too long to read
        formulas = [read(condition) for condition in conditions]
        script = smt.Script([*formulas, *(lemma.conclusion for lemma in lemmas_for(formulas))])
        inside = parts(*formulas)
        names = {part.value: script.text(part) for part in inside if part.op == "name"}
        for claim in inside:
            if claim.op == "integer" and not claim.args[0].domain:
                script.lines.append(f"(assert (= {script.text(claim)} (is_int {script.text(claim.args[0])})))")
        return _model(script, names, seconds)
    return None


def _model(script: smt.Script, names: dict[Any, str], seconds: float) -> dict[Any, Fraction] | None:
    import z3

    with smt.engine() as engine, engine.asked(engine.incremental, engine.parsed(script), seconds) as answer:
        if answer != "sat":
            return None
        model = engine.incremental.model()
        values = {name: model.eval(z3.Real(text, engine.context), True) for name, text in names.items()}
        return {name: (v.approx(20) if z3.is_algebraic_value(v) else v).as_fraction() for name, v in values.items()}
