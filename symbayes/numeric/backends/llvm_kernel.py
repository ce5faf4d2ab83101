"""The LLVM back end: vector code for this CPU, called through ctypes."""

from collections.abc import Callable
from ctypes import c_double, c_int, c_int64
from functools import cached_property
from typing import Any

from symbayes.numeric.backends import elementary, loops
from symbayes.numeric.backends.kernel import SCALAR, Array, Layout, Operands
from symbayes.numeric.backends.machine import compile_function, lanes
from symbayes.numeric.operations import LIBRARY, Program

MOST_VECTORS = 4
MOST_INSTRUCTIONS = 1400

_Memory = c_double * 0
# Five times as fast as array.ctypes, but only for arrays that are whole and writable.
_memory_of: Any = _Memory.from_buffer


def _memory(operand: Any) -> Any:
    return operand if type(operand) is float else _Memory.from_address(operand.ctypes.data)


def _spelled_out(program: Program) -> Program:
    return program.rebuilt(elementary.COMPOSITE).rebuilt(
        elementary.IN_RANGE if program.guarded else elementary.EVERYWHERE
    )


def single_row(program: Program) -> Callable[..., float]:
    """A function of floats that gives the first output, in the very bits that a kernel gives for that row."""
    text = loops.one_row(_spelled_out(program))
    function: Callable[..., float] = compile_function(text, c_double, [c_double] * program.arity, hold_gil=True)
    return function


def _vectors_in_flight(program: Program, layout: Layout) -> int:
    """Several vectors at a time hide the latency of a chain of operations. A table's columns are chains enough."""
    calls_out = any(value.name in LIBRARY for value in program.operations)
    if calls_out or not program.guarded or max(layout, default=0) > MOST_VECTORS:
        return 1
    return max(1, min(MOST_VECTORS, MOST_INSTRUCTIONS // len(program.operations)))


class NativeKernel:
    """Two loops that give the same bits, each compiled when first needed: one on vectors, and one for fewer rows."""

    def __init__(self, program: Program, layout: Layout) -> None:
        self._program, self._layout = _spelled_out(program), layout
        self._vectors = _vectors_in_flight(self._program, layout)
        self._step = lanes() * self._vectors

    def _compiled(self, width: int, vectors: int) -> Any:
        arguments = [c_int64, _Memory, c_int64, *(c_double if kind == SCALAR else _Memory for kind in self._layout)]
        return compile_function(loops.loop(self._program, self._layout, width, vectors), c_int, arguments)

    @cached_property
    def _on_vectors(self) -> Any:
        return self._compiled(lanes(), self._vectors)

    @cached_property
    def _row_by_row(self) -> Any:
        return self._compiled(1, 1)

    def __call__(self, out: Array, operands: Operands) -> int:
        rows = out.shape[1]
        loop: Callable[..., int] = self._on_vectors if rows >= self._step else self._row_by_row
        try:
            return loop(rows, _memory_of(out), rows, *[x if type(x) is float else _memory_of(x) for x in operands])
        except TypeError:
            return loop(rows, _memory(out), out.strides[0] // out.itemsize, *map(_memory, operands))
