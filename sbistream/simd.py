"""Vectors of 32 lanes for kernels, which LLVM turns into the host's own SIMD instructions.

numba widens every integer to 64 bits and leaves it to LLVM to find the bytes again, which fails on anything
but short loops. These vectors keep their width. There are three kinds: bytes (uint8), words (int16) and
flags, which comparisons give. A plain integer beside a vector stands for that value in every lane.

`+` and `-` saturate on bytes and wrap on words. The functions exist only inside kernels.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 32

Vector = Any
"""For annotations: vectors have no Python class, as they never leave a kernel."""


class _Kind(types.Type):  # type: ignore[misc]
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(f"vector{bits}")


def _machine(bits: int, lanes: int = LANES) -> Any:
    return ir.VectorType(ir.IntType(bits), lanes)


register_model(_Kind)(lambda dmm, kind: models.PrimitiveModel(dmm, kind, _machine(kind.bits)))
_FLAGS, _BYTES, _WORDS = _Kind(1), _Kind(8), _Kind(16)


def _shuffle(builder: Any, a: Any, b: Any, order: Any) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(_machine(32, len(order)), list(order)))


def _spread(context: Any, builder: Any, value: Any, given: Any, kind: _Kind) -> Any:
    """`value` as a vector of `kind`, if it is a plain integer."""
    if isinstance(given, _Kind):
        return value
    scalar = builder.trunc(context.cast(builder, value, given, types.int64), ir.IntType(kind.bits))
    first = builder.insert_element(_machine(kind.bits)(None), scalar, ir.IntType(32)(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _call(builder: Any, name: str, *values: Any, result: Any = None) -> Any:
    shape = values[0].type
    signature = ir.FunctionType(result or shape, [value.type for value in values])
    full_name = f"llvm.{name}.v{shape.count}i{shape.element.width}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), values)


def _lanewise(function: Any, on_bytes: str, on_words: str | None = None) -> None:
    """Define `function` of two vectors by an LLVM instruction, a comparison, or an intrinsic (with a dot)."""
    compares = not on_bytes[0].isalpha() and on_bytes[0] != "."

    def typer(a: Any, b: Any) -> Any:
        kinds = {given for given in (a, b) if not isinstance(given, types.Integer)}
        if len(kinds) == 1 and isinstance(kind := kinds.pop(), _Kind):
            return _FLAGS if compares else kind
        return None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = next(given for given in signature.args if isinstance(given, _Kind))
        a, b = (_spread(context, builder, *pair, kind) for pair in zip(values, signature.args, strict=True))
        name = on_words if on_words and kind == _WORDS else on_bytes
        if compares:
            return (builder.icmp_signed if kind == _WORDS else builder.icmp_unsigned)(name, a, b)
        return _call(builder, name[1:], a, b) if name[0] == "." else getattr(builder, name)(a, b)

    type_callable(function)(lambda context: typer)
    for pair in (_Kind, _Kind), (_Kind, types.Integer), (types.Integer, _Kind):
        lower_builtin(function, *pair)(lower)


def minimum(a: Vector, b: Vector) -> Vector:
    """The smaller, lane by lane."""


def maximum(a: Vector, b: Vector) -> Vector:
    """The larger, lane by lane."""


_lanewise(minimum, ".umin", ".smin")
_lanewise(maximum, ".umax", ".smax")
_lanewise(operator.add, ".uadd.sat", "add")
_lanewise(operator.sub, ".usub.sat", "sub")
_lanewise(operator.mul, "mul")
_lanewise(operator.lshift, "shl")
_lanewise(operator.rshift, "lshr", "ashr")
_lanewise(operator.and_, "and_")
_lanewise(operator.or_, "or_")
_lanewise(operator.xor, "xor")
_lanewise(operator.lt, "<")
_lanewise(operator.le, "<=")
_lanewise(operator.gt, ">")
_lanewise(operator.ge, ">=")
_lanewise(operator.eq, "==")


def _instruction(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make a function for kernels. `result` gives its type from its arguments', and names them."""

    def define(build: Callable[..., Any]) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value = build(_Site(context, builder, signature.args), *values)
            if isinstance(value, list):
                return context.make_tuple(builder, signature.return_type, value)
            return context.get_dummy_value() if value is None else value

        type_callable(build)(lambda context: result)
        lower_builtin(build, types.VarArg(types.Any))(lower)
        return build

    return define


