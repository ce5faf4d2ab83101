"""A program as an LLVM function: a loop over rows, with what is the same in all of them computed before it."""

from collections import Counter
from collections.abc import Iterable

from symbayes.numeric.backends.assembly import Assembler, literal
from symbayes.numeric.backends.kernel import COLUMN, SCALAR, Layout
from symbayes.numeric.backends.machine import ATTRIBUTES
from symbayes.numeric.operations import Program, Value, ancestors

MAX_SHUFFLED_COLUMNS = 16  # a wider table is read number by number


class Body(Assembler):
    """A program's operations, each on several vectors in turn, so that no instruction waits for the one before."""

    def __init__(self, program: Program, layout: Layout, width: int, vectors: int) -> None:
        super().__init__(width)
        self.program, self.layout, self.vectors = program, layout, vectors
        # For each input: its operand, and its column in that operand.
        self.sources = [(k, column) for k, kind in enumerate(layout) for column in range(max(kind, 1))]
        self.uses = Counter([*program.outputs, *(x for value in program.operations for x in value.operands)])
        self.names: dict[Value, list[str]] = {}
        self._tables: dict[tuple[int, int], str] = {}

    def compute(self, values: Iterable[Value], vectors: int) -> None:
        for value in values:
            self.names[value] = [self._one(value, k) for k in range(vectors)] * (self.vectors // vectors)

    def _one(self, value: Value, vector: int) -> str:
        if value.name == "input":
            return self._load(value, vector)
        if value.name == "constant":
            return f"splat (double {literal(value.data[0])})"
        if value.name == "truth":
            return f"splat (i1 {int(value.data)})"
        return self._fused(value, vector) or self.operation(value.name, [self.names[x][vector] for x in value.operands])

    def _fused(self, value: Value, vector: int) -> str | None:
        """a·b + c in one step, where the product has no other use. LLVM then drops the product's own instruction."""
        if value.name not in ("add", "sub"):
            return None
        for position, product in enumerate(value.operands):
            if product.name == "mul" and self.uses[product] == 1:
                a, b, c = (self.names[x][vector] for x in (*product.operands, value.operands[1 - position]))
                if value.name == "sub":
                    a, c = (self.operation("neg", [a]), c) if position else (a, self.operation("neg", [c]))
                return self.intrinsic("fmuladd", a, b, c)
        return None

    def _load(self, value: Value, vector: int) -> str:
        operand, column = self.sources[value.data]
        if self.layout[operand] == SCALAR:
            return self.splat(f"%x{operand}")
        columns = 1 if self.layout[operand] == COLUMN else self.layout[operand]
        length = columns * self.width
        start = self.address(self.address(f"%x{operand}", self.emit(f"mul i64 %row, {columns}")), vector * length)
        if columns > MAX_SHUFFLED_COLUMNS:
            return self.strided(self.address(start, column), columns)
        if (operand, vector) not in self._tables:
            self._tables[operand, vector] = self.emit(f"load <{length} x double>, ptr {start}, align 8")
        return self.shuffle(self._tables[operand, vector], length, range(column, length, columns))

    def store(self) -> None:
        line = self.address("%out", "%row")
        for output in self.program.outputs:
            for vector, name in enumerate(self.names[output]):
                kind = self.integers if self.program.whole else self.doubles
                stored = self.emit(f"fptosi {self.doubles} {name} to {kind}") if self.program.whole else name
                self.lines.append(f"store {kind} {stored}, ptr {self.address(line, vector * self.width)}, align 8")
            line = self.address(line, "%stride")

    def is_sure(self) -> str:
        """Whether no row is in doubt."""
        first, *others = (self.operation("not", [name]) for name in self.names[self.program.doubt])
        for other in others:
            first = self.operation("and", [first, other])
        mask = self.emit(f"bitcast {self.truths} {first} to i{self.width}")
        return self.emit(f"icmp eq i{self.width} {mask}, -1")

    def function(self, result: str, arguments: Iterable[str]) -> str:
        operands = (f"{'double' if kind == SCALAR else 'ptr'} %x{k}" for k, kind in enumerate(self.layout))
        head = f"define {result} @kernel({', '.join([*arguments, *operands])}) {ATTRIBUTES} {{"
        return "\n".join([*self.declarations, head, "entry:", *self.lines, "}"])


def _checks_early(program: Program) -> list[Value]:
    """The operations, with each that serves only the doubt moved up to its operands, whose registers it then frees."""
    marks = {program.doubt, *(program.doubt.operands if program.doubt.name == "not" else ())}
    results = set(ancestors(program.outputs, known=marks))
    place: dict[Value, int] = {}
    for value in program.operations:
        place[value] = value.index if value in results else max((place[x] for x in value.operands), default=-1)
    return sorted(program.operations, key=place.__getitem__)


def loop(program: Program, layout: Layout, width: int, vectors: int) -> str:
    """kernel(n, out, stride, operands…), for n ≥ width·vectors. The last step overlaps the one before, to be whole."""
    body, step = Body(program, layout, width, vectors), width * vectors
    varying: set[Value] = set()
    for value in program.operations:
        is_array = value.name == "input" and layout[body.sources[value.data][0]] != SCALAR
        if is_array or not varying.isdisjoint(value.operands):
            varying.add(value)
    body.compute((value for value in program.operations if value not in varying), 1)
    body.lines += [
        f"%last = sub i64 %n, {step}",
        "br label %loop",
        "loop:",
        "%row = phi i64 [0, %entry], [%next, %loop]",
        "%sure = phi i1 [true, %entry], [%still, %loop]",
    ]
    body.compute((value for value in _checks_early(program) if value in varying), vectors)
    body.store()
    here = body.is_sure()
    body.lines += [
        f"%still = and i1 %sure, {here}",
        f"%ahead = add i64 %row, {step}",
        "%fits = icmp slt i64 %ahead, %last",
        "%next = select i1 %fits, i64 %ahead, i64 %last",
        "%more = icmp slt i64 %row, %last",
        "br i1 %more, label %loop, label %done",
        "done:",
        "%doubted = select i1 %still, i32 0, i32 1",
        "ret i32 %doubted",
    ]
    return body.function("i32", ["i64 %n", "ptr %out", "i64 %stride"])


def one_row(program: Program) -> str:
    """kernel(numbers…), which returns the first output."""
    body = Body(program, (SCALAR,) * program.arity, 1, 1)
    body.compute(program.operations, 1)
    result = body.emit(f"extractelement {body.doubles} {body.names[program.outputs[0]][0]}, i32 0")
    body.lines.append(f"ret double {result}")
    return body.function("double", [])
