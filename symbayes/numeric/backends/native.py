"""The LLVM back end: vector code for this CPU, called through ctypes."""

from collections.abc import Callable
from ctypes import c_double, c_int, c_int64
from typing import Any

import numpy as np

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
    def __init__(self, program: Program, layout: Layout) -> None:
        program = _spelled_out(program)
        vectors = _vectors_in_flight(program, layout)
        arguments = [c_int64, _Memory, c_int64, *(c_double if kind == SCALAR else _Memory for kind in layout)]
        self._function = compile_function(loops.loop(program, layout, lanes(), vectors), c_int, arguments)
        self._width = lanes() * vectors

    def __call__(self, out: Array, operands: Operands) -> int:
        rows = out.shape[1]
        if rows < self._width:
            return self._padded(out, operands)
        try:
            doubted: int = self._function(
                rows, _memory_of(out), rows, *[x if type(x) is float else _memory_of(x) for x in operands]
            )
        except TypeError:
            doubted = self._function(rows, _memory(out), out.strides[0] // out.itemsize, *map(_memory, operands))
        return doubted

    def _padded(self, out: Array, operands: Operands) -> int:
        rows = np.arange(self._width)
        whole = np.empty((len(out), self._width), out.dtype)
        doubted = self(whole, [x if type(x) is float else x.take(rows, axis=0, mode="clip") for x in operands])
        out[...] = whole[:, : out.shape[1]]
        return doubted
