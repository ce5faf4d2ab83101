"""Formulas on one line: ASCII that `parse` reads back, and Unicode for people."""

import re
from collections.abc import Iterable
from decimal import Decimal
from enum import IntEnum
from typing import Any, ClassVar

import sympy
from sympy import Basic, Expr, S
from sympy.logic.boolalg import BooleanFunction
from sympy.printing.printer import Printer

from symbayes.messages import Message
from symbayes.notation import order
from symbayes.notation.decimals import Rounded, as_decimal, decimal_text
from symbayes.notation.vocabulary import ACCENTS, GREEK, MARKS, SUBSCRIPTS, SUPERSCRIPTS

SHOWN_DIGITS = 6


def to_text(formula: object) -> str:
    """ASCII that `parse` reads back.

    >>> from symbayes.notation.reader import parse
    >>> to_text(parse("exp(-(x - mu)**2/(2*sigma**2))/sqrt(2*pi)/sigma"))
    'exp(-(x - mu)^2/(2*sigma^2))/(sqrt(2*pi)*sigma)'
    """
    return str(TextPrinter().doprint(formula))


def to_unicode(formula: object) -> str:
    """One line, as the textbook writes it.

    >>> from symbayes.notation.reader import parse
    >>> to_unicode(parse("(-p + 1)*lambda_12 <= Phi_inv(0.9)*sigma**2"))
    'λ₁₂(1 - p) ≤ σ²·Φ⁻¹(0.9)'
    """
    return str(UnicodePrinter().doprint(formula))


def sentence(message: Message, language: str = "en") -> str:
    """A message as plain text, with its formulas in Unicode."""
    return message.text(language, to_unicode)


class Binding(IntEnum):
    """How tightly a printed formula holds together."""

    LOGIC = 0
    RELATION = 1
    SUM = 2
    PRODUCT = 3
    POWER = 4
    ATOM = 5


class Printed(str):
    """Text with the binding of its outermost operation. A plain string is an atom."""

    binding = Binding.ATOM


def bound(text: str, binding: Binding) -> str:
    printed = Printed(text)
    printed.binding = binding
    return printed


def within(text: str, least: Binding) -> str:
    """The text, in brackets if it holds together less tightly than this."""
    return text if getattr(text, "binding", Binding.ATOM) >= least else f"({text})"


