"""Activations and their slopes as vector instructions, for use inside kernels."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.polynomial import Polynomial

from bench.kernels.rows import LOOSE, Rows

_SATURATION = 8.0


def _continued_fraction(depth: int) -> list[list[float]]:
    """tanh(x) / x = 1 / (1 + x² / (3 + x² / (5 + ...))), as two polynomials in x²."""
    above, below = Polynomial([0.0]), Polynomial([1.0])
    for odd in range(2 * depth - 1, 0, -2):
        above, below = below, odd * below + Polynomial([0, 1]) * above
    return [list(part.coef[::-1] / below.coef[0]) for part in (above, below)]


_TANH = _continued_fraction(12)  # within 4e-7 in float32


def _constant(like: Any, value: float) -> Any:
    return like.type([value] * like.type.count if isinstance(like.type, ir.VectorType) else value)


def _sum(build: Any, total: Any, *terms: Any) -> Any:
    for term in terms:
        total = build.fadd(total, term, flags=LOOSE)
    return total


def _bounded(build: Any, x: Any, beyond: str, bound: float) -> Any:
    limit = _constant(x, bound)
    return build.select(build.fcmp_ordered(beyond, x, limit), limit, x)  # NaN passes through


def _tanh(build: Any, x: Any) -> Any:
    x = _bounded(build, _bounded(build, x, ">", _SATURATION), "<", -_SATURATION)
    square, parts = build.fmul(x, x), []
    for first, *later in _TANH:
        part = _constant(x, first)
        for coefficient in later:
            part = _sum(build, build.fmul(part, square, flags=LOOSE), _constant(x, coefficient))
        parts.append(part)
    return build.fdiv(build.fmul(x, parts[0]), parts[1])


@intrinsic
def tanh(_: Any, x: Any) -> Any:
    """Plain arithmetic, so that a loop around it can be vectorised."""
    return types.float32(types.float32), lambda _c, build, _s, given: _tanh(build, *given)


@numba.njit(inline="always")
def sigmoid(x: Any) -> Any:
    half = np.float32(0.5)
    return half * tanh(half * x) + half


def _along_rows(body: Callable[..., Any]) -> Callable[..., None]:
    """Emits `first row = body(builder, scale, *rows)`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        Rows(context, builder, signature, arguments).each(lambda *given: body(builder, *given))

    return emit


@intrinsic
def tanh_of_sum(_: Any, out: Any, i: Any, a: Any, j: Any, b: Any, k: Any) -> Any:
    """out[i] = tanh(a[j] + b[k])"""

    def body(build: Any, _scale: Any, _old: Any, *terms: Any) -> Any:
        return _tanh(build, _sum(build, *terms))

    return types.void(out, i, a, j, b, k), _along_rows(body)


@intrinsic
def add_tanh_slope(_: Any, out: Any, i: Any, scale: Any, result: Any, j: Any) -> Any:
    """out[i] += scale * (1 - result[j] ** 2)"""

    def body(build: Any, scale: Any, total: Any, y: Any) -> Any:
        slope = build.fsub(_constant(y, 1), build.fmul(y, y, flags=LOOSE), flags=LOOSE)
        return _sum(build, total, build.fmul(scale, slope, flags=LOOSE))

    return types.void(out, i, scale, result, j), _along_rows(body)


@intrinsic
def relu_of_sum(_: Any, out: Any, i: Any, a: Any, j: Any, b: Any, k: Any, c: Any, m: Any) -> Any:
    """out[i] = max(a[j] + b[k] + c[m], 0)"""

    def body(build: Any, _scale: Any, _old: Any, *terms: Any) -> Any:
        return _bounded(build, _sum(build, *terms), "<", 0)

    return types.void(out, i, a, j, b, k, c, m), _along_rows(body)


@intrinsic
def add_relu_slope(_: Any, out: Any, i: Any, scale: Any, result: Any, j: Any) -> Any:
    """out[i] += scale * (result[j] > 0)"""

    def body(build: Any, scale: Any, total: Any, y: Any) -> Any:
        active = build.fcmp_ordered(">", y, _constant(y, 0))
        return build.select(active, _sum(build, total, scale), total)

    return types.void(out, i, scale, result, j), _along_rows(body)
