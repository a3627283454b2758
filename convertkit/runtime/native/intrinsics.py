"""Teaches numba the functions of `convertkit.runtime.lanes`, as LLVM vector instructions."""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import extending, types

from convertkit.runtime import lanes
from convertkit.runtime.lanes import WIDTH

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
# 2^x on −½…½, highest power first; the relative error is under 4e-6.
_EXP2_POLYNOMIAL = (0.00957010, 0.05591786, 0.24024745, 0.69312181, 0.99999926)
# Adding this rounds a float32 to a whole number, which then stands in its lowest bits.
_ROUNDER = 1.5 * 2**23
_BITS_OF_ROOT_HALF = 0x3F35_04F3


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("convertkit.Lanes")


_LANES = _LanesType()


def register() -> None:
    extending.register_model(_LanesType)(
        lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _FLOATS)
    )
    _define_operator(operator.add, "fadd")
    _define_operator(operator.sub, "fsub")
    _define_operator(operator.mul, "fmul")
    _define_operator(operator.truediv, "fdiv")
    _define(lanes.load, lambda array, start: _LANES, _load)
    _define(lanes.store, lambda array, start, values: types.void, _store)
    _define(lanes.spread, lambda number: _LANES, _lanewise(lambda builder, values: values))
    _define(lanes.if_above, lambda left, right, then, otherwise: _LANES, _lanewise(_if_above))
    _define(lanes.bits_above, lambda left, right: types.int64, _lanewise(_bits_above))
    _define(lanes.exp2, lambda exponent: _LANES, _lanewise(_exp2))
    _define(lanes.log2, lambda values: _LANES, _lanewise(_log2))
    _define(lanes.lesser, lambda left, right: _LANES, _lanewise(_lesser))
    _define(lanes.greater, lambda left, right: _LANES, _lanewise(_greater))
    _define(lanes.totals, lambda values: _LANES, _totals)
    _define(lanes.transpose, lambda source, start, out, at: types.void, _transpose)
    _define(lanes.sqrt, lambda values: _LANES, _lanewise(_sqrt))
    _define(lanes.tagged, lambda values, tag, mask: _LANES, _tagged)
    _define(lanes.prefetch, lambda array, index: types.void, _prefetch)
    _define(lanes.least, lambda values: types.float32, _lanewise(partial(_reduce, _lesser)))
    _define(lanes.total, lambda values: types.float32, _lanewise(partial(_reduce, _sum)))
    _define(lanes.lowest_bit, lambda bits: types.int64, _lowest_bit)
    _define(lanes.bit_count, lambda bits: types.int64, _bit_count)


