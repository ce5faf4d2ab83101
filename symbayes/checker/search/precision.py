"""The precision at which no part of a formula can hide below the rounding, as e⁻⁹⁰⁰ does beside 1."""

from collections.abc import Iterator, Sequence

from symbayes.checker.search.gauge import BASE_BITS, Gauge, Sign, magnitude, sign_of
from symbayes.proof.balls import Point, Value
from symbayes.proof.terms import FORMULAS, Term, parts

MAX_BITS = 24_000
PLAIN_DEPTH = 40  # bits; the base precision has room for a part that lies this deep
ROOM = 8  # bits of precision for each bit of depth, since a root is trusted to only a share of them

Place = tuple[Term, int]  # an operation, and which of its arguments


def bits_for(terms: Sequence[Term], points: Sequence[Point], gauge: Gauge) -> int:
    """Enough bits for each part of the terms to show at one of the points. It may be more than MAX_BITS."""
    numbers = (part.value for part in parts(*terms) if part.op == "number")
    longest = max((max(abs(each.numerator), each.denominator).bit_length() for each in numbers), default=0)
    places = {(part, at) for part in parts(*terms) for at in range(len(part.args))}
    least: dict[Place, int] = {}
    for point in points:
        here: dict[Place, int] = {}
        for term in terms:
            for place, depth in _depths(term, 0, point, gauge):
                here[place] = max(depth, here.get(place, 0))
        least |= {place: min(depth, least.get(place, depth)) for place, depth in here.items()}
        if len(least) == len(places) and max(least.values(), default=0) <= PLAIN_DEPTH:
            break
    depths = (longest, max(least.values(), default=0))
    return BASE_BITS + ROOM * sum(depth for depth in depths if depth > PLAIN_DEPTH)


def _depths(term: Term, above: int, point: Point, gauge: Gauge) -> Iterator[tuple[Place, int]]:
    """How many bits below the whole formula each part lies. One that is zero, or is multiplied by it, tells nothing."""
    values = [Sign.UNSURE if arg.op in FORMULAS else gauge.value(arg, point) for arg in term.args]
    signs, sizes = [sign_of(value) for value in values], [_size(value, gauge) for value in values]
    if term.op == "mul" and Sign.ZERO in signs:
        return
    for at, (arg, size, sign) in enumerate(zip(term.args, sizes, signs, strict=True)):
        if size is None:
            drop = 0
        elif sign is Sign.NEAR_ZERO:
            drop = -size
        elif term.op == "add":
            drop = max(each for each in sizes if each is not None) - size
        else:
            drop = _flatness(term, at, size, sign)
        if sign is not Sign.ZERO or arg.op == "number":
            yield (term, at), above + drop
        yield from _depths(arg, above + drop, point, gauge)


def _size(value: Value | Sign, gauge: Gauge) -> int | None:
    """A ball around zero that comes of cancelling has no size. A far narrower one is a number too small to hold."""
    if (sign := sign_of(value)) is Sign.NEAR_ZERO:
        return magnitude(value) if magnitude(value) < -4 * gauge.bits else None
    return magnitude(value) if sign in (Sign.NEGATIVE, Sign.POSITIVE) else None


def _flatness(call: Term, at: int, size: int, sign: Sign) -> int:
    """A function is nearly constant where its argument is tiny or huge, and a distribution function in its tail."""
    if call.op in ("mul", "log", "abs", "min", "max", "if", *FORMULAS) or (call.op == "pow" and at == 0):
        return 0
    if call.op == "Phi" and sign is Sign.POSITIVE and size > 0:
        return int(4 ** min(size, 64)) // 2
    if call.op in ("gamma_P", "gamma_Q") and size > 0:
        return int(2 ** min(size, 64))
    return abs(size)
