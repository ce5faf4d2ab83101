"""The error analysis of the first pass. It must cost little, so it doubts every row that is out of the ordinary."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest

from symbayes.numeric.bounds import FIRST_ORDER, TOLERANCE, Analysis, Bound, is_power_of_two, plus
from symbayes.numeric.elementary import ERFC_RANGE, EXP_RANGE
from symbayes.numeric.operations import Builder, Value, ancestors, extreme

SMALL = 2.0**-1000
LARGE = sys.float_info.max


def _is_moderate(x: Value) -> bool:
    return x.number is not None and abs(x.number) <= 2.0**16


class QuickAnalysis(Analysis):
    """Overflow reaches the result as an infinity unless it is divided by. Underflow matters only if it is magnified."""

    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        self._underflows: dict[Value, bool] = {}
        # For each variable, one polynomial that bounds all its exponents, so that they need one check between them.
        self._envelopes: dict[Value, list[float]] = {}

    def include(self, values: Iterable[Value]) -> None:
        fresh = ancestors(values, known=self.bounds)
        for value in fresh:
            if value.name == "exp_polynomial":
                pairs = zip_longest(self._envelopes.get(value.operands[0], ()), value.data, fillvalue=0.0)
                self._envelopes[value.operands[0]] = [max(old, abs(new)) for old, new in pairs]
        super().include(fresh)

    def doubt(self, values: Sequence[Value]) -> Value:
        return self.builder.any(self.doubts(values).union(*map(self._inaccurate, values)))

    def _inaccurate(self, x: Value) -> list[Value]:
        bound, allowed = self.bounds[x], self.builder.constant(TOLERANCE - self.bounds[x].fixed)
        if bound.absolute:
            return [*self.too_large(x), ~(bound.absolute <= (allowed - (bound.relative or 0.0)) * abs(x))]
        return [*self.too_large(x), *([~((bound.relative or 0.0) <= allowed)] if bound.relative else [])]

    def may_underflow(self, x: Value) -> bool:
        if x not in self._underflows:
            if x.name in ("add", "sub", "neg", "abs", "where", "max", "min", "log1p", "expm1"):
                parts = x.operands[-2:]
                found = any(map(self.may_underflow, parts)) and not (x.name in ("add", "sub") and _has_constant(parts))
            else:
                found = x.name in ("mul", "div", "polynomial")
            self._underflows[x] = found
        return self._underflows[x]

    def too_small(self, x: Value) -> list[Value]:
        return [~(abs(x) >= SMALL)] if self.may_underflow(x) else []

    def too_large(self, x: Value) -> list[Value]:
        return [] if x.name in ("constant", "exp", "exp_polynomial", "erfc", "log") else [~(abs(x) <= LARGE)]

    def rule_add(self, value: Value, x: Value, y: Value) -> Bound:
        a, b = self.bounds[x], self.bounds[y]
        if not value.sign:
            return Bound(1, absolute=plus(self.slack(x), self.slack(y)))
        shares = [share for share in (a.relative, b.relative) if share]
        relative = extreme("larger", shares) if shares else None
        return Bound(max(a.fixed, b.fixed) + 1, relative, plus(a.absolute, b.absolute))

    rule_sub = rule_add

    def rule_mul(self, _: Value, x: Value, y: Value) -> Bound:
        bound = self.product(x, y)
        bound = replace(bound, fixed=bound.fixed + (not (is_power_of_two(x) or is_power_of_two(y))))
        return bound if _is_moderate(x) or _is_moderate(y) else bound.doubting(*self.too_small(x), *self.too_small(y))

    def rule_div(self, value: Value, x: Value, y: Value) -> Bound:
        return self.quotient(value, x, y).doubting(*self.too_small(x), *self.too_small(y), *self.too_large(y))

    def choice(self, condition: Value, x: Value, y: Value) -> Bound:
        def chosen(first: Value | None, second: Value | None) -> Value | None:
            return condition.where(first or 0.0, second or 0.0) if first or second else None

        a, b = self.bounds[x], self.bounds[y]
        return Bound(max(a.fixed, b.fixed), chosen(a.relative, b.relative), chosen(a.absolute, b.absolute))

    def rule_lt(self, value: Value, x: Value, y: Value) -> Bound:
        return super().rule_lt(value, x, y).doubting(*self._extreme(x), *self._extreme(y))

    rule_le = rule_eq = rule_lt

    def rule_max(self, value: Value, x: Value, y: Value) -> Bound:
        errors = [error for error in (self.slack(x), self.slack(y)) if error]
        bound = Bound(absolute=extreme("max", errors) if errors else None)
        return bound.doubting(*self.too_large(x), *self.too_large(y))

    rule_min = rule_max

    def _extreme(self, x: Value) -> list[Value]:
        return [*self.too_small(x), *self.too_large(x)]

    def _varying(self, error: Value | None, size: Value, limit: float) -> tuple[Value, ...]:
        """The doubts of a function that is spelled out up to a limit, and whose relative error is `error`."""
        return (~(size <= limit), *([~(error <= FIRST_ORDER)] if error else []))

    def rule_exp(self, _: Value, x: Value) -> Bound:
        error = self.slack(x)
        return Bound(3, error).doubting(*self._varying(self.bounds[x].absolute, abs(x), EXP_RANGE))

    def rule_expm1(self, value: Value, x: Value) -> Bound:
        return super().rule_expm1(value, x).doubting(~(abs(x) <= EXP_RANGE))

    def rule_polynomial(self, value: Value, u: Value) -> Bound:
        return Bound(absolute=self.polynomial_error(u, [abs(c) for c in value.data]))

    def polynomial_error(self, u: Value, sizes: Sequence[float]) -> Value:
        """Horner's rule on an input."""
        degree = len(sizes) - 1
        return abs(u).apply("polynomial", data=tuple(size * (3 * degree + 2) for size in sizes))

    def rule_exp_polynomial(self, _: Value, u: Value) -> Bound:
        sizes = self._envelopes[u]
        error = self.polynomial_error(u, sizes)
        return Bound(3, error).doubting(~(error <= EXP_RANGE * (3 * len(sizes) - 1)))

    def rule_erfc(self, _: Value, x: Value) -> Bound:
        bound, size = self.bounds[x], abs(x)
        # Its logarithm has a slope below 2(|x| + 1), and squaring x costs as much as a relative error of 2 in x.
        moved = plus(size * (bound.relative + (bound.fixed + 2) if bound.relative else bound.fixed + 2), bound.absolute)
        assert moved
        return Bound(16, (size * 2.0 + 2.0) * moved).doubting(*self._varying(bound.absolute, size, ERFC_RANGE))

    def rule_log(self, value: Value, x: Value) -> Bound:
        return super().rule_log(value, x).doubting(~(x >= SMALL), *self.too_large(x))

    def rule_log1p(self, value: Value, x: Value) -> Bound:
        return super().rule_log1p(value, x).doubting(~(x > -1.0), *self.too_large(x))

    def rule_sqrt(self, value: Value, x: Value) -> Bound:
        return super().rule_sqrt(value, x).doubting(*self.too_small(x))

    def rule_library(self, value: Value, *operands: Value) -> Bound:
        return super().rule_library(value, *operands).doubting(*(doubt for x in operands for doubt in self._extreme(x)))


def _has_constant(terms: Sequence[Value]) -> bool:
    return any(term.number is not None and abs(term.number) > 2.0**-900 for term in terms)
