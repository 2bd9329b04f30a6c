"""A cache line of numbers as one numba value, with arithmetic and a few named operations.

The solver's loops are too short for the compiler's own vectoriser, which leaves most of each one
to scalar code. LLVM lowers these vectors to whatever the processor has. A vector holds eight
doubles or words, or sixteen singles. In arithmetic, a plain number stands for a vector full of it.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from simstudy.arrays import WIDTH

_INDEX = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self, element: Any) -> None:
        self.element, self.count = element, WIDTH * 64 // element.bitwidth
        super().__init__(name=f"Lanes({element})")


_DOUBLES, _WORDS = _Lanes(types.float64), _Lanes(types.uint64)


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        vector = ir.VectorType(manager.lookup(kind.element).get_value_type(), kind.count)
        super().__init__(manager, kind, vector)


def _shuffle(builder: Any, left: Any, right: Any, order: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(_INDEX, len(order)), order)
    return builder.shuffle_vector(left, right, mask)


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, wanted: _Lanes) -> Any:
    if given == wanted:
        return value
    blank = ir.Constant(context.get_value_type(wanted), None)
    number = context.cast(builder, value, given, wanted.element)
    first = builder.insert_element(blank, number, _INDEX(0))
    return _shuffle(builder, first, first, [0] * wanted.count)


def _common(*operands: Any) -> _Lanes | None:
    """The one kind of vector among operands that are otherwise plain numbers."""
    kinds = {kind for kind in operands if not isinstance(kind, types.Number)}
    if len(kinds) != 1:
        return None
    kind = kinds.pop()
    return kind if isinstance(kind, _Lanes) else None


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = _common(*signature.args) or signature.return_type
        pairs = zip(arguments, signature.args, strict=True)
        return emit(builder, *(_as_lanes(context, builder, *pair, kind) for pair in pairs))

    return generate


def _unary(emit: Callable[..., Any], result: Callable[[Any], Any] = lambda kind: kind) -> Any:
    return intrinsic(lambda typing, only: (result(only)(only), _lowering(emit)))


def _binary(emit: Callable[..., Any], result: Callable[..., Any] = _common) -> Any:
    return intrinsic(lambda typing, a, b: (result(a, b)(a, b), _lowering(emit)))


def _arithmetic(symbol: Any, on_floats: str, on_words: str) -> None:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        if isinstance(left.type.element, ir.IntType):
            return getattr(builder, on_words)(left, right)
        return getattr(builder, on_floats)(left, right, flags=("contract",))

    type_callable(symbol)(lambda context: lambda left, right: _common(left, right))
    for operands in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
        lower_builtin(symbol, *operands)(_lowering(emit))


def _call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    signature = ir.FunctionType(result, [operand.type for operand in operands])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}")
    return builder.call(function, operands)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, vector: Any) -> Any:
        kind = vector.type
        return _call(builder, f"{name}.v{kind.count}{kind.element.intrinsic_name}", kind, vector)

    return emit


def _recast(instruction: str, kind: _Lanes, element: Any) -> Any:
    target = ir.VectorType(element, WIDTH)
    return _unary(
        lambda builder, vector: getattr(builder, instruction)(vector, target), lambda _: kind
    )


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _exceeding(builder: Any, left: Any, right: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered(">", left, right), ir.IntType(left.type.count))
    return builder.zext(bits, ir.IntType(64))


def _above(builder: Any, left: Any, right: Any) -> Any:
    return builder.uitofp(builder.fcmp_ordered(">", left, right), left.type)


def _reduction(combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        for half in (4, 2, 1):
            partner = _shuffle(builder, vector, vector, [lane ^ half for lane in range(WIDTH)])
            vector = combine(builder, vector, partner)
        return builder.extract_element(vector, _INDEX(0))

    return _unary(emit, lambda _: types.float64)


def _type_four_totals(typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The same additions as four calls of `total`, shared so that they take half the shuffles."""

    def generate(context: Any, builder: Any, signature: Any, vectors: Any) -> Any:
        def fold(left: Any, right: Any, half: int) -> Any:
            low = [lane for lane in range(2 * WIDTH) if not lane & half]
            high = [lane + half for lane in low]
            return builder.fadd(*(_shuffle(builder, left, right, part) for part in (low, high)))

        pairs = fold(fold(vectors[0], vectors[1], 4), fold(vectors[2], vectors[3], 4), 2)
        sums = fold(pairs, pairs, 1)
        totals = [builder.extract_element(sums, _INDEX(lane)) for lane in range(4)]
        return context.make_tuple(builder, signature.return_type, totals)

    return types.UniTuple(types.float64, 4)(a, b, c, d), generate


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), vector.as_pointer())


def _type_load(typing: Any, array: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, signature, arguments, vector), align=4)

    return _Lanes(array.dtype)(array, types.intp), generate


def _type_load_first(typing: Any, array: Any, start: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = context.get_value_type(_DOUBLES)
        counts = _as_lanes(context, builder, arguments[2], types.intp, _WORDS)
        wanted = builder.icmp_signed("<", ir.Constant(counts.type, list(range(WIDTH))), counts)
        address = _address(context, builder, signature, arguments, vector)
        operands = address, _INDEX(8), wanted, ir.Constant(vector, None)
        return _call(builder, f"masked.load.v{WIDTH}f64.p0", vector, *operands)

    return _DOUBLES(array, types.intp, types.intp), generate


def _type_store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[2]
        if array.dtype != lanes.element:  # Doubles, into an array of singles
            vector = builder.fptrunc(vector, ir.VectorType(ir.FloatType(), WIDTH))
        address = _address(context, builder, signature, arguments, vector.type)
        builder.store(vector, address, align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, lanes), generate


def _on_bits(emit: Callable[..., Any]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, *arguments)

    return intrinsic(lambda typing, bits: (types.int64(types.int64), generate))


load: Any = intrinsic(_type_load)  # load(array, start): the vector that starts there, unchecked
load_first: Any = intrinsic(_type_load_first)  # Takes a `count` too, and gives zeros after it
store: Any = intrinsic(_type_store)  # store(array, start, vector)
spread = _unary(lambda builder, vector: vector, _Lanes)  # One number in every lane
magnitude, square_root = _unary(_llvm("fabs")), _unary(_llvm("sqrt"))
larger = _binary(_larger)
above = _binary(_above)  # 1 in the lanes where the first exceeds the second, and 0 in the others
exceeding = _binary(_exceeding, lambda *_: types.int64)  # A bit per lane, set where a > b
total = _reduction(lambda builder, left, right: builder.fadd(left, right))
four_totals: Any = intrinsic(_type_four_totals)
largest = _reduction(_larger)
to_doubles = _recast("sitofp", _DOUBLES, ir.DoubleType())  # Words, read as signed numbers
bits_of = _recast("bitcast", _WORDS, ir.IntType(64))
from_bits = _recast("bitcast", _DOUBLES, ir.DoubleType())
lowest_bit = _on_bits(lambda builder, bits: builder.cttz(bits, cgutils.false_bit))
bit_count = _on_bits(lambda builder, bits: builder.ctpop(bits))

_arithmetic(operator.add, "fadd", "add")
_arithmetic(operator.sub, "fsub", "sub")
_arithmetic(operator.mul, "fmul", "mul")
_arithmetic(operator.truediv, "fdiv", "")
_arithmetic(operator.xor, "", "xor")
_arithmetic(operator.or_, "", "or_")
_arithmetic(operator.lshift, "", "shl")
_arithmetic(operator.rshift, "", "lshr")
