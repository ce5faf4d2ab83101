"""Judging one claim: refute it, or have the kernel prove the very statement that the report will print."""

from dataclasses import replace

import sympy
from sympy import Basic, S
from sympy.core.symbol import Str

from symbayes.checker.compare.by_kind import as_condition, compare, range_variable
from symbayes.checker.compare.comparison import Comparison
from symbayes.checker.search.clock import Clock
from symbayes.checker.working.assumptions import Conditions, domain, missing_assumptions
from symbayes.checker.working.claims import Claim
from symbayes.checker.working.findings import Finding
from symbayes.checker.working.probabilities import is_quantity, laws, positive, unexplained, unknowns
from symbayes.checker.working.rounding import compare_rounded
from symbayes.checker.working.rows import Row
from symbayes.messages import Message, say
from symbayes.notation.decimals import Rounded
from symbayes.notation.passage import Form
from symbayes.notation.printer import to_text
from symbayes.notation.scope import kind_of
from symbayes.notation.sets import Iff, all_of
from symbayes.notation.textbook import Chain
from symbayes.proof.derivation import Step
from symbayes.proof.prover import contradictory, establish

SECONDS_FOR_GAPS = 3.0

ALWAYS, NEVER = Form.of(S.true), Form.of(S.false)


def judge(claim: Claim, assumptions: Conditions) -> tuple[Finding, Step | None]:
    line, text, form = claim.row.line, claim.row.text, claim.form
    if claim.error is not None:
        finding = Finding(line, text, "unreadable", claim.error.message, excerpt=claim.error.excerpt)
        return finding, Step(Str(text), _on_line(finding))
    if form is None:
        return Finding(line, text, "remark", say("It is a remark, and is not checked.")), None
    given, above = (*assumptions, *claim.definitions), claim.above or ALWAYS
    if claim.kind == "start":
        return Finding(line, text, "given", say("It is taken as given."), form), None
    if claim.kind == "definition":
        return _definition(claim.row, form, given)
    given = (*assumptions, *_used(claim.definitions, (form.typed, above.typed, *assumptions)))
    found, used = _compared(form, above, given)
    sign = "" if claim.kind != "equal" else "≈" if found.miss and found.matches else "="
    finding = Finding(
        line, text, "undecided", say("It could not be judged. A person must look at it."), form, sign=sign
    )
    if found.matches:
        step, provisos = _right_step(claim, form, above, (*given, *used), found)
        if cited := tuple(each for each in used if isinstance(each, sympy.Eq)):
            step = replace(step, reason=say("{holds} This needs {conditions}.", holds=step.reason, conditions=cited))
        provisos += cited
        finding = replace(finding, verdict="correct", message=step.reason, proved=step.proved, provisos=provisos)
        return finding, replace(step, reason=_on_line(finding))
    if found.status == "differs" and (names := unexplained(form.typed, above.typed, given, used)):
        finding = replace(finding, message=say("It depends on {names}, for which no line gives a value.", names=names))
    elif found.status == "differs":
        finding = _refutation(replace(finding, verdict="incorrect"), claim, above, (*given, *used), found)
    statement = _statement(claim, form.rounded, above.rounded)
    return finding, Step(
        statement, _on_line(finding), evidence="refuted" if finding.verdict == "incorrect" else "unproved"
    )


def _used(definitions: Conditions, formulas: Conditions) -> Conditions:
    """The definitions that these formulas rest on. Any other, such as t = √x, would assume x ≥ 0 in passing."""
    names = {name for formula in formulas for name in unknowns(formula) | formula.free_symbols}
    has_quantity = any(map(is_quantity, names))  # the laws tie one to another
    used = tuple(each for each in definitions if each.lhs in names or (has_quantity and is_quantity(each.lhs)))
    return used if set(used) <= set(formulas) else _used(definitions, (*formulas, *used))


def _compared(form: Form, above: Form, given: Conditions) -> tuple[Comparison, Conditions]:
    """Compare, calling on the laws of probability only as far as the step needs them, and say which were used."""
    found, used = compare_rounded(form, above, given), Conditions()
    for more in laws((form.typed, above.typed, *given)) if not found.matches else ():
        more += positive(more, given)
        if contradictory((*given, *more)):  # as rounded values may make them
            break
        found, used = compare_rounded(form, above, (*given, *more)), more
        if found.matches:
            break
    return found, used


def _definition(row: Row, form: Form, given: Conditions) -> tuple[Finding, Step | None]:
    """A name may be given any value that what is already said of it allows."""
    if any(each.has(form.typed.lhs) for each in given) and contradictory((*given, form.typed)):
        finding = Finding(
            row.line, row.text, "incorrect", say("It contradicts the assumptions or the lines above."), form
        )
        return finding, Step(form.rounded, _on_line(finding), evidence="refuted")
    return Finding(row.line, row.text, "given", say("It is taken as a definition."), form), None


