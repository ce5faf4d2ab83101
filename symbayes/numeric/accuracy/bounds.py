"""Running error analysis: operations that tell, row by row, whether a result can be trusted.

Errors are bounded to first order, in units of 2⁻⁵³. Where first order is not enough, the row is in doubt.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from symbayes.numeric.operations import LIBRARY, Builder, Operand, Value, ancestors, extreme, total

UNIT = 2.0**-53
TOLERANCE = 2.0**16  # a relative error of 7.3e-12
FIRST_ORDER = 2.0**40
UNDERFLOW = 2.0**-1021  # the spacing of the smallest numbers
_PERIODIC = ("sin", "cos", "tan")


@dataclass(frozen=True)
class Bound:
    """|error| ≤ (fixed + relative)·|value| + absolute, unless one of the `doubts` holds.

    Where one of `singular` holds, an operand is certainly at a pole or outside a domain.
    """

    fixed: float = 0.0
    relative: Value | None = None
    absolute: Value | None = None
    doubts: frozenset[Value] = frozenset()
    singular: frozenset[Value] = frozenset()

    @property
    def exact(self) -> bool:
        return not (self.fixed or self.relative or self.absolute)

    def doubting(self, *conditions: Value) -> "Bound":
        return replace(self, doubts=self.doubts.union(c for c in conditions if c.data is not False))


def plus(*terms: Value | None) -> Value | None:
    present = [term for term in terms if term]
    return total(present) if present else None


def times(term: Value | None, factor: Operand) -> Value | None:
    return term * factor if term else None


class Analysis:
    """The rules that the quick and the careful analysis share. `rule_x` bounds the operation named x."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.bounds: dict[Value, Bound] = {}

    def include(self, values: Iterable[Value]) -> None:
        """Bound these values, and all that they need."""
        for value in ancestors(values, known=self.bounds):
            self.bounds[value] = self._bound(value)

    def _bound(self, value: Value) -> Bound:
        if value.name in ("lt", "le", "eq") and not value.data:
            return Bound()
        rule = self.rule_library if value.name in LIBRARY else getattr(self, f"rule_{value.name}")
        own: Bound = rule(value, *value.operands)
        inherited = [self.bounds[x] for x in (value.operands[:1] if value.name == "where" else value.operands)]
        return replace(
            own,
            doubts=own.doubts.union(*(bound.doubts for bound in inherited)),
            singular=own.singular.union(*(bound.singular for bound in inherited)),
        )

    def error(self, x: Value) -> Value:
        """The bound on the absolute error."""
        bound = self.bounds[x]
        share = plus(bound.relative, self.builder.constant(bound.fixed) if bound.fixed else None)
        return plus(times(share, abs(x)), bound.absolute) or self.builder.constant(0.0)

    def slack(self, x: Value) -> Value | None:
        return None if self.bounds[x].exact else self.error(x)

    def share(self, x: Value) -> Value | None:
        """The bound on the relative error."""
        bound = self.bounds[x]
        fixed = self.builder.constant(bound.fixed) if bound.fixed else None
        return plus(fixed, bound.relative, bound.absolute and bound.absolute / abs(x))

    def unclear(self, x: Value) -> tuple[Value, ...]:
        """The doubt that x may be too close to zero to divide by."""
        absolute = self.bounds[x].absolute
        return (~(absolute <= abs(x) * FIRST_ORDER),) if absolute else ()

    def rule_input(self, *_: Value) -> Bound:
        return Bound()

    rule_truth = rule_and = rule_or = rule_not = rule_input

    def rule_constant(self, value: Value) -> Bound:
        number, exact = value.data
        if math.isnan(number):
            return Bound(singular=frozenset([self.builder.truth(True)]))
        if exact:
            return Bound()
        return Bound(1).doubting(self.builder.truth(not UNDERFLOW <= abs(number) < math.inf))

    def rule_neg(self, _: Value, x: Value) -> Bound:
        return self.bounds[x]

    rule_abs = rule_neg

    def product(self, x: Value, y: Value) -> Bound:
        """The error that a product inherits, before its own rounding."""
        a, b = self.bounds[x], self.bounds[y]
        both = a.absolute and b.absolute and a.absolute * UNIT * b.absolute
        absolute = plus(times(a.absolute, abs(y)), times(b.absolute, abs(x)), both)
        return Bound(a.fixed + b.fixed, plus(a.relative, b.relative), absolute)

    def quotient(self, value: Value, x: Value, y: Value) -> Bound:
        a, b = self.bounds[x], self.bounds[y]
        absolute = plus(a.absolute, times(b.absolute, abs(value)))
        bound = Bound(a.fixed + b.fixed + 1, plus(a.relative, b.relative), absolute and absolute / abs(y))
        return bound.doubting(*self.unclear(y))

    def rule_lt(self, value: Value, x: Value, y: Value) -> Bound:
        if x is y:  # the test for NaN, which may also have come of an overflow
            return Bound() if self.bounds[x].exact else Bound().doubting(~value)
        # A written constant stands for its nearest float, so that x ≤ 0.1 holds at x = 0.1.
        if all(self.bounds[side].exact or side.name == "constant" for side in (x, y)):
            return Bound()
        return Bound().doubting(~((self.error(x) + self.error(y)) * (2 * UNIT) <= abs(x - y)))

    rule_le = rule_eq = rule_lt

    def rule_floor(self, _: Value, x: Value) -> Bound:
        if not (error := self.slack(x)):
            return Bound()
        reach = error * (2 * UNIT)
        return Bound().doubting(~(x - reach).apply("floor").equals((x + reach).apply("floor")))

    def rule_where(self, value: Value, condition: Value, x: Value, y: Value) -> Bound:
        def chosen(first: frozenset[Value], second: frozenset[Value]) -> frozenset[Value]:
            either = (condition & self.builder.any(first - second)) | (~condition & self.builder.any(second - first))
            return (first & second) | {either} if first != second else first

        a, b = self.bounds[x], self.bounds[y]
        bound = self.choice(condition, x, y)
        is_sure = ~self.builder.any(self.bounds[condition].doubts)
        singular = frozenset(singularity & is_sure for singularity in chosen(a.singular, b.singular))
        return replace(bound, doubts=chosen(a.doubts, b.doubts), singular=singular)

    def choice(self, condition: Value, x: Value, y: Value) -> Bound:
        if self.bounds[x].exact and self.bounds[y].exact:
            return Bound()
        return Bound(absolute=condition.where(self.error(x), self.error(y)))

    def rule_max(self, value: Value, x: Value, y: Value) -> Bound:
        if self.bounds[x].exact and self.bounds[y].exact:
            return Bound()
        errors = self.error(x), self.error(y)
        apart = (errors[0] + errors[1]) * (2 * UNIT) < abs(x - y)
        return Bound(absolute=apart.where(value.equals(x).where(*errors), extreme("max", errors)))

    rule_min = rule_max

    def rule_expm1(self, value: Value, x: Value) -> Bound:
        error = self.slack(x)
        return Bound(4, absolute=times(error, value + 1.0)).doubting(*self.beyond_first_order(error, x < -750.0))

    def beyond_first_order(self, error: Value | None, harmless: Value) -> tuple[Value, ...]:
        return (~((error <= FIRST_ORDER) | harmless),) if error else ()

    def rule_log(self, _: Value, x: Value) -> Bound:
        return Bound(3, absolute=self.share(x)).doubting(*self.unclear(x))

    def rule_log1p(self, _: Value, x: Value) -> Bound:
        bound = self.bounds[x]
        if x.sign > 0 or bound.exact:
            return replace(bound, fixed=bound.fixed + 4)
        absolute = self.error(x) / (x + 1.0)
        return Bound(4, absolute=absolute).doubting(~(abs(absolute) <= FIRST_ORDER))

    def rule_sqrt(self, value: Value, x: Value) -> Bound:
        bound = self.bounds[x]
        absolute = bound.absolute and bound.absolute.equals(0.0).where(0.0, bound.absolute / value)
        return Bound(bound.fixed / 2 + 1, bound.relative, absolute)

    def rule_central_quantile(self, _: Value, q: Value) -> Bound:
        return Bound(12, absolute=times(self.slack(q), 8.0))

    def rule_tail_quantile(self, value: Value, p: Value) -> Bound:
        return replace(self.rule_log(value, p), fixed=12)

    def rule_library(self, value: Value, *operands: Value) -> Bound:
        """Move each inexact operand by its error, and see how far the function moves."""
        changes, doubts = [], []
        for position, x in enumerate(operands):
            if error := self.slack(x):
                step = error.equals(0.0).where(0.0, (error + abs(x)) * (2 * UNIT))  # a smaller one could round away
                moved = [*operands[:position], x + step, *operands[position + 1 :]]
                changes.append(abs(self.builder.make(value.name, *moved) - value) * (1 / UNIT))
                doubts.append(~(error <= FIRST_ORDER * (1.0 if value.name in _PERIODIC else abs(x) + 1.0)))
        function = LIBRARY[value.name]
        least = self.builder.constant(function.error if function.has_inexact_zeros else UNDERFLOW)
        return Bound(function.error, absolute=plus(*changes, least)).doubting(*doubts)

    def doubts(self, values: Sequence[Value]) -> frozenset[Value]:
        """The conditions under which the bounds of these values do not hold."""
        self.include(values)
        return frozenset().union(*(self.bounds[value].doubts for value in values))

    def doubt(self, values: Sequence[Value]) -> Value:
        """Whether any of these results may be further than the tolerance from the truth."""
        raise NotImplementedError
