"""A vector of eight floats as a numba value, with `+`, `-`, `*` and a few named operations.

The solver's loops are too short for the compiler's own vectoriser, which leaves most of each one
to scalar code. LLVM lowers these vectors to whatever the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from simstudy.arrays import WIDTH

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INDEX = ir.IntType(32)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, WIDTH), order))


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _operation(result: Any, operands: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, *arguments)

    if len(operands) == 1:
        return intrinsic(lambda typing, only: (result(*operands), generate))
    return intrinsic(lambda typing, left, right: (result(*operands), generate))


def _reduction(combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        for half in (4, 2, 1):
            partner = _shuffle(builder, vector, [lane ^ half for lane in range(WIDTH)])
            vector = combine(builder, vector, partner)
        return builder.extract_element(vector, _INDEX(0))

    return _operation(types.float64, (_lanes,), emit)


def _arithmetic(symbol: Any, instruction: str) -> None:
    @type_callable(symbol)
    def declare(context: Any) -> Any:
        return lambda left, right: _lanes if left == right == _lanes else None

    @lower_builtin(symbol, _LanesType, _LanesType)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=("contract",))


def _emit_spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.Constant(_VECTOR, None), value, _INDEX(0))
    return _shuffle(builder, first, [0] * WIDTH)


def _emit_magnitude(builder: Any, vector: Any) -> Any:
    signature = ir.FunctionType(_VECTOR, [_VECTOR])
    fabs = cgutils.get_or_insert_function(builder.module, signature, f"llvm.fabs.v{WIDTH}f64")
    return builder.call(fabs, [vector])


def _emit_exceeding(builder: Any, left: Any, right: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered(">", left, right), ir.IntType(WIDTH))
    return builder.zext(bits, ir.IntType(64))


def _emit_four_totals(builder: Any, a: Any, b: Any, c: Any, d: Any) -> list[Any]:
    """The same additions as four calls of `total`, shared so that they take half the shuffles."""

    def fold(left: Any, right: Any, half: int) -> Any:
        low = [lane + WIDTH * side for side in (0, 1) for lane in range(WIDTH) if not lane & half]
        masks = (ir.Constant(ir.VectorType(_INDEX, WIDTH), [i + k for i in low]) for k in (0, half))
        return builder.fadd(*(builder.shuffle_vector(left, right, mask) for mask in masks))

    pairs = fold(fold(a, b, 4), fold(c, d, 4), 2)
    sums = fold(pairs, pairs, 1)
    return [builder.extract_element(sums, _INDEX(lane)) for lane in range(4)]


def _type_four_totals(typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = _emit_four_totals(builder, *arguments)
        return context.make_tuple(builder, signature.return_type, sums)

    return types.UniTuple(types.float64, 4)(a, b, c, d), generate


def _type_load(typing: Any, array: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _lanes(array, types.intp), generate


def _type_store(typing: Any, array: Any, start: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)
        return context.get_dummy_value()

    return types.none(array, types.intp, _lanes), generate


load: Any = intrinsic(_type_load)  # load(array, start): array[start : start + 8], unchecked
store: Any = intrinsic(_type_store)  # store(array, start, vector)
spread = _operation(_lanes, (types.float64,), _emit_spread)  # One number in every lane
magnitude = _operation(_lanes, (_lanes,), _emit_magnitude)
larger = _operation(_lanes, (_lanes, _lanes), _larger)
exceeding = _operation(types.int64, (_lanes, _lanes), _emit_exceeding)  # A bit per lane
total = _reduction(lambda builder, left, right: builder.fadd(left, right))
four_totals: Any = intrinsic(_type_four_totals)
largest = _reduction(_larger)

_arithmetic(operator.add, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")