class TextPrinter(Printer):  # type: ignore[misc]
    names: ClassVar[dict[str, str]] = {"log": "ln", "gamma": "Gamma", "Exp1": "e", "Pi": "pi", "Infinity": "oo"}
    signs: ClassVar[dict[str, str]] = {"==": "="}

    def emptyPrinter(self, formula: Any) -> str:
        if not isinstance(formula, Basic):
            return str(formula)
        name = self.names.get(type(formula).__name__, type(formula).__name__)
        if formula.args:
            return self.call(name, formula.args)
        if formula.is_number and name not in self.names.values() and formula.is_real:
            return self._print_Float(formula.evalf())
        return name if formula.is_number else str(formula)

    def call(self, name: str, arguments: Iterable[object]) -> str:
        return f"{name}({self.listed(arguments)})"

    def listed(self, items: Iterable[object]) -> str:
        return ", ".join(self._print(item) for item in items)

    def joined(self, word: str, items: Iterable[Basic], binding: Binding) -> str:
        parts = (within(self._print(item), Binding(binding + 1)) for item in items)
        return bound(f" {self.signs.get(word, word)} ".join(parts), binding)

    def number(self, digits: str) -> str:
        return bound(digits, Binding.SUM if digits.startswith("-") else Binding.ATOM)

    def product(self, factors: list[str]) -> str:
        return "*".join(factors)

    def power(self, base: str, exponent: str) -> str:
        return f"{base}^{within(exponent, Binding.ATOM)}"

    def root(self, radicand: Expr) -> str:
        return self.call("sqrt", [radicand])

    def quotient(self, negative: bool, above: tuple[Expr, ...], below: tuple[Expr, ...]) -> str:
        text = self.factors(above) if above else "1"
        if below:
            text = f"{within(text, Binding.PRODUCT)}/{within(self.factors(below), Binding.POWER)}"
            text = bound(text, Binding.PRODUCT)
        return bound(f"-{within(text, Binding.PRODUCT)}", Binding.SUM) if negative else text

    def factors(self, factors: tuple[Expr, ...]) -> str:
        if len(factors) == 1:
            text: str = self._print(factors[0])
            return text
        return bound(self.product([within(self._print(factor), Binding.POWER) for factor in factors]), Binding.PRODUCT)

    def _print_Integer(self, number: sympy.Integer) -> str:
        return self.number(format(Decimal(number.p), "f"))  # str() refuses long integers

    def _print_Rational(self, number: sympy.Rational) -> str:
        return self.quotient(*order.fraction(number))

    def _print_Float(self, number: sympy.Float) -> str:
        return self.number(str(number))

    def _print_Rounded(self, number: Rounded) -> str:
        return self.number(number.text)

    def _print_NegativeInfinity(self, _: Expr) -> str:
        return self.quotient(True, (S.Infinity,), ())

    def _print_ImaginaryUnit(self, _: Expr) -> str:
        return self.root(S.NegativeOne)

    def _print_ComplexInfinity(self, _: Expr) -> str:
        return self.quotient(False, (), (S.Zero,))

    def _print_NaN(self, _: Expr) -> str:
        return self.quotient(False, (S.Zero,), (S.Zero,))

    def _print_Symbol(self, name: sympy.Symbol) -> str:
        return str(name.name)

    def _print_Indexed(self, member: sympy.Indexed) -> str:
        return f"{member.base.name}[{self.listed(member.indices)}]"

    def _print_Add(self, total: Expr) -> str:
        if (shared := order.fraction(total)).below:
            return self.quotient(*shared)
        first, *rest = order.terms(total)
        text = str(self._print(first))
        for term in rest:
            printed = self._print(term)
            text += f" - {printed[1:]}" if order.is_negative(term) else f" + {self._added(printed)}"
        return bound(text, Binding.SUM)

    def _added(self, term: str) -> str:
        return within(term, Binding.PRODUCT)

    def _print_Mul(self, product: Expr) -> str:
        return self.quotient(*order.fraction(product))

    def _print_Pow(self, power: sympy.Pow) -> str:
        if power.exp is S.Half:
            return self.root(power.base)
        if power.exp.is_Rational and power.exp < 0 and not power.base.is_Number:
            return self.quotient(*order.fraction(power))
        return bound(self.power(within(self._print(power.base), Binding.ATOM), self._print(power.exp)), Binding.POWER)

    def _print_Relational(self, relation: sympy.Rel) -> str:
        return self.joined(relation.rel_op, relation.args, Binding.RELATION)

    def _print_And(self, both: BooleanFunction) -> str:
        return self.joined("and", both.args, Binding.LOGIC)

    def _print_Or(self, either: BooleanFunction) -> str:
        return self.joined("or", either.args, Binding.LOGIC)

    def _print_Tuple(self, items: Iterable[object]) -> str:
        return self.call("", items)

    _print_tuple = _print_Tuple

    def _print_list(self, items: Iterable[object]) -> str:
        return f"[{self.listed(items)}]"

    def _print_MatrixBase(self, matrix: sympy.MatrixBase) -> str:
        return self._print_list(list(matrix) if matrix.cols == 1 else matrix.tolist())

    def _print_Interval(self, interval: sympy.Interval) -> str:
        closed = not (interval.left_open or interval.right_open)
        return self.call("Interval", interval.args[:2] if closed else interval.args)

    def _print_Reals(self, _: sympy.Set) -> str:
        return self.names.get("Reals", "Reals")

    def _print_Integers(self, _: sympy.Set) -> str:
        return self.names.get("Integers", "Integers")

    def _print_EmptySet(self, _: sympy.Set) -> str:
        return self.names.get("EmptySet", "EmptySet")


