"""The sign chart of any sum of terms: in closed form where there is one, and otherwise with enclosed zeros."""

from dataclasses import replace

from sympy import Eq, S

from symbayes.solver.facts import Facts
from symbayes.solver.line.charts import Chart
from symbayes.solver.line.closed_forms import closed_chart
from symbayes.solver.line.isolation import isolated_chart
from symbayes.solver.line.terms import Term, collected, formula_of_sum
from symbayes.solver.space import Span


def sign_chart(terms: list[Term], span: Span, facts: Facts) -> Chart:
    """The zeros of the sum strictly inside the span, and its signs between them."""
    terms = collected(terms, facts)
    if all(term.factor is S.One for term in terms):
        signs = {facts.sign(term.scale) for term in terms}
        if len(signs) < 2:
            return Chart((sum(signs),))
    chart = closed_chart(terms, span, facts)
    if chart is None:
        return isolated_chart(terms, span, facts)
    if chart.equation is None and chart.points:
        chart = replace(chart, equation=Eq(formula_of_sum(terms), 0, evaluate=False))
    return chart.within(span, facts)