def _on_line(finding: Finding) -> Message:
    return say("Line {line}: {reason}", line=finding.line, reason=finding.message)


def _statement(claim: Claim, form: Basic, above: Basic) -> Basic:
    if claim.kind == "true":
        return form
    if claim.kind == "equal":
        return sympy.Eq(above, form, evaluate=False)
    variable = range_variable(form, above)
    return Iff(as_condition(above, variable), as_condition(form, variable))


def _right_step(claim: Claim, form: Form, above: Form, given: Conditions, found: Comparison) -> tuple[Step, Conditions]:
    holds = {
        "equal": say("It equals the value before it."),
        "equivalent": say("It is equivalent to the line above."),
        "true": say("It holds."),
    }[claim.kind]
    if found.miss:
        reason = say("{holds} Its decimals are rounded.", holds=holds)
        if claim.kind != "equal":
            return Step(_statement(claim, form.rounded, above.rounded), reason, evidence="estimated"), ()
        chain = Chain(above.typed, form.rounded)
        theorem = establish(chain, given) if isinstance(form.rounded, Rounded) and not found.loose else None
        return Step(chain, reason, theorem, given, evidence="estimated"), ()
    statement = _statement(claim, form.typed, above.typed)
    for provisos in dict.fromkeys(((), _proviso(statement))) if found.status == "proved" else ():
        stated = Basic.__new__(sympy.Implies, all_of(provisos), statement) if provisos else statement
        if theorem := establish(stated, given):
            reason = say("{holds} This needs {conditions}.", holds=holds, conditions=provisos) if provisos else holds
            return Step(stated, reason, theorem, given, evidence="estimated"), provisos
    return Step(statement, say("{holds} This was tested, but not proved.", holds=holds), evidence="estimated"), ()


def _proviso(statement: Basic) -> Conditions:
    """Where an equality's sides have a value, or for an equivalence, that no end point is hit."""
    if not isinstance(statement, Iff):
        return domain(statement)
    bounds = [part for part in sympy.preorder_traversal(statement) if getattr(part, "rel_op", "") in ("<=", ">=")]
    return tuple(sympy.Ne(*bound.args, evaluate=False) for bound in bounds)


def _refutation(finding: Finding, claim: Claim, above: Form, given: Conditions, found: Comparison) -> Finding:
    assert claim.form is not None
    example = found.counterexample
    message = _difference(claim, above, found)
    if example is None or not example.point:
        return replace(finding, message=message)
    point = {to_text(name): to_text(value) for name, value in example.point.items()}
    message = say("At {point}: {difference}", point=example.settings, difference=message)
    if missing := _missing(claim.form, above, given):
        message = say(
            "{difference} The step would be right if {missing} were assumed.", difference=message, missing=missing
        )
    return replace(finding, message=message, counterexample=point, missing=missing)


def _difference(claim: Claim, above: Form, found: Comparison) -> Message:
    assert claim.form is not None
    example = found.counterexample
    if claim.kind == "true":
        return say("{claim} does not hold.", claim=claim.form.rounded)
    if found.coarse:
        return say("{value} has too few digits to stand for {exact}.", value=claim.form.rounded, exact=above.rounded)
    if claim.kind == "equivalent" and example is not None:
        return (
            say("This line holds, but the one above does not.")
            if example.answer
            else say("The line above holds, but this one does not.")
        )
    if claim.kind == "equivalent":
        return say("It is not equivalent to the line above.")
    if example is not None and example.answer is None:
        return say("This has no real value, but the value before it is {before}.", before=example.key)
    if example is not None and example.point:
        return say("This is {value}, but the value before it is {before}.", value=example.answer, before=example.key)
    if kind_of(above.typed) == "value" and above.value.is_number and not above.value.is_Integer:
        return say(
            "{value} is not equal to {before} ≈ {digits}.",
            value=claim.form.rounded,
            before=above.rounded,
            digits=above.value.evalf(6),
        )
    return say("{value} is not equal to {before}.", value=claim.form.rounded, before=above.rounded)


def _missing(form: Form, above: Form, given: Conditions) -> Conditions:
    clock = Clock(SECONDS_FOR_GAPS)

    def same(one: Form, other: Form, conditions: Conditions = ()) -> str:
        return compare(one, other, (*given, *conditions), clock=clock).status

    def mends(conditions: Conditions) -> bool:
        if same(form, above, conditions) not in ("proved", "agrees"):
            return False
        # An assumption that settles the relation by itself would make any slip right.
        is_relation = kind_of(form.typed) == "condition" and above is not ALWAYS
        return not is_relation or all(same(form, fixed, conditions) == "differs" for fixed in (ALWAYS, NEVER))

    def is_known(condition: Basic) -> bool:
        return compare(Form.of(condition), ALWAYS, given, strict=True, clock=clock).matches

    return missing_assumptions(above.value, form.value, is_known, mends)
