"""Bounds on the work that SymPy may do on a formula, since it computes 9^9^9 as soon as it is handed it."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from math import gcd, log2

import sympy
from sympy import Basic, Expr, Mul

from symbayes.messages import InputError, say

MAX_BITS = 400_000  # of all the exact numbers that one formula's powers and factorials make
MAX_ROOT_BITS = 3_000  # SymPy looks for the factors of whatever it takes a root of
MAX_ARGUMENT = 10**100  # of an exponent, or of a function that grows or oscillates
MAX_TERMS = 100_000  # of a sum or product between two numbers
MAX_CALLS = 1_500_000  # about a second of Python

_ANY_SIZE = ("ln", "Abs", "sign", "Min", "Max", "atan")
_FACTORIALS = ("factorial", "Gamma", "loggamma", "binomial", "polygamma")


class TooLarge(ArithmeticError):
    """An operation would make a number past the limits."""


class TooMuchWork(InputError):
    """SymPy ran out of its allowance. A larger one, or a warm cache, might have been enough."""


class _Stop(BaseException):
    """Passes through SymPy's own handlers."""


class Allowance:
    """Arithmetic on long integers cannot be interrupted, so its cost is reckoned beforehand."""

    def __init__(self) -> None:
        self.spent = 0.0

    def spend(self, bits: float, times: int = 1) -> None:
        cost = times * min(bits, MAX_BITS) ** 2  # of reducing a fraction
        if self.spent + cost > 4 * MAX_BITS**2 or bits > MAX_BITS:
            raise TooLarge
        self.spent += cost

    def combine(self, operands: Sequence[Expr]) -> None:
        """Allow for a sum or a product."""
        numbers = [number for operand in operands for number in operand.atoms(sympy.Rational)]
        self.spend(sum(map(_bits, numbers)) / 2, len(operands) // 2)

    def power(self, base: Expr, exponent: Expr) -> None:
        _check_size(exponent)
        powers = [
            factor.as_base_exp() for factor in Mul.make_args(base.as_content_primitive()[0] if base.is_Add else base)
        ]
        alone = sum(number.is_Rational for number, _ in powers) == 1
        for number, degree in powers:
            if number.is_Rational:
                self._raise(number, (degree * exponent).as_coeff_Add()[0], alone)
            elif number is sympy.E:
                self.apply("exp", [degree * exponent])

    def _raise(self, number: sympy.Rational, degree: Expr, alone: bool) -> None:
        """Unless the number is `alone`, SymPy merges its root with others, and only the worst case can be reckoned."""
        if not degree.is_Rational:
            return
        self.spend(_bits(number) * float(abs(degree)))
        if degree.q > 1:
            sizes = (_radicand_bits(abs(number.p), degree), _radicand_bits(number.q, -degree))
            size = max(sizes) if alone else _bits(number) * min(degree.q, MAX_BITS)
            if _bits(number) > MAX_ROOT_BITS or size > 10 * MAX_ROOT_BITS:
                raise TooLarge
            self.spend(_bits(number) * 30)

    def apply(self, function: str, arguments: Sequence[Expr]) -> None:
        if function in _ANY_SIZE:
            return
        for argument in arguments:
            _check_size(argument)
        for product in arguments[0].atoms(Mul) if function == "exp" else ():  # exp(n·ln 9) becomes 9^n
            for factor in product.args:
                if isinstance(factor, sympy.log) and product.is_number:
                    self.power(factor.args[0], product.as_coeff_Mul()[0])
        sizes = [float(abs(argument)) for argument in arguments if argument.is_Rational]
        if function in _FACTORIALS and sizes:
            count = sizes[-1] if function == "binomial" else max(sizes)
            self.spend(count * log2(max(sizes) + 2))


def can_be_held(number: Expr, exponent: Expr) -> bool:
    """Whether this power is of a size to work with, however many digits its exact value has."""
    if not (number.is_Rational and exponent.is_Rational) or abs(number) in (0, 1) or abs(exponent) > MAX_ARGUMENT:
        return False
    # Near 1 the logarithm is lost to rounding, but it is no more than this.
    size = min(abs(log2(abs(number.p)) - log2(number.q)) + 1e-9, 2 * abs(abs(number) - 1) / min(abs(number), 1))
    return bool(abs(exponent) * size <= MAX_BITS)


def check_range(low: Expr, high: Expr) -> None:
    if (high - low).is_Rational and abs(high - low) > MAX_TERMS:
        raise TooLarge


@contextmanager
def bounded() -> Iterator[None]:
    """Stop what is inside after MAX_CALLS calls. Counting them needs no clock, signal or second thread.

    No limit on size can replace this: SymPy compares the arguments of a short Max(1/3, Q(Q(Q(…)))) without end.
    """
    calls = 0

    def count(*_: object) -> None:
        nonlocal calls
        calls += 1
        if calls > MAX_CALLS:
            raise _Stop

    if sys.getprofile() is not None:  # an outer bound, or a profiler that could not be put back
        yield
        return
    import_module("sympy.tensor.tensor")  # SymPy loads this for its first sum, and counting would slow that
    sys.setprofile(count)
    try:
        yield
    except (_Stop, RecursionError):
        raise TooMuchWork(say("This formula takes too much work to read. Write it more simply.")) from None
    finally:
        sys.setprofile(None)


def _bits(number: sympy.Rational) -> float:
    return log2(max(abs(number.p), number.q))


def _radicand_bits(number: int, degree: sympy.Rational) -> float:
    """The length of what SymPy leaves under the root. For 24^0.6234567, it is millions of digits."""
    if number.bit_length() > 64:
        return float(number.bit_length() * min(degree.q, MAX_BITS))
    powers = {prime: count * degree.p % degree.q for prime, count in sympy.factorint(number or 1).items()}
    powers = {prime: power for prime, power in powers.items() if gcd(power, degree.q) == 1}
    return float(sum(log2(prime) * min(power // gcd(*powers.values()), MAX_BITS) for prime, power in powers.items()))


def _check_size(value: Basic) -> None:
    if value.is_number and not value.has(sympy.Sum, sympy.Product, sympy.Integral):
        size = abs(value) if value.is_Rational else abs(value.evalf(3))
        if size.is_Number and size.is_finite and size > MAX_ARGUMENT:
            raise TooLarge
