"""The probability of a region, written out as integrals or sums and then in closed form."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sympy import Add, Expr, Integral, Lambda, S, Sum, Tuple, default_sort_key
from sympy.core.symbol import Str

from symbayes.messages import Message
from symbayes.notation.textbook import Likelihood
from symbayes.problem.distribution import Continuous, Count, Distribution, Piece, x
from symbayes.problem.given import Outcomes
from symbayes.proof.verbatim import verbatim
from symbayes.solver.claims import Claim, computed
from symbayes.solver.explain.spans import density
from symbayes.solver.facts import Facts
from symbayes.solver.forms import put
from symbayes.solver.line.sectors import sectors
from symbayes.solver.numbers import is_exact
from symbayes.solver.space import Span
from symbayes.solver.working import minus, weighted_sum

MAX_SHOWN_TERMS = 12
MAX_PROVED_TERMS = 60  # of a sum over counts; a longer one is enclosed


def mass_claim(
    name: Expr,
    model: Distribution,
    parts: Sequence[tuple[Expr, Any]],
    value: Expr,
    reason: Message,
    facts: Facts,
    *,
    variable: Expr = x,
    index: int | None = None,
    cuts: Mapping[Expr, Expr] | None = None,
) -> Claim:
    """name = Σ share × P(span or outcome) = value, for the (share, span or outcome) in `parts`.

    Given the class's `index`, the density is written p(x|ω_j). `cuts` holds names for the ends of spans.
    """
    if isinstance(model, Outcomes):
        numbers = weighted_sum((share, model.pmf(outcome)) for share, outcome in parts)
        if index is None:
            return computed(reason, name, numbers, value)
        general = weighted_sum((share, Likelihood(Str(outcome), index + 1)) for share, outcome in parts)
        return computed(reason, name, general, numbers, value)
    cuts = cuts or {}
    integrand = density(model).xreplace({x: variable}) if index is None else Likelihood(variable, index + 1)
    kept = [(share, span) for share, whole in parts if (span := _in_support(whole, model, facts)) is not None]
    if model.kind == "count":
        least = min((part.low for _, part in model.components if isinstance(part, Count)), key=default_sort_key)
        sums = [(share, *_summed(span, least, integrand, variable)) for share, span in kept]
        general = weighted_sum((share, total) for share, total, _ in sums)
        return computed(reason, name, general, value, beyond_kernel=not all(short for _, _, short in sums))
    ends = ((share, cuts.get(span.low, span.low), cuts.get(span.high, span.high)) for share, span in kept)
    general = weighted_sum((share, verbatim(Integral, integrand, Tuple(variable, *both))) for share, *both in ends)
    pieces = [piece for _, part in model.components for piece in _pieces(part)]
    if any(piece.below is None for piece in pieces):
        return computed(reason, name, general, value)
    closed = Add(*(share * mass for share, span in kept for mass in _masses(model, span, facts, cuts)))
    primitives = tuple(Lambda(x, primitive) for primitive in _antiderivatives(model, facts))
    named = closed.free_symbols - value.free_symbols
    links = (closed,) if named and is_exact(closed) and len(Add.make_args(closed)) <= MAX_SHOWN_TERMS else ()
    return computed(reason, name, general, *links, value, antiderivatives=primitives)


def _pieces(model: Distribution) -> tuple[Piece, ...]:
    assert isinstance(model, Continuous)
    return model.pieces


def _in_support(span: Span, model: Distribution, facts: Facts) -> Span | None:
    """The part of the span between the ends of the model's support."""
    ranges: list[Any] = [one for _, part in model.components for one in (_pieces(part) if not span.whole else (part,))]
    inside = [part for one in ranges if (part := span.within(one.low, one.high, facts)) is not None]
    if not inside:
        return None
    low, high = inside[0].low, inside[0].high
    for part in inside[1:]:
        low = part.low if facts.compare(part.low, low) < 0 else low
        high = part.high if facts.compare(part.high, high) > 0 else high
    return Span(low, high, span.whole)


def _summed(span: Span, least: Expr, pmf: Expr, variable: Expr) -> tuple[Expr, bool]:
    """The span's probability as a sum, and whether that is short. An upper tail is 1 less the sum below it."""
    if span.high is S.Infinity:
        if span.low == least:
            return S.One, True
        below, short = _summed(Span(least, span.low - 1, whole=True), least, pmf, variable)
        return minus(S.One, below), short
    if span.low == span.high:
        return pmf.xreplace({variable: span.low}), True
    terms = span.high - span.low
    return verbatim(Sum, pmf, Tuple(variable, span.low, span.high)), bool(terms.is_Integer and terms < MAX_PROVED_TERMS)


def _masses(model: Distribution, span: Span, facts: Facts, cuts: Mapping[Expr, Expr]) -> Iterator[Expr]:
    """The span's probability under each piece of each component, from the tail on its own side."""
    for weight, part in model.components:
        for piece in _pieces(part):
            if (inside := span.within(piece.low, piece.high, facts)) is None:
                continue
            low, high = (cuts.get(end, end) for end in (inside.low, inside.high))
            whole = facts.compare(inside.low, piece.low) == 0
            assert piece.before is not None
            if facts.compare(inside.high, piece.high) == 0:
                yield weight * ((1 - piece.before if whole else _at(piece.above, low)) - piece.after)
            else:
                yield weight * (_at(piece.below, high) - (piece.before if whole else _at(piece.below, low)))


def _at(tail: Expr, point: Expr) -> Expr:
    """At a named boundary the tail keeps its own form, Φ((t - μ)/σ)."""
    return tail.xreplace({x: point}) if point.is_Symbol else put(tail, point)


def _antiderivatives(model: Distribution, facts: Facts) -> Iterator[Expr]:
    """The distribution function on each stretch where it is one formula."""
    pieces = [(weight, piece) for weight, part in model.components for piece in _pieces(part)]
    for sector in sectors((model,), facts):
        span = sector.span
        yield Add(*(weight * one.below for weight, one in pieces if span.within(one.low, one.high, facts)))
