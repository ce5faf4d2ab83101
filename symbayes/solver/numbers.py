"""Numbers without a closed form, and the value and sign of any number."""

from typing import Any, Protocol

import mpmath
from flint import ctx
from sympy import AtomicExpr, Basic, Expr, Float

SHOWN_DIGITS = 15


class Source(Protocol):
    """Frozen data that defines a real number."""

    def ball(self) -> Any:
        """An Arb ball that holds the number, about as narrow as the working precision allows."""


class Enclosed(AtomicExpr):  # type: ignore[misc]
    """A real number known through an enclosure, which it narrows to any precision asked."""

    __slots__ = ("_balls", "source")
    is_commutative = is_real = is_number = True

    def __new__(cls, source: Source) -> "Enclosed":
        number: Enclosed = super().__new__(cls)
        number.source, number._balls = source, {}
        return number

    def __getnewargs__(self) -> tuple[Source]:
        return (self.source,)

    def _hashable_content(self) -> tuple[str]:
        return (repr(self.source),)

    def ball(self) -> Any:
        """An enclosure at Arb's working precision."""
        if not any(bits >= ctx.prec for bits in self._balls):
            self._balls[ctx.prec] = self.source.ball()
        return self._balls[max(self._balls)]

    def _eval_evalf(self, prec: int) -> Expr:
        with ctx.workprec(prec + 10):
            mantissa, exponent = self.ball().mid().man_exp()
        return Float(mpmath.libmp.from_man_exp(int(mantissa), int(exponent), prec, "n"), precision=prec)

    def _sympystr(self, printer: Any) -> str:
        return str(printer._print(self.evalf(SHOWN_DIGITS)))

    _latex = _sympystr


def is_exact(formula: Basic) -> bool:
    """Whether this is a closed form, with no number in it that is only enclosed or estimated."""
    return not formula.has(Enclosed, Float)
