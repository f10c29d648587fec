"""Several floats that a compiled loop adds or multiplies in one instruction.

The compiler does that by itself only where a loop's steps are independent. A filter's are not, but its two
channels are. Each lane is rounded as a lone float would be, so every processor gives the same bits.

In compiled code, lanes of equal width have `+`, `-`, `*`, `/` and `abs`, and `lanes[i]` is one float.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import boolean, float64, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 8  # of the lanes that `load` and `spread` give


class _Lanes(types.Type):
    def __init__(self, width: int) -> None:
        self.vector = ir.VectorType(ir.DoubleType(), width)
        super().__init__(f"Lanes({width})")


_PAIR, _WIDE = _Lanes(2), _Lanes(WIDTH)
register_model(_Lanes)(lambda manager, lanes: models.PrimitiveModel(manager, lanes, lanes.vector))


def _packed(builder: Any, lanes: _Lanes, values: Any) -> Any:
    vector = lanes.vector(ir.Undefined)
    for i, value in enumerate(values):
        vector = builder.insert_element(vector, value, cgutils.int32_t(i))
    return vector


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    """One of LLVM's built-in functions."""
    kind = vectors[0].type
    signature = ir.FunctionType(kind, [kind] * len(vectors))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{kind.count}f64")
    return builder.call(function, vectors)


def _define(operation: Any, count: int, build: Any) -> None:
    """Let a Python operation take `count` lanes of one width."""

    def result(a: Any, b: Any = None) -> Any:
        return a if isinstance(a, _Lanes) and b in (a, None) else None

    type_callable(operation)(lambda _: result)
    lower_builtin(operation, *[_Lanes] * count)(lambda _c, builder, _s, vectors: build(builder, *vectors))


_define(operator.add, 2, ir.IRBuilder.fadd)
_define(operator.sub, 2, ir.IRBuilder.fsub)
_define(operator.mul, 2, ir.IRBuilder.fmul)
_define(operator.truediv, 2, ir.IRBuilder.fdiv)
_define(abs, 1, lambda builder, vector: _call(builder, "fabs", vector))
type_callable(operator.getitem)(lambda _: lambda lanes, i: float64 if isinstance(lanes, _Lanes) else None)
lower_builtin(operator.getitem, _Lanes, types.Integer)(lambda _c, builder, _s, v: builder.extract_element(*v))


def _pair(_context: Any, a: Any, b: Any) -> Any:
    """Two floats as two lanes."""
    return _PAIR(float64, float64), lambda _c, builder, _s, values: _packed(builder, _PAIR, values)


def _spread(_context: Any, value: Any) -> Any:
    """One float in all of WIDTH lanes."""
    return _WIDE(float64), lambda _c, builder, _s, values: _packed(builder, _WIDE, values * WIDTH)


def _address(context: Any, builder: Any, array: Any, values: Any) -> Any:
    if (array.layout, array.dtype) != ("C", float64):
        raise TypeError("lanes are read from and written to contiguous arrays of float64")
    first = context.make_array(array)(context, builder, values[0]).data
    return builder.bitcast(builder.gep(first, [values[1]]), _WIDE.vector.as_pointer())


def _load(_context: Any, array: Any, start: Any) -> Any:
    """WIDTH values of an array, from its flat position `start` on. The bounds are not checked."""
    return _WIDE(array, types.intp), lambda c, b, _s, v: b.load(_address(c, b, array, v), align=8)


def _store(_context: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Write lanes where `load` would read them."""

    def build(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, values), align=8)

    return types.void(array, types.intp, _WIDE), build


def _fused(_context: Any, a: Any, b: Any, c: Any) -> Any:
    """a b + c with one rounding."""
    return a(a, a, a), lambda _c, builder, _s, vectors: _call(builder, "fma", *vectors)


def _within(_context: Any, low: Any, x: Any, high: Any) -> Any:
    """Whether low < x <= high in every lane."""

    def build(_context: Any, builder: Any, _signature: Any, v: Any) -> Any:
        inside = builder.and_(builder.fcmp_ordered("<", *v[:2]), builder.fcmp_ordered("<=", *v[1:]))
        bits = ir.IntType(x.vector.count)
        return builder.icmp_unsigned("==", builder.bitcast(inside, bits), bits(-1))

    return boolean(x, x, x), build


pair: Any = intrinsic(_pair)
spread: Any = intrinsic(_spread)
load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
fused: Any = intrinsic(_fused)
within: Any = intrinsic(_within)
