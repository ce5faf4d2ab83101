"""The LLVM back end: vector code for this CPU, called through ctypes."""

from ctypes import addressof, c_char, c_double, c_int, c_int64, c_void_p
from typing import Any

import numpy as np

from symbayes.numeric import assembly, elementary
from symbayes.numeric.kernel import SCALAR, Array, Layout, Operands
from symbayes.numeric.machine import compile_function, lanes
from symbayes.numeric.operations import LIBRARY, Program

# Several vectors at a time hide the latency of a chain of operations. A long program has enough chains of its own.
VECTORS_IN_FLIGHT = 4
LONG_PROGRAM = 400


def address(array: Array) -> int:
    try:
        return addressof(c_char.from_buffer(array))  # five times as fast as array.ctypes
    except TypeError:  # it is read-only, or a slice of a table
        return array.ctypes.data


def _spelled_out(program: Program) -> Program:
    return program.rebuilt(elementary.COMPOSITE).rebuilt(elementary.IN_RANGE if program.guarded else elementary.EVERYWHERE)


def _compiled(program: Program, layout: Layout, width: int) -> Any:
    arguments = [c_int64, c_void_p, c_int64, *(c_double if kind == SCALAR else c_void_p for kind in layout)]
    return compile_function(assembly.loop(program, layout, width), c_int, arguments, hold_gil=width == 1)


def single_row(program: Program) -> Any:
    """function(1, out, 1, *numbers), which gives the very bits that a kernel gives for that row."""
    return _compiled(_spelled_out(program), (SCALAR,) * program.arity, 1)


class NativeKernel:
    def __init__(self, program: Program, layout: Layout) -> None:
        program = _spelled_out(program)
        calls_out = any(value.name in LIBRARY for value in program.operations)
        vectors = max(1, min(VECTORS_IN_FLIGHT, 2 * LONG_PROGRAM // len(program.operations)))
        self._width = lanes() * (1 if calls_out or not program.guarded else 1 << (vectors.bit_length() - 1))
        self._function = _compiled(program, layout, self._width)

    def __call__(self, out: Array, operands: Operands) -> int:
        rows = out.shape[1]
        if rows < self._width:
            return self._padded(out, operands)
        places = [x if type(x) is float else address(x) for x in operands]
        doubted: int = self._function(rows, address(out), out.strides[0] >> 3, *places)
        return doubted

    def _padded(self, out: Array, operands: Operands) -> int:
        rows = np.arange(self._width)
        whole = np.empty((len(out), self._width), out.dtype)
        doubted = self(whole, [x if type(x) is float else x.take(rows, axis=0, mode="clip") for x in operands])
        out[...] = whole[:, : out.shape[1]]
        return doubted
