"""Vector instructions on rows of float32 matrices, for use inside kernels.

Rows are 16 to 128 wide, which is too short for the loops that LLVM vectorises by itself: they
spend their time in overlap checks and scalar remainders. These work in 16 lanes on any CPU.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16
_FLOAT = ir.FloatType()
_VECTOR = ir.VectorType(_FLOAT, LANES)
LOOSE = ("reassoc", "contract", "nsz")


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
            if (kind.dtype, kind.ndim, kind.layout) != (types.float32, 2, "C"):
                raise TypeError(f"Expected a contiguous float32 matrix, not {kind}.")
            matrix = context.make_array(kind)(context, builder, value)
            row_kind, row = next(given)
            self.width = builder.extract_value(matrix.shape, 1)
            offset = builder.mul(context.cast(builder, row, row_kind, types.intp), self.width)
            self.starts.append(builder.gep(matrix.data, [offset]))

    def each(self, body: Callable[..., Any]) -> None:
        """Calls `body(scale, *values)`, and stores any result in the first row."""
        build, number = self.builder, self.width.type
        whole = build.and_(self.width, number(-LANES))
        spans = (_VECTOR, number(0), whole, LANES), (_FLOAT, whole, self.width, 1)
        for kind, start, stop, step in spans:
            scale = self.scale if kind is _FLOAT or self.scale is None else self._spread()
            with cgutils.for_range_slice(build, start, stop, number(step)) as (column, _):
                places = [
                    build.bitcast(build.gep(row, [column]), kind.as_pointer())
                    for row in self.starts
                ]
                result = body(scale, *(build.load(place, align=4) for place in places))
                if result is not None:
                    build.store(result, places[0], align=4)

    def _spread(self) -> Any:
        first = self.builder.insert_element(_VECTOR(None), self.scale, ir.IntType(32)(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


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
        totals = {
            kind: cgutils.alloca_once_value(builder, kind(None)) for kind in (_VECTOR, _FLOAT)
        }

        def body(_: Any, x: Any, y: Any) -> None:
            total = totals[x.type]
            product = builder.fmul(x, y, flags=LOOSE)
            builder.store(builder.fadd(builder.load(total), product, flags=LOOSE), total)

        Rows(context, builder, signature, arguments).each(body)
        reduce = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(_FLOAT, [_FLOAT, _VECTOR]),
            f"llvm.vector.reduce.fadd.v{LANES}f32",
        )
        parts = [builder.load(totals[_FLOAT]), builder.load(totals[_VECTOR])]
        return builder.call(reduce, parts, fastmath=LOOSE)

    return types.float32(a, i, b, j), emit
