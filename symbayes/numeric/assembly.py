"""A program as LLVM assembly: a loop over explicit vectors, with what is the same in all rows computed before it."""

import struct
from collections import Counter
from collections.abc import Iterable

from symbayes.numeric.kernel import COLUMN, SCALAR, Layout
from symbayes.numeric.machine import ATTRIBUTES, c_function
from symbayes.numeric.operations import LIBRARY, Program, Value

MAX_SHUFFLED_COLUMNS = 16  # a wider table is read number by number
_BINARY = {
    "add": "fadd",
    "sub": "fsub",
    "mul": "fmul",
    "div": "fdiv",
    "lt": "fcmp olt",
    "le": "fcmp ole",
    "eq": "fcmp oeq",
}
_INTRINSICS = {"abs": "fabs", "sqrt": "sqrt", "floor": "floor"}
_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
_EXPONENT_BITS = -(1 << 52)


def literal(number: float) -> str:
    return "0x" + struct.pack(">d", number).hex()


class Assembler:
    """Writes instructions on vectors of one width."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.doubles, self.integers, self.truths = (f"<{width} x {kind}>" for kind in ("double", "i64", "i1"))
        self.lines: list[str] = []
        self.declarations: dict[str, None] = {}
        self._count = 0

    def emit(self, instruction: str) -> str:
        self._count += 1
        self.lines.append(f"%t{self._count} = {instruction}")
        return f"%t{self._count}"

    def intrinsic(self, name: str, *operands: str) -> str:
        function = f"{self.doubles} @llvm.{name}.v{self.width}f64"
        self.declarations[f"declare {function}({', '.join([self.doubles] * len(operands))})"] = None
        return self.emit(f"call {function}({', '.join(f'{self.doubles} {x}' for x in operands)})")

    def splat(self, scalar: str) -> str:
        first = self.emit(f"insertelement {self.doubles} poison, double {scalar}, i32 0")
        return self.shuffle(first, self.width, [0] * self.width)

    def shuffle(self, vector: str, length: int, picks: Iterable[int]) -> str:
        kind, mask = f"<{length} x double>", ", ".join(f"i32 {k}" for k in picks)
        return self.emit(f"shufflevector {kind} {vector}, {kind} poison, <{self.width} x i32> <{mask}>")

    def address(self, base: str, offset: object) -> str:
        return self.emit(f"getelementptr double, ptr {base}, i64 {offset}")

    def strided(self, start: str, step: int) -> str:
        """A vector of numbers that lie `step` apart."""
        vector = "poison"
        for lane in range(self.width):
            number = self.emit(f"load double, ptr {self.address(start, lane * step)}")
            vector = self.emit(f"insertelement {self.doubles} {vector}, double {number}, i32 {lane}")
        return vector

    def select(self, condition: str, first: str, second: str) -> str:
        return self.emit(f"select {self.truths} {condition}, {self.doubles} {first}, {self.doubles} {second}")

    def operation(self, name: str, operands: list[str]) -> str:
        first, last = operands[0], operands[-1]
        if name in _BINARY:
            return self.emit(f"{_BINARY[name]} {self.doubles} {first}, {last}")
        if name in _INTRINSICS:
            return self.intrinsic(_INTRINSICS[name], first)
        if name in LIBRARY:
            return self._lane_by_lane(str(LIBRARY[name].c), operands)
        match name:
            case "neg":
                return self.emit(f"fneg {self.doubles} {first}")
            case "and" | "or":
                return self.emit(f"{name} {self.truths} {first}, {last}")
            case "not":
                return self.emit(f"xor {self.truths} {first}, splat (i1 true)")
            case "where":
                return self.select(*operands)
            case "max" | "min" | "larger":
                return self._extreme(name, first, last)
        return self._on_bits(name, first, last)

    def _extreme(self, name: str, x: str, y: str) -> str:
        test = self.emit(f"fcmp {'olt' if name == 'min' else 'ogt'} {self.doubles} {y}, {x}")
        chosen = self.select(test, y, x)  # one instruction on x86, which passes on a NaN in x only
        if name == "larger" or y.startswith("splat"):
            return chosen
        return self.select(self.emit(f"fcmp uno {self.doubles} {y}, {y}"), y, chosen)

    def _on_bits(self, name: str, x: str, y: str) -> str:
        def integer(instruction: str, first: str, second: object) -> str:
            return self.emit(f"{instruction} {self.integers} {first}, {second}")

        bits = self.emit(f"bitcast {self.doubles} {x} to {self.integers}")
        if name == "shift":
            power = integer("shl", self.emit(f"bitcast {self.doubles} {y} to {self.integers}"), "splat (i64 52)")
            return self.emit(f"bitcast {self.integers} {integer('add', bits, power)} to {self.doubles}")
        above = integer("sub", bits, f"splat (i64 {_SQRT_HALF_BITS})")
        if name == "exponent":
            return self.emit(f"sitofp {self.integers} {integer('ashr', above, 'splat (i64 52)')} to {self.doubles}")
        rest = integer("sub", bits, integer("and", above, f"splat (i64 {_EXPONENT_BITS})"))
        return self.emit(f"bitcast {self.integers} {rest} to {self.doubles}")

    def _lane_by_lane(self, function: str, operands: list[str]) -> str:
        result = "poison"
        for lane in range(self.width):
            numbers = ", ".join("double " + self.emit(f"extractelement {self.doubles} {x}, i32 {lane}") for x in operands)
            number = self.emit(f"call double inttoptr (i64 {c_function(function)} to ptr)({numbers})")
            result = self.emit(f"insertelement {self.doubles} {result}, double {number}, i32 {lane}")
        return result


class _Loop(Assembler):
    """kernel(n, out, stride, operands…) for n ≥ width. The last vector overlaps the one before, so none is partial."""

    def __init__(self, program: Program, layout: Layout, width: int) -> None:
        super().__init__(width)
        self.program, self.layout = program, layout
        # For each input: its operand, and its column in that operand.
        self.sources = [(k, column) for k, kind in enumerate(layout) for column in range(max(kind, 1))]
        self.uses = Counter([*program.outputs, *(x for value in program.operations for x in value.operands)])
        self.names: dict[Value, str] = {}
        self.tables: dict[int, str] = {}

    def text(self) -> str:
        varying: set[Value] = set()
        for value in self.program.operations:
            is_array = value.name == "input" and self.layout[self.sources[value.data][0]] != SCALAR
            if is_array or not varying.isdisjoint(value.operands):
                varying.add(value)
        self.lines += ["entry:", f"%last = sub i64 %n, {self.width}"]
        self._compute(value for value in self.program.operations if value not in varying)
        self.lines += [
            "br label %loop",
            "loop:",
            "%row = phi i64 [0, %entry], [%next, %loop]",
            "%doubted = phi i1 [false, %entry], [%any, %loop]",
        ]
        self._compute(value for value in self.program.operations if value in varying)
        self._store()
        self.lines += [
            f"%mask = bitcast {self.truths} {self.names[self.program.doubt]} to i{self.width}",
            f"%here = icmp ne i{self.width} %mask, 0",
            "%any = or i1 %doubted, %here",
            f"%ahead = add i64 %row, {self.width}",
            "%fits = icmp slt i64 %ahead, %last",
            "%next = select i1 %fits, i64 %ahead, i64 %last",
            "%more = icmp slt i64 %row, %last",
            "br i1 %more, label %loop, label %done",
            "done:",
            "%result = zext i1 %any to i32",
            "ret i32 %result",
        ]
        operands = "".join(f", {'double' if kind == SCALAR else 'ptr'} %x{k}" for k, kind in enumerate(self.layout))
        head = f"define i32 @kernel(i64 %n, ptr %out, i64 %stride{operands}) {ATTRIBUTES} {{"
        return "\n".join([*self.declarations, head, *self.lines, "}"])

    def _compute(self, values: Iterable[Value]) -> None:
        for value in values:
            if value.name == "input":
                self.names[value] = self._load(*self.sources[value.data])
            elif value.name == "constant":
                self.names[value] = f"splat (double {literal(value.data[0])})"
            elif value.name == "truth":
                self.names[value] = f"splat (i1 {int(value.data)})"
            else:
                operands = [self.names[operand] for operand in value.operands]
                self.names[value] = self._fused(value) or self.operation(value.name, operands)

    def _fused(self, value: Value) -> str | None:
        """a·b + c in one step, where the product has no other use. The product's own instruction is then dropped."""
        if value.name not in ("add", "sub"):
            return None
        for position, product in enumerate(value.operands):
            if product.name == "mul" and self.uses[product] == 1:
                a, b, c = (self.names[x] for x in (*product.operands, value.operands[1 - position]))
                if value.name == "sub":
                    a, c = (self.operation("neg", [a]), c) if position else (a, self.operation("neg", [c]))
                return self.intrinsic("fmuladd", a, b, c)
        return None

    def _load(self, operand: int, column: int) -> str:
        columns = self.layout[operand]
        if columns == SCALAR:
            return self.splat(f"%x{operand}")
        if columns == COLUMN:
            return self.emit(f"load {self.doubles}, ptr {self.address(f'%x{operand}', '%row')}, align 8")
        if columns > MAX_SHUFFLED_COLUMNS:
            start = self.address(f"%x{operand}", self.emit(f"mul i64 %row, {columns}"))
            return self.strided(self.address(start, column), columns)
        length = columns * self.width
        if operand not in self.tables:
            start = self.address(f"%x{operand}", self.emit(f"mul i64 %row, {columns}"))
            self.tables[operand] = self.emit(f"load <{length} x double>, ptr {start}, align 8")
        return self.shuffle(self.tables[operand], length, range(column, length, columns))

    def _store(self) -> None:
        place = self.address("%out", "%row")
        for output in self.program.outputs:
            name, kind = self.names[output], self.doubles
            if self.program.whole:
                name, kind = self.emit(f"fptosi {self.doubles} {name} to {self.integers}"), self.integers
            self.lines.append(f"store {kind} {name}, ptr {place}, align 8")
            place = self.address(place, "%stride")


def loop(program: Program, layout: Layout, width: int) -> str:
    return _Loop(program, layout, width).text()
