"""Activations and their slopes as vector instructions, for use inside kernels."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.polynomial import Polynomial

from bench.kernels.rows import LOOSE, Rows, intrinsic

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


def _relu(build: Any, x: Any) -> Any:
    return _bounded(build, x, "<", 0)


def _of_sum(activation: Callable[..., Any]) -> Callable[..., None]:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows = Rows(context, builder, signature, arguments)
        rows.each(lambda _scale, _old, *terms: activation(builder, _sum(builder, *terms)))

    return emit


@intrinsic
def tanh_of_sum(_: Any, out: Any, i: Any, a: Any, j: Any, b: Any, k: Any) -> Any:
    """out[i] = tanh(a[j] + b[k])"""
    return types.void(out, i, a, j, b, k), _of_sum(_tanh)


@intrinsic
def relu_of_sum(_: Any, out: Any, i: Any, a: Any, j: Any, b: Any, k: Any, c: Any, m: Any) -> Any:
    """out[i] = max(a[j] + b[k] + c[m], 0)"""
    return types.void(out, i, a, j, b, k, c, m), _of_sum(_relu)


def _score_back(activation: Callable[..., Any], slope: Callable[..., Any]) -> Any:
    """An intrinsic that adds up the gradients of scorer · activation(a + b + ...) in one pass.

    It takes the score's gradient and two tuples of (matrix, row, matrix, row, ...): the
    gradients to add to, and the rows of scorer, a, b, ... themselves.
    """

    def emit(context: Any, build: Any, signature: Any, arguments: Any) -> None:
        def body(scale: Any, *rows: Any) -> None:
            totals, (scorer, *terms) = rows[: len(rows) // 2], rows[len(rows) // 2 :]
            result = activation(build, _sum(build, *terms))
            to_term = build.fmul(scorer, slope(build, result))
            for total, term in zip(totals, [result] + [to_term] * len(terms), strict=True):
                added = _sum(build, total, build.fmul(scale, term, flags=LOOSE))
                build.store(added, total.operands[0], align=4)  # where it was loaded from

        (scale, *tuples), (kind, *kinds) = arguments, signature.args
        values = [value for given in tuples for value in cgutils.unpack_tuple(build, given)]
        Rows(context, build, types.void(kind, *kinds[0], *kinds[1]), [scale, *values]).each(body)

    return intrinsic(lambda _, scale, totals, rows: (types.void(scale, totals, rows), emit))


tanh_score_back = _score_back(
    _tanh, lambda build, y: build.fsub(_constant(y, 1), build.fmul(y, y, flags=LOOSE), flags=LOOSE)
)
relu_score_back = _score_back(
    _relu, lambda build, y: build.uitofp(build.fcmp_ordered(">", y, _constant(y, 0)), y.type)
)