class UnicodePrinter(TextPrinter):
    names: ClassVar = {
        **{"log": "ln", "gamma": "Γ", "Phi": "Φ", "Phi_inv": "Φ⁻¹", "Q_inv": "Q⁻¹", "Min": "min", "Max": "max"},
        **{"erfinv": "erf⁻¹", "erfcinv": "erfc⁻¹", "sign": "sgn", "binomial": "C"},
        **{"Exp1": "e", "Pi": "π", "Infinity": "∞", "Reals": "ℝ", "Integers": "ℤ", "EmptySet": "∅"},
    }
    signs: ClassVar = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}
    # {0} is an argument, and {_0} the same as a subscript.
    quantities: ClassVar[dict[str, str]] = {
        "Prior": "P(ω{_0})",
        "Likelihood": "p({0}|ω{_1})",
        "Evidence": "p({0})",
        "Posterior": "P(ω{_0}|{1})",
        "Loss": "λ{_all}",
        "ConditionalRisk": "R(α{_0}|{1})",
        "ClassError": "ε{_0}",
        "LikelihoodRatio": "l({0})",
        "Discriminant": "g{_0}({1})",
    }

    def number(self, digits: str) -> str:
        mantissa, _, exponent = digits.partition("e")
        if not exponent:
            return super().number(digits)
        scale = self.power("10", str(int(exponent)))
        if mantissa == "1":
            return bound(scale, Binding.POWER)
        return bound(f"{mantissa}×{scale}", Binding.SUM if digits.startswith("-") else Binding.PRODUCT)

    def product(self, factors: list[str]) -> str:
        text = factors[0]
        for before, after in zip(factors, factors[1:], strict=False):
            text += after if _may_adjoin(before, after) else f"·{after}"
        return text

    def power(self, base: str, exponent: str) -> str:
        if re.fullmatch(r"-?\d+|[nk]", exponent):
            return base + "".join(SUPERSCRIPTS[character] for character in exponent)
        return super().power(base, exponent)

    def root(self, radicand: Expr) -> str:
        return bound(f"√{within(self._print(radicand), Binding.ATOM)}", Binding.POWER)

    def subscript(self, indices: Iterable[Basic]) -> str:
        parts = [str(self._print(index)).replace(" ", "") for index in indices]
        return _subscript(("" if all(len(part) == 1 for part in parts) else ",").join(parts))

    def _print_Rational(self, number: sympy.Rational) -> str:
        digits = as_decimal(number)
        return self.number(digits) if digits else super()._print_Rational(number)

    def _print_Float(self, number: sympy.Float) -> str:
        digits = str(sympy.Float(number, SHOWN_DIGITS))
        return self.number(digits if "e" in digits and len(digits) > 20 else decimal_text(Decimal(digits).normalize()))

    def _print_Symbol(self, name: sympy.Symbol) -> str:
        return re.sub(r"([A-Za-z]+)(?:_(\{.*\}|\w+))?", lambda found: _name(*found.groups("")), name.name)

    def _print_Indexed(self, member: sympy.Indexed) -> str:
        return self._print_Symbol(member.base.label) + self.subscript(member.indices)

    def _print_Mul(self, product: Expr) -> str:
        negative, above, below = order.fraction(product)
        size = abs(product.args[0]) if product.args[0].is_Rational else S.One
        if not order.as_given(product) and as_decimal(size, True) and (above[:1], below[:1]) == ((size.p,), (size.q,)):
            above, below = (size, *above[1:]), below[1:]
        return self.quotient(negative, above, below)

    def _print_AppliedUndef(self, quantity: Expr) -> str:
        if (pattern := self.quantities.get(quantity.name)) is None:
            return self.call(self._print_Symbol(quantity), quantity.args)
        subscripts = {f"_{at}": self.subscript([argument]) for at, argument in enumerate(quantity.args)}
        return pattern.format(*map(self._print, quantity.args), **subscripts, _all=self.subscript(quantity.args))

    def _print_Abs(self, size: Expr) -> str:
        return f"|{self._print(size.args[0])}|"

    def _print_floor(self, whole: Expr) -> str:
        return f"⌊{self._print(whole.args[0])}⌋"

    def _print_ceiling(self, whole: Expr) -> str:
        return f"⌈{self._print(whole.args[0])}⌉"

    def _print_factorial(self, product: Expr) -> str:
        return bound(f"{within(self._print(product.args[0]), Binding.ATOM)}!", Binding.POWER)

    def _print_KroneckerDelta(self, delta: Expr) -> str:
        return f"δ{self.subscript(delta.args)}"

    def _ranged(self, sign: str, whole: Expr) -> str:
        text = within(self._print(whole.function), Binding.PRODUCT)
        for index, low, high in whole.limits:
            start = f"{self._print(index)}={self._print(low)}"
            text = f"{sign}_{{{start}}}^{within(self._print(high), Binding.ATOM)} {text}"
        return bound(text, Binding.SUM)

    def _print_Sum(self, total: Expr) -> str:
        return self._ranged("∑", total)

    def _print_Product(self, product: Expr) -> str:
        return self._ranged("∏", product)

    def _added(self, term: str) -> str:
        return term if term[0] in "∑∏∫" else super()._added(term)

    def _print_Integral(self, integral: Expr) -> str:
        text = within(self._print(integral.function), Binding.PRODUCT)
        for variable, *ends in integral.limits:
            low_high = (within(self._print(end), Binding.ATOM) for end in ends)
            limits = "".join(mark + end for mark, end in zip("_^", low_high, strict=False))
            text = f"∫{limits} {text} d{self._print(variable)}"
        return bound(text, Binding.SUM)

    def _print_Derivative(self, derivative: Expr) -> str:
        slopes = " ".join(f"d/d{self._print(variable)}" for variable in derivative.variables)
        return bound(f"{slopes} [{self._print(derivative.expr)}]", Binding.PRODUCT)

    def _print_Piecewise(self, cases: sympy.Piecewise) -> str:
        lines = (
            f"{self._print(value)} " + ("otherwise" if when is S.true else f"if {self._print(when)}")
            for value, when in cases.args
        )
        return f"{{{'; '.join(lines)}}}"

    def _print_And(self, both: BooleanFunction) -> str:
        if chain := _chain(both):
            low, high = chain
            ends = self._print(low), self.signs.get(high.rel_op, high.rel_op), self._print(high.rhs)
            return bound(" ".join(ends), Binding.RELATION)
        return super()._print_And(both)

    def _print_Not(self, denial: BooleanFunction) -> str:
        return f"not ({self._print(denial.args[0])})"

    def _print_Implies(self, statement: BooleanFunction) -> str:
        return self.joined("⇒", statement.args, Binding.LOGIC)

    def _print_Equivalent(self, statement: BooleanFunction) -> str:
        return self.joined("⇔", statement.args, Binding.LOGIC)

    def _print_Contains(self, statement: BooleanFunction) -> str:
        return self.joined("∈", statement.args, Binding.RELATION)

    def _print_Interval(self, interval: sympy.Interval) -> str:
        opening, closing = "[("[bool(interval.left_open)], "])"[bool(interval.right_open)]
        return f"{opening}{self.listed(interval.args[:2])}{closing}"

    def _print_FiniteSet(self, points: sympy.FiniteSet) -> str:
        return f"{{{self.listed(points.args)}}}"

    def _print_Union(self, union: sympy.Set) -> str:
        return self.joined("∪", union.args, Binding.SUM)

    def _print_Intersection(self, common: sympy.Set) -> str:
        return self.joined("∩", common.args, Binding.SUM)

    def _print_Complement(self, rest: sympy.Set) -> str:
        return self.joined("∖", rest.args, Binding.SUM)


