"""Vector instructions on rows of float32 matrices, for use inside kernels.

Rows are 16 to 128 wide, which is too short for the loops that LLVM vectorises by itself: they
spend their time in overlap checks and scalar remainders. These work in 16 lanes on any CPU.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

intrinsic: Any = extending.intrinsic  # numba's annotations count a first argument that it supplies

LANES = 16
_FLOAT = ir.FloatType()
VECTOR = ir.VectorType(_FLOAT, LANES)
LOOSE = ("reassoc", "contract", "nsz")


@extending.register_jitable
def empty(rows: int, width: int) -> np.ndarray:
    """A matrix that starts on a cache line. numba's may not, and then each vector spans two."""
    room = np.empty(rows * width + LANES, np.float32)
    start = -np.int64(room.ctypes.data >> 2) % LANES
    return room[start : start + rows * width].reshape(rows, width)


@numba.njit
def zeros(rows: int, width: int) -> np.ndarray:
    matrix = empty(rows, width)
    flat = matrix.ravel()
    for entry in range(len(flat)):
        flat[entry] = 0
    return matrix


class Rows:
    """Emits a loop along rows of equal width: whole vectors first, then single floats."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.builder = builder
        self.starts = []
        self.scale = None
        given = iter(zip(signature.args, arguments, strict=True))
        for kind, value in given:
            if not isinstance(kind, types.Array):
                self.scale = context.cast(builder, value, kind, types.float32)
                continue
            _check_matrix(kind)
            matrix = context.make_array(kind)(context, builder, value)
            row_kind, row = next(given)
            self.width = builder.extract_value(matrix.shape, 1)
            offset = builder.mul(context.cast(builder, row, row_kind, types.intp), self.width)
            self.starts.append(builder.gep(matrix.data, [offset]))

    def each(self, body: Callable[..., Any]) -> None:
        """Calls `body(scale, *values)`, and stores any result in the first row."""
        build, number = self.builder, self.width.type
        whole = build.and_(self.width, number(-LANES))
        spans = (VECTOR, number(0), whole, LANES), (_FLOAT, whole, self.width, 1)
        for kind, start, stop, step in spans:
            scale = self.scale
            if kind is VECTOR and scale is not None:
                scale = spread(build, scale, LANES)
            with cgutils.for_range_slice(build, start, stop, number(step)) as (column, _):
                places = [
                    build.bitcast(build.gep(row, [column]), kind.as_pointer())
                    for row in self.starts
                ]
                result = body(scale, *(build.load(place, align=4) for place in places))
                if result is not None:
                    build.store(result, places[0], align=4)


def _accumulate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    def body(product: Any, total: Any, *factors: Any) -> Any:
        for factor in factors:
            product = builder.fmul(product, factor, flags=LOOSE)
        return builder.fadd(total, product, flags=LOOSE)

    Rows(context, builder, signature, arguments).each(body)


@intrinsic
def add_scaled(_: Any, out: Any, i: Any, scale: Any, a: Any, j: Any) -> Any:
    """out[i] += scale * a[j]"""
    return types.void(out, i, scale, a, j), _accumulate


@intrinsic
def add_product(_: Any, out: Any, i: Any, scale: Any, a: Any, j: Any, b: Any, k: Any) -> Any:
    """out[i] += scale * a[j] * b[k]"""
    return types.void(out, i, scale, a, j, b, k), _accumulate


@intrinsic
def copy(_: Any, out: Any, i: Any, a: Any, j: Any) -> Any:
    """out[i] = a[j]"""
    return types.void(out, i, a, j), lambda *given: Rows(*given).each(lambda _by, _old, new: new)


@intrinsic
def rescale(_: Any, out: Any, i: Any, scale: Any, a: Any, j: Any) -> Any:
    """out[i] = scale * out[i] + a[j]"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows = Rows(context, builder, signature, arguments)
        rows.each(lambda by, x, y: builder.fadd(builder.fmul(by, x, flags=LOOSE), y, flags=LOOSE))

    return types.void(out, i, scale, a, j), emit


