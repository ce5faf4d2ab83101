"""Arithmetic written out as a student would, with nothing worked out behind the reader's back."""

from collections.abc import Iterable
from decimal import Decimal

import mpmath
from sympy import Add, Basic, Eq, Expr, Float, Mul, Pow, S

from symbayes.notation.decimals import Rounded, as_decimal
from symbayes.notation.printer import to_unicode
from symbayes.notation.textbook import Chain
from symbayes.solver.numbers import decimal, is_exact

SHOWN_DIGITS = 5
LONGEST_EXACT_NUMBER = 120  # characters; a longer closed form is left to the JSON, and its decimal is shown


def equal(left: Basic, right: Basic) -> Basic:
    return Eq(left, right, evaluate=False)


def product(*factors: Expr) -> Expr:
    return Mul(*factors, evaluate=False)


def plus(terms: Iterable[Expr]) -> Expr:
    return Add(*terms, evaluate=False)


def minus(left: Expr, right: Expr) -> Expr:
    return plus((left, product(S.NegativeOne, right)))


def over(above: Expr, below: Expr) -> Expr:
    return product(above, Pow(below, -1, evaluate=False))


def weighted_sum(products: Iterable[Iterable[Expr]]) -> Expr:
    """A sum of products as a student would write it out, less the products that are 0 and the factors that are 1."""
    rows = [[factor for factor in row if factor != 1] or [S.One] for row in products]
    return plus(product(*row) for row in rows if 0 not in row)


def rounded(number: Expr) -> Expr:
    """The number's decimal, or the number itself where that is as short and exact."""
    if not number.is_number or number.is_infinite or number.is_Integer or (number.is_Rational and as_decimal(number)):
        return number
    size = decimal(number)
    if size and abs(mpmath.log10(abs(size))) > 1000:  # its digits would not be worth a fraction of that length
        return Float(size, SHOWN_DIGITS)
    digits = Decimal(mpmath.nstr(size, SHOWN_DIGITS, strip_zeros=False))
    if number.is_Rational and digits.as_integer_ratio() == (number.p, number.q):
        return number
    return Rounded.of(digits) if size else S.Zero


def brief(number: Expr) -> Expr:
    """The number as it is best put into a sentence."""
    return number if number.is_Rational and len(str(number)) <= 7 else rounded(number)


def worked(name: Expr, *links: Expr) -> Basic:
    """name = … = value ≈ decimal, without a link that would read the same as the one before it."""
    *working, value = links
    readable = is_exact(value) and (not value.is_number or len(to_unicode(value)) <= LONGEST_EXACT_NUMBER)
    last = (value, rounded(value)) if readable or not value.is_number else (rounded(value),)
    sides = [name, *working, *last]
    texts = [to_unicode(side) for side in sides]
    kept = [side for at, side in enumerate(sides) if at < 2 or texts[at] != texts[at - 1]]
    return Chain(*kept)