class _Site:
    """Where an instruction is being written: numba's context, LLVM's builder and the arguments' types."""

    def __init__(self, context: Any, builder: Any, given: Any) -> None:
        self.context, self.builder, self.given = context, builder, given

    def pointer(self, array: Any, index: Any, lanes: int) -> Any:
        """The address of `lanes` items from `array[index]`, the first two arguments."""
        context, builder, (array_type, index_type) = self.context, self.builder, self.given[:2]
        view = context.make_array(array_type)(context, builder, array)
        places = zip(cgutils.unpack_tuple(builder, index), index_type, strict=True)
        indices = [context.cast(builder, place, given, types.intp) for place, given in places]
        if context.enable_boundscheck:
            last = builder.add(indices[-1], indices[-1].type(lanes - 1))
            shape = cgutils.unpack_tuple(builder, view.shape)
            for place, extent in zip([*indices, last], [*shape, shape[-1]], strict=True):
                cgutils.do_boundscheck(context, builder, place, extent)
        address = cgutils.get_item_pointer(context, builder, array_type, view, indices)
        return builder.bitcast(address, _machine(array_type.dtype.bitwidth, lanes).as_pointer())


def _item(array: Any) -> Any:
    return {types.uint8: _BYTES, types.int16: _WORDS}[array.dtype] if array.layout == "C" else None


@_instruction(lambda array, index: _item(array))
def load(site: _Site, array: Any, index: Any) -> Any:
    """32 items along the last axis, from `array[index]` on. `index` is a tuple."""
    return site.builder.load(site.pointer(array, index, LANES), align=1)


@_instruction(lambda array, index, vector: types.none if vector == _item(array) else None)
def store(site: _Site, array: Any, index: Any, vector: Any) -> None:
    site.builder.store(vector, site.pointer(array, index, LANES), align=1)


@_instruction(lambda array, index: types.UniTuple(_BYTES, 3))
def load_triples(site: _Site, array: Any, index: Any) -> Any:
    """96 bytes as three vectors: the blue, green and red of 32 pixels."""
    mixed = site.builder.load(site.pointer(array, index, 3 * LANES), align=1)
    return [_shuffle(site.builder, mixed, mixed, range(first, 3 * LANES, 3)) for first in range(3)]


@_instruction(lambda array, index, a, b, c: types.none)
def store_triples(site: _Site, array: Any, index: Any, a: Any, b: Any, c: Any) -> None:
    builder, both = site.builder, range(2 * LANES)
    order = [lane + LANES * part for lane in range(LANES) for part in range(3)]
    mixed = _shuffle(builder, _shuffle(builder, a, b, both), _shuffle(builder, c, c, both), order)
    builder.store(mixed, site.pointer(array, index, 3 * LANES), align=1)


@_instruction(lambda a, b: types.UniTuple(a, 2))
def unweave(site: _Site, a: Any, b: Any) -> Any:
    """The even and the odd lanes of `a` followed by `b`."""
    return [_shuffle(site.builder, a, b, range(first, 2 * LANES, 2)) for first in range(2)]


@_instruction(lambda even, odd: types.UniTuple(even, 2))
def weave(site: _Site, even: Any, odd: Any) -> Any:
    """The inverse of `unweave`."""
    order = [lane + part for lane in range(LANES) for part in (0, LANES)]
    return [_shuffle(site.builder, even, odd, half) for half in (order[:LANES], order[LANES:])]