@intrinsic
def dot(_: Any, a: Any, i: Any, b: Any, j: Any) -> Any:
    """a[i] @ b[j]"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        totals = {kind: cgutils.alloca_once_value(builder, kind(None)) for kind in (VECTOR, _FLOAT)}

        def body(_: Any, x: Any, y: Any) -> None:
            total = totals[x.type]
            product = builder.fmul(x, y, flags=LOOSE)
            builder.store(builder.fadd(builder.load(total), product, flags=LOOSE), total)

        Rows(context, builder, signature, arguments).each(body)
        reduce = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(_FLOAT, [_FLOAT, VECTOR]),
            f"llvm.vector.reduce.fadd.v{LANES}f32",
        )
        parts = [builder.load(totals[_FLOAT]), builder.load(totals[VECTOR])]
        return builder.call(reduce, parts, fastmath=LOOSE)

    return types.float32(a, i, b, j), emit


def _along_edges(gathers: bool) -> Any:
    """An intrinsic for a loop over edges that holds row i of `own` in registers."""

    def emit(context: Any, build: Any, signature: Any, arguments: Any) -> None:
        given = list(zip(signature.args, arguments, strict=True))
        own, others, source, weight = (
            context.make_array(kind)(context, build, value)
            for kind, value in given
            if isinstance(kind, types.Array)
        )
        i, start, stop = (
            context.cast(build, value, kind, types.intp)
            for kind, value in given
            if not isinstance(kind, types.Array)
        )
        width = build.extract_value(others.shape, 1)
        number, done = width.type, width.type(0)
        for lanes in (2 * LANES, LANES, 1):
            kind, whole = ir.VectorType(_FLOAT, lanes), build.and_(width, number(-lanes))
            with cgutils.for_range_slice(build, done, whole, number(lanes)) as (column, _):
                place = lanes_at(build, own.data, i, width, column, kind)
                held = cgutils.alloca_once_value(build, build.load(place, align=4))
                with cgutils.for_range_slice(build, start, stop, number(1)) as (edge, _):
                    row = build.zext(build.load(build.gep(source.data, [edge])), number)
                    scale = spread(build, build.load(build.gep(weight.data, [edge])), lanes)
                    other = lanes_at(build, others.data, row, width, column, kind)
                    to, of = (held, other) if gathers else (other, held)
                    term = build.fmul(scale, build.load(of, align=4), flags=LOOSE)
                    build.store(build.fadd(build.load(to, align=4), term, flags=LOOSE), to, align=4)
                if gathers:
                    build.store(build.load(held), place, align=4)
            done = whole

    def typed(
        _: Any, own: Any, i: Any, others: Any, source: Any, weight: Any, start: Any, stop: Any
    ) -> Any:
        for matrix in (own, others):
            _check_matrix(matrix)
        return types.void(own, i, others, source, weight, start, stop), emit

    return intrinsic(typed)


# With e = start:stop, own[i] += weight[e] @ others[source[e]], and the reverse of that:
# others[source[e]] += weight[e, None] * own[i].
add_gathered, add_scattered = _along_edges(gathers=True), _along_edges(gathers=False)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Asks for array[index], a tuple, so that it is in the processor's cache in time.

    An index that is out of bounds does no harm.
    """

    def emit(context: Any, build: Any, signature: Any, arguments: Any) -> None:
        given = zip(cgutils.unpack_tuple(build, arguments[1]), index, strict=True)
        at = [context.cast(build, value, kind, types.intp) for value, kind in given]
        made = context.make_array(array)(context, build, arguments[0])
        place = cgutils.get_item_pointer(context, build, array, made, at)
        to_read_soon = [cgutils.int32_t(flag) for flag in (0, 3, 1)]
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(build.module, kind, "llvm.prefetch.p0")
        build.call(function, [build.bitcast(place, cgutils.voidptr_t), *to_read_soon])

    return types.void(array, index), emit


def lanes_at(build: Any, data: Any, row: Any, width: Any, column: Any, kind: Any) -> Any:
    offset = build.add(build.mul(row, width), column)
    return build.bitcast(build.gep(data, [offset]), kind.as_pointer())


def spread(build: Any, value: Any, lanes: int) -> Any:
    first = build.insert_element(ir.VectorType(value.type, lanes)(None), value, ir.IntType(32)(0))
    return build.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes)(None))


def _check_matrix(kind: Any) -> None:
    if (kind.dtype, kind.ndim, kind.layout) != (types.float32, 2, "C"):
        raise TypeError(f"Expected a contiguous float32 matrix, not {kind}.")
