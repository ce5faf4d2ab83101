"""What a back end gives: a program, ready to run over rows."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any, Protocol

from numpy.typing import NDArray

from symbayes.messages import InputError, say, suggestion
from symbayes.numeric.operations import LIBRARY, Program

Array = NDArray[Any]
# An operand is a float, the same in all rows; a contiguous column; or a contiguous table, one input for each column.
Operands = Sequence[Any]
SCALAR, COLUMN = 0, -1
# For each operand: SCALAR, COLUMN, or the number of columns in a table.
Layout = tuple[int, ...]
BACKENDS = ("llvm", "numpy")


class Kernel(Protocol):
    def __call__(self, out: Array, operands: Operands, /) -> int:
        """Fill `out`, which has a line for each output, and tell whether any row is in doubt."""


def chosen_backend(name: str | None) -> str:
    available = BACKENDS if find_spec("llvmlite") else BACKENDS[1:]
    if name is not None and name not in available:
        raise InputError(say("There is no back end “{name}” here. {mend}", name=name, mend=suggestion(name, available)))
    return name or available[0]


def is_native(program: Program, backend: str) -> bool:
    """Functions that only SciPy has keep a program on NumPy."""
    return backend == "llvm" and all(LIBRARY[value.name].c for value in program.operations if value.name in LIBRARY)


def compile_kernel(program: Program, layout: Layout, backend: str) -> Kernel:
    if is_native(program, backend):
        from symbayes.numeric.backends.llvm_kernel import NativeKernel

        return NativeKernel(program, layout)
    from symbayes.numeric.backends.numpy_kernel import NumpyKernel

    return NumpyKernel(program, layout)