def _define(function: Any, result_type: Callable[..., Any], generate: Callable[..., Any]) -> None:
    extending.type_callable(function)(lambda _context: result_type)
    extending.lower_builtin(function, types.VarArg(types.Any))(generate)


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    extending.type_callable(function)(
        lambda _context: lambda left, right: _LANES if _LANES in (left, right) else None
    )
    generate = _lanewise(
        lambda builder, left, right: getattr(builder, instruction)(left, right, flags=["contract"])
    )
    for kinds in ((_LANES, _LANES), (_LANES, types.Number), (types.Number, _LANES)):
        extending.lower_builtin(function, *kinds)(generate)


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """A code generator that calls `emit(builder, *operands)` with every operand as lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_as_lanes(context, builder, *pair) for pair in pairs))

    return generate


def _address(context: Any, builder: Any, signature: Any, values: Any, place: int = 0) -> Any:
    array = context.make_array(signature.args[place])(context, builder, values[place])
    start = context.cast(builder, values[place + 1], signature.args[place + 1], types.int64)
    return builder.bitcast(builder.gep(array.data, [start]), _FLOATS.as_pointer())


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, signature, values), align=4)


def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    stored = _as_lanes(context, builder, values[2], signature.args[2])
    builder.store(stored, _address(context, builder, signature, values), align=4)
    return context.get_dummy_value()


def _if_above(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), then, otherwise)


def _bits_above(builder: Any, left: Any, right: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered(">", left, right), ir.IntType(WIDTH))
    return builder.zext(bits, ir.IntType(64))


def _exp2(builder: Any, exponent: Any) -> Any:
    shifted = builder.fadd(exponent, _FLOATS(_ROUNDER))
    fraction = builder.fsub(exponent, builder.fsub(shifted, _FLOATS(_ROUNDER)))
    value = _FLOATS(_EXP2_POLYNOMIAL[0])
    for coefficient in _EXP2_POLYNOMIAL[1:]:
        product = builder.fmul(value, fraction, flags=["contract"])
        value = builder.fadd(product, _FLOATS(coefficient), flags=["contract"])
    whole = builder.shl(builder.bitcast(shifted, _INTEGERS), _INTEGERS(23))
    return builder.bitcast(builder.add(builder.bitcast(value, _INTEGERS), whole), _FLOATS)


def _log2(builder: Any, values: Any) -> Any:
    """With the mantissa m between √½ and √2, ln m is a short series in (m − 1) / (m + 1)."""
    bits = builder.bitcast(values, _INTEGERS)
    whole = builder.ashr(builder.sub(bits, _INTEGERS(_BITS_OF_ROOT_HALF)), _INTEGERS(23))
    mantissa = builder.bitcast(builder.sub(bits, builder.shl(whole, _INTEGERS(23))), _FLOATS)
    ratio = builder.fdiv(builder.fsub(mantissa, _FLOATS(1)), builder.fadd(mantissa, _FLOATS(1)))
    square, series = builder.fmul(ratio, ratio), _FLOATS(2 / math.log(2) / 7)
    for power in (5, 3, 1):
        series = builder.fadd(builder.fmul(series, square), _FLOATS(2 / math.log(2) / power))
    return builder.fadd(builder.sitofp(whole, _FLOATS), builder.fmul(series, ratio))


def _exchange(builder: Any, left: Any, right: Any, run: int) -> list[Any]:
    """Swap each odd run of `run` lanes in `left` with the even run before it in `right`."""
    low = [lane + WIDTH - run if lane & run else lane for lane in range(WIDTH)]
    masks = (low, [lane + run for lane in low])
    return [builder.shuffle_vector(left, right, _INTEGERS(mask)) for mask in masks]


def _totals(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    rows = [builder.extract_value(values[0], place) for place in range(len(signature.args[0]))]
    for run in (8, 4, 2, 1):
        pairs = zip(rows[::2], [*rows[1::2], _FLOATS(None)], strict=False)
        rows = [builder.fadd(*_exchange(builder, *pair, run)) for pair in pairs]
    reversed_bits = [int(f"{lane:04b}"[::-1], 2) for lane in range(WIDTH)]
    return builder.shuffle_vector(rows[0], rows[0], _INTEGERS(reversed_bits))


def _transpose(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    source, out = (_address(context, builder, signature, values, place) for place in (0, 2))
    places = [[ir.IntType(32)(row)] for row in range(WIDTH)]
    rows = [builder.load(builder.gep(source, place), align=4) for place in places]
    for run in (8, 4, 2, 1):
        for row in range(WIDTH):
            if not row & run:
                rows[row], rows[row + run] = _exchange(builder, rows[row], rows[row + run], run)
    for place, turned in zip(places, rows, strict=True):
        builder.store(turned, builder.gep(out, place), align=4)
    return context.get_dummy_value()


def _sqrt(builder: Any, values: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS])
    root = builder.module.declare_intrinsic(f"llvm.sqrt.v{WIDTH}f32", fnty=kind)
    return builder.call(root, [values])


def _tagged(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    def integers(place: int) -> Any:
        number = context.cast(builder, values[place], signature.args[place], types.int32)
        first = builder.insert_element(_INTEGERS(ir.Undefined), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INTEGERS(None))

    kept = builder.and_(builder.bitcast(values[0], _INTEGERS), builder.not_(integers(2)))
    return builder.bitcast(builder.or_(kept, integers(1)), _FLOATS)


def _prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address, number = _address(context, builder, signature, values), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
    function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
    builder.call(function, [address, number(0), number(3), number(1)])  # to read, into every cache
    return context.get_dummy_value()


def _lesser(builder: Any, left: Any, right: Any) -> Any:
    return _if_above(builder, left, right, right, left)


def _greater(builder: Any, left: Any, right: Any) -> Any:
    return _if_above(builder, right, left, right, left)


def _sum(builder: Any, left: Any, right: Any) -> Any:
    return builder.fadd(left, right)


def _reduce(combine: Callable[..., Any], builder: Any, values: Any) -> Any:
    """Fold the upper half of the lanes onto the lower, until one lane is left."""
    for half in (8, 4, 2, 1):
        mask = ir.VectorType(ir.IntType(32), half)
        low, high = (
            builder.shuffle_vector(values, values, mask(list(range(start, start + half))))
            for start in (0, half)
        )
        values = combine(builder, low, high)
    return builder.extract_element(values, ir.IntType(32)(0))


def _lowest_bit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    bits = context.cast(builder, values[0], signature.args[0], types.int64)
    return builder.cttz(bits, ir.IntType(1)(1))


def _bit_count(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.ctpop(context.cast(builder, values[0], signature.args[0], types.int64))
