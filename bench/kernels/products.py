"""Products of many rows with a small weight matrix, which is most of a graph network's arithmetic.

torch leaves these to MKL, which keeps AVX-512 for Intel's processors and reaches 40% of the peak
on AMD's. oneDNN does better, but compiles anew for each number of rows, and so for each batch.
"""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from llvmlite import ir
from numba import types
from numba.core import cgutils
from torch import Tensor
from torch.autograd import Function

from bench.kernels.compiling import kernel
from bench.kernels.messages import array, is_compiled
from bench.kernels.rows import LANES, LOOSE, VECTOR, empty, intrinsic, lanes_at, spread

Array = np.ndarray

HEIGHT = 8  # rows in a tile: with two vectors each, they fill half of AVX-512's registers
DEPTH = 128  # terms summed in one pass, whose operands then stay in the processor's cache
FEWEST_ROWS = 400  # below this, calling a kernel costs more than it saves
LARGEST_WEIGHT = 1 << 17  # entries

_WIDE_REGISTERS = torch.backends.cpu.get_cpu_capability() == "AVX512"


def product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x @ weight + bias, for a matrix x. The bias is one row, or a row for each of x's."""
    suits = len(x) >= FEWEST_ROWS and min(weight.shape) > 1 and weight.numel() <= LARGEST_WEIGHT
    if suits and is_compiled(x) and _WIDE_REGISTERS and torch.get_num_threads() <= 2:
        return _Product.apply(x, weight, bias)
    return x @ weight if bias is None else F.linear(x, weight.T, bias)


class _Product(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        start, ctx.bias = (None, None) if bias is None else (array(bias), bias.shape)
        return torch.from_numpy(multiplied(array(x), array(weight), start))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        x, weight = ctx.saved_tensors
        for_x, _, for_bias = ctx.needs_input_grad
        return (
            torch.from_numpy(multiplied(array(grad), array(weight.T))) if for_x else None,
            torch.from_numpy(multiplied(array(x).T, array(grad))),
            grad.sum_to_size(ctx.bias) if for_bias else None,
        )


def multiplied(a: Array, b: Array, start: Array | None = None) -> Array:
    """a @ b + start, where `b` is contiguous and `a` or its transpose is."""
    return _multiplied(a, b, np.zeros(b.shape[1], np.float32) if start is None else start)


@kernel
def _multiplied(a: Array, b: Array, start: Array) -> Array:
    out, first = empty(len(a), b.shape[1]), start.reshape(-1, b.shape[1])
    for low in range(0, len(b), DEPTH):
        high, before = min(low + DEPTH, len(b)), out if low else first
        for row in range(0, len(a), HEIGHT):
            for column in range(0, b.shape[1], 2 * LANES):
                if b.shape[1] - column > LANES:
                    _wide_tile(out, before, a, b, row, column, low, high)
                else:
                    _narrow_tile(out, before, a, b, row, column, low, high)
    return out


def _tile(vectors: int) -> Any:
    """An intrinsic for out = before + a[:, low:high] @ b[low:high] on one tile, held in registers.

    Lanes past the last column are masked, and rows past a matrix's last one repeat it.
    """

    def emit(context: Any, build: Any, signature: Any, arguments: Any) -> None:
        given = list(zip(signature.args, arguments, strict=True))
        out, before, a, b = (context.make_array(k)(context, build, v) for k, v in given[:4])
        row, column, low, high = (context.cast(build, v, k, types.intp) for k, v in given[4:])
        number, width = row.type, build.extract_value(b.shape, 1)
        columns = [build.add(column, number(LANES * vector)) for vector in range(vectors)]
        masks = [_first_lanes(build, build.sub(width, each)) for each in columns]

        def rows_of(matrix: Any) -> list[Any]:
            last = build.sub(build.extract_value(matrix.shape, 0), number(1))
            rows = [build.add(row, number(step)) for step in range(HEIGHT)]
            return [build.select(build.icmp_signed("<", each, last), each, last) for each in rows]

        def places(matrix: Any, i: Any) -> Any:
            starts = [lanes_at(build, matrix.data, i, width, each, VECTOR) for each in columns]
            return zip(starts, masks, strict=True)

        totals = [
            [cgutils.alloca_once_value(build, _load(build, *place)) for place in places(before, i)]
            for i in rows_of(before)
        ]
        rows = rows_of(a)
        with cgutils.for_range_slice(build, low, high, number(1)) as (k, _):
            factors = [_load(build, *place) for place in places(b, k)]
            for i, sums in zip(rows, totals, strict=True):
                entry = cgutils.get_item_pointer(context, build, signature.args[2], a, [i, k])
                scale = spread(build, build.load(entry), LANES)
                for total, factor in zip(sums, factors, strict=True):
                    term = build.fmul(scale, factor, flags=LOOSE)
                    build.store(build.fadd(build.load(total), term, flags=LOOSE), total)
        for i, sums in zip(rows, totals, strict=True):
            for total, place in zip(sums, places(out, i), strict=True):
                _store(build, build.load(total), *place)

    def typed(_: Any, out: Any, old: Any, a: Any, b: Any, i: Any, j: Any, k: Any, m: Any) -> Any:
        return types.void(out, old, a, b, i, j, k, m), emit

    return intrinsic(typed)


_narrow_tile, _wide_tile = _tile(1), _tile(2)
_ALIGNMENT = ir.IntType(32)(4)


def _first_lanes(build: Any, count: Any) -> Any:
    lanes = ir.VectorType(count.type, LANES)(list(range(LANES)))
    return build.icmp_signed("<", lanes, spread(build, count, LANES))


def _load(build: Any, place: Any, mask: Any) -> Any:
    return _masked(build, "load", VECTOR, place, _ALIGNMENT, mask, VECTOR(None))


def _store(build: Any, value: Any, place: Any, mask: Any) -> None:
    _masked(build, "store", ir.VoidType(), value, place, _ALIGNMENT, mask)


def _masked(build: Any, verb: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    name = f"llvm.masked.{verb}.v{LANES}f32.p0"
    return build.call(cgutils.get_or_insert_function(build.module, kind, name), arguments)
