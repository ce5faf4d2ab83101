"""Evaluation in up to three passes: a quick one over all rows, a careful one over those in doubt, and an exact one."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from symbayes.messages import InputError, say
from symbayes.numeric.backends.kernel import (
    COLUMN,
    SCALAR,
    Array,
    Kernel,
    Layout,
    Operands,
    chosen_backend,
    compile_kernel,
)
from symbayes.numeric.cores import usable_cores
from symbayes.numeric.operations import Program, Value

BLOCK_NUMBERS = 2**17
ROWS_FOR_A_THREAD = 2**17
UNDECIDED = -1.0

Compiler = Callable[[Program, Layout, str], Kernel]


class Job(Protocol):
    """What is to be computed, once for each pass."""

    def quick(self) -> Program:
        """A program made by `quick_program`."""

    def careful(self) -> Program | None:
        """A program made by `careful_program`, if there is a second pass."""

    def exact(self, points: Array, rows: Array, guesses: Array) -> Array:
        """The outputs, a line each, for `points`: the inputs of the given rows, a row each."""


def quick_program(arity: int, outputs: Sequence[Value], doubt: Value, whole: bool = False) -> Program:
    """Its first output is NaN in the rows in doubt, or −1 if its outputs are whole numbers."""
    first = doubt.where(UNDECIDED if whole else math.nan, outputs[0])
    return Program(arity, (first, *outputs[1:]), doubt, guarded=True, whole=whole)


def careful_program(arity: int, outputs: Sequence[Value], doubt: Value) -> Program:
    """One more output is 1 in the rows in doubt."""
    return Program(arity, (*outputs, doubt.where(1.0, 0.0)), doubt)


def thread_count(threads: int | None) -> int:
    if threads is None:
        return usable_cores()
    if not isinstance(threads, int) or threads < 1:
        raise InputError(say("The number of threads must be 1 or more, not {threads}.", threads=repr(threads)))
    return threads


class Passes:
    """Runs a job. A row's result depends on that row alone: not on its place, its neighbours or the threads."""

    def __init__(self, job: Job, backend: str | None, threads: int | None, compiler: Compiler = compile_kernel) -> None:
        self._compiler = compiler
        self.job, self.backend, self.threads = job, chosen_backend(backend), thread_count(threads)
        self.quick = job.quick()
        self._kernels: dict[Layout, Kernel] = {}
        self._careful_kernels: dict[Layout, Kernel] = {}

    @cached_property
    def _careful(self) -> Program | None:
        return self.job.careful()

    def kernel(self, layout: Layout) -> Kernel:
        if layout not in self._kernels:
            self._kernels[layout] = self._compiler(self.quick, layout, self.backend)
        return self._kernels[layout]

    def run(self, out: Array, operands: Operands, layout: Layout) -> None:
        """Fill `out`, a line for each output, from contiguous operands."""
        kernel, rows = self._kernels.get(layout) or self.kernel(layout), out.shape[1]
        if rows >= 2 * ROWS_FOR_A_THREAD and self.threads > 1:
            self._in_threads(
                rows, lambda part: self._run_part(out[:, part], rows_of(operands, part), layout, part.start)
            )
        elif rows and kernel(out, operands):
            self._settle(out, operands, layout, 0)

    def _in_threads(self, rows: int, work: Callable[[slice], None]) -> None:
        """Share the rows among the threads. Of several errors, that of the earliest row is raised."""
        count = max(1, min(self.threads, rows // ROWS_FOR_A_THREAD))
        first, *others = (slice(*ends) for ends in pairwise(rows * k // count for k in range(count + 1)))
        if not others:
            work(first)
            return
        with ThreadPoolExecutor(len(others)) as pool:
            started = [pool.submit(work, part) for part in others]
            work(first)
            for future in started:
                future.result()

    def _run_part(self, out: Array, operands: Operands, layout: Layout, first_row: int) -> None:
        if self.kernel(layout)(out, operands):
            self._settle(out, operands, layout, first_row)

    def _settle(self, out: Array, operands: Operands, layout: Layout, first_row: int) -> None:
        step = _block_rows(out, layout)
        waiting: list[Array] = []
        for start in range(0, out.shape[1], step):
            marks = out[0, start : start + step]
            waiting.append(start + np.flatnonzero(marks < 0 if self.quick.whole else np.isnan(marks)))
            count = sum(map(len, waiting))
            if count >= step or (count and start + step >= out.shape[1]):
                rows, waiting = np.concatenate(waiting), []
                out[:, rows] = self._recomputed(rows_of(operands, rows), layout, rows + first_row)

    def _recomputed(self, operands: Operands, layout: Layout, rows: Array) -> Array:
        results = np.full((len(self.quick.outputs) + 1, len(rows)), np.nan)
        if self._careful is not None:
            if layout not in self._careful_kernels:
                self._careful_kernels[layout] = compile_kernel(self._careful, layout, self.backend)
            if not self._careful_kernels[layout](results, operands):
                return results[:-1]
        left = np.flatnonzero(results[-1])
        columns = [np.full(len(left), x) if type(x) is float else x[left] for x in operands]
        points = np.column_stack([np.empty((len(left), 0)), *columns])
        results[:-1, left] = self.job.exact(points, rows[left], results[:-1, left])
        return results[:-1]

    def run_converting(self, out: Array, operands: Operands, layout: Layout) -> None:
        """As `run`, for columns and tables of any real type and strides. They are converted a block at a time."""
        step = _block_rows(out, layout)
        self.kernel(layout)

        def work(part: slice) -> None:
            for start in range(part.start, part.stop, step):
                rows = slice(start, min(start + step, part.stop))
                block = [x if type(x) is float else np.array(x[rows], np.float64, order="C") for x in operands]
                self._run_part(out[:, rows], block, layout, start)

        self._in_threads(out.shape[1], work)

    def run_broadcast(self, out: Array, operands: Sequence[Any], shape: tuple[int, ...]) -> None:
        """As `run`, for floats and for arrays of any real type and strides that broadcast to this shape."""
        layout = tuple(SCALAR if type(x) is float else COLUMN for x in operands)
        arrays = [np.broadcast_to(x, shape) for x in operands if type(x) is not float]
        flags: Any = [["readonly", "contig", "aligned"]] * len(arrays)
        self.kernel(layout)

        def work(part: slice) -> None:
            blocks: Any = np.nditer(
                arrays,
                ["external_loop", "buffered", "ranged"],
                flags,
                [np.float64] * len(arrays),
                order="C",
                casting="same_kind",
                buffersize=_block_rows(out, layout),
            )
            blocks.iterrange, start = (part.start, part.stop), part.start
            for block in blocks:
                columns = list(block) if len(arrays) > 1 else [block]
                stop, unused = start + len(columns[0]), iter(columns)
                given = [x if type(x) is float else np.ascontiguousarray(next(unused)) for x in operands]
                self._run_part(out[:, start:stop], given, layout, start)
                start = stop

        if out.size:
            self._in_threads(out.shape[1], work)


def _block_rows(out: Array, layout: Layout) -> int:
    return max(1, BLOCK_NUMBERS // (sum(max(kind, 1) for kind in layout) + len(out)))


def rows_of(operands: Operands, rows: slice | Array) -> Operands:
    return [x if type(x) is float else x[rows] for x in operands]