@_instruction(lambda a, b: _WORDS if a == b == _BYTES else None)
def pair_up(site: _Site, a: Any, b: Any) -> Any:
    """The 64 bytes of `a` and `b` as words, each even byte below the odd one. It costs nothing."""
    return site.builder.bitcast(_shuffle(site.builder, a, b, range(2 * LANES)), _machine(16))


@_instruction(lambda words: types.UniTuple(_BYTES, 2) if words == _WORDS else None)
def unpair(site: _Site, words: Any) -> Any:
    """The inverse of `pair_up`."""
    both = site.builder.bitcast(words, _machine(8, 2 * LANES))
    return [_shuffle(site.builder, both, both, range(first, first + LANES)) for first in (0, LANES)]


@_instruction(lambda vector: _WORDS if vector == _BYTES else None)
def widen(site: _Site, vector: Any) -> Any:
    return site.builder.zext(vector, _machine(16))


@_instruction(lambda vector: _BYTES if vector == _WORDS else None)
def narrow(site: _Site, vector: Any) -> Any:
    """Words as bytes, clipped to 0..255."""
    floored = _call(site.builder, "smax", vector, vector.type([0] * LANES))
    clipped = _call(site.builder, "smin", floored, vector.type([255] * LANES))
    return site.builder.trunc(clipped, _machine(8))


@_instruction(lambda a, b: _BYTES if a == b == _BYTES else None)
def average(site: _Site, a: Any, b: Any) -> Any:
    """The mean of two vectors of bytes, rounded up."""
    builder, ones = site.builder, _machine(16)([1] * LANES)
    both = builder.add(builder.zext(a, ones.type), builder.zext(b, ones.type))
    return builder.trunc(builder.lshr(builder.add(both, ones), ones), a.type)


@_instruction(lambda a, b: _WORDS if a == _WORDS else None)
def multiply_high(site: _Site, a: Any, b: Any) -> Any:
    """`a * b >> 16` on words, with no overflow."""
    builder, long = site.builder, _machine(32)
    b = _spread(site.context, builder, b, site.given[1], _WORDS)
    product = builder.mul(builder.sext(a, long), builder.sext(b, long))
    return builder.trunc(builder.lshr(product, long([16] * LANES)), a.type)


@_instruction(lambda flags, a, b: next((given for given in (a, b) if isinstance(given, _Kind)), _BYTES))
def where(site: _Site, flags: Any, a: Any, b: Any) -> Any:
    """`a` in the flagged lanes and `b` in the rest. Two plain integers give bytes."""
    kind = _WORDS if _WORDS in site.given else _BYTES
    choices = (
        _spread(site.context, site.builder, *pair, kind) for pair in zip((a, b), site.given[1:], strict=True)
    )
    return site.builder.select(flags, *choices)


@_instruction(lambda flags: types.uint32 if flags == _FLAGS else None)
def to_bits(site: _Site, flags: Any) -> Any:
    """Lane 0 is the lowest bit."""
    return site.builder.bitcast(flags, ir.IntType(LANES))


@_instruction(lambda bits: _FLAGS if bits == types.uint32 else None)
def from_bits(site: _Site, bits: Any) -> Any:
    return site.builder.bitcast(bits, _machine(1))


@_instruction(lambda vector: types.int64)
def total(site: _Site, vector: Any) -> Any:
    """The sum of the lanes: for flags, how many are set."""
    builder, long = site.builder, ir.IntType(64)
    if site.given[0] == _FLAGS:
        return builder.zext(builder.ctpop(builder.bitcast(vector, ir.IntType(LANES))), long)
    extended = (builder.sext if site.given[0] == _WORDS else builder.zext)(vector, _machine(32))
    return builder.sext(_call(builder, "vector.reduce.add", extended, result=ir.IntType(32)), long)


@_instruction(lambda a, b: _BYTES if a == b == _BYTES else None)
def distance(site: _Site, a: Any, b: Any) -> Any:
    """`|a - b|` on bytes."""
    return site.builder.sub(_call(site.builder, "umax", a, b), _call(site.builder, "umin", a, b))