def _name(base: str, script: str) -> str:
    accent = mark = ""
    if found := re.fullmatch(rf"(.+?)({'|'.join(ACCENTS)})?({'|'.join(MARKS)})?", base):
        letter = found[1]
        if len(letter) == 1 or letter in GREEK:
            base, accent, mark = letter, ACCENTS.get(found[2], ""), MARKS.get(found[3], "")
    script = re.sub("[A-Za-z]+", lambda word: GREEK.get(word[0], word[0]), script.strip("{}"))
    return GREEK.get(base, base) + accent + (_subscript(script) if script else "") + mark


def _subscript(script: str) -> str:
    if all(character in SUBSCRIPTS for character in script) and not re.search("[a-z]{3}", script):
        return "".join(SUBSCRIPTS[character] for character in script)
    return f"_{script}" if script.replace("_", "").isalnum() else f"_{{{script}}}"


def _may_adjoin(before: str, after: str) -> bool:
    """Whether two factors side by side are plainly a product."""
    if re.match(r"[\d|]|[A-Za-z_]{2}[A-Za-z]*(⁻¹)?\(|[a-z]{2}|e", after) or re.search(
        r"(_\w+|\^\w+|√\w+|!|[a-z]{2})$", before
    ):
        return False
    if re.fullmatch(r"[\d.]+", before):
        return True
    if re.match(r"\w+(⁻¹)?\(", after):
        return before.endswith(")")
    if after.startswith("("):
        return not re.fullmatch(r"[fghQΦΓ]\w*", before) and bool(re.search(r" [-+] ", after))
    return not (before[-1].isascii() and before[-1].isalpha() and after[0].isascii())


def _chain(both: BooleanFunction) -> tuple[Any, Any] | None:
    """The two inequalities of a < x < b, in that order and direction."""
    if len(both.args) != 2 or not all(getattr(one, "rel_op", "") in ("<", "<=", ">", ">=") for one in both.args):
        return None
    first, second = (one if "<" in one.rel_op else one.reversed for one in both.args)
    return next(((low, high) for low, high in ((first, second), (second, first)) if low.rhs == high.lhs), None)
