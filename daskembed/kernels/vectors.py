"""Explicit SIMD for Numba: helpers that emit LLVM vector code.

Vectors have a fixed logical size, and LLVM splits them for whatever unit the processor has.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

INDEX = ir.IntType(64)


class Memory:
    """A contiguous array seen as items of one LLVM type."""

    def __init__(self, builder: Any, data: Any, item: Any) -> None:
        self.builder, self.item = builder, item
        self.data = builder.bitcast(data, item.as_pointer())

    def address(self, index: Any) -> Any:
        index = INDEX(index) if isinstance(index, int) else index
        return self.builder.gep(self.data, [index], source_etype=self.item)

    def at(self, index: Any, item: Any = None) -> "Memory":
        """The memory from `index` on, optionally seen as another type."""
        return Memory(self.builder, self.address(index), item or self.item)

    def __getitem__(self, index: Any) -> Any:
        return self.builder.load(self.address(index), align=1, typ=self.item)

    def __setitem__(self, index: Any, value: Any) -> None:
        self.builder.store(value, self.address(index), align=1)


class Code:
    """What an emitter needs beyond LLVM's builder: loops, variables and broadcasts."""

    def __init__(self, builder: Any) -> None:
        self.builder = builder

    def __getattr__(self, instruction: str) -> Any:
        return getattr(self.builder, instruction)

    def variables(self, values: list[Any]) -> list[Memory]:
        """Loop-carried values, read and set as `[0]`. LLVM keeps them in registers."""
        slots = (cgutils.alloca_once_value(self.builder, value) for value in values)
        return [Memory(self.builder, slot, v.type) for slot, v in zip(slots, values, strict=True)]

    @contextmanager
    def loop(self, start: Any, stop: Any, step: int = 1) -> Iterator[Any]:
        start = INDEX(start) if isinstance(start, int) else start
        with cgutils.for_range_slice(self.builder, start, stop, INDEX(step)) as (index, _):
            yield index

    def times(self, value: Any, factor: int) -> Any:
        return self.builder.mul(value, INDEX(factor))

    def broadcast(self, scalar: Any, count: int) -> Any:
        empty = ir.VectorType(scalar.type, count)(None)
        first = self.builder.insert_element(empty, scalar, ir.IntType(32)(0))
        return self.builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), count)(None))

    def llvm(self, name: str, result: Any, *arguments: Any) -> Any:
        """Call one of LLVM's own intrinsic functions."""
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, signature, f"llvm.{name}")
        return self.builder.call(function, arguments)


def emitted(emit: Callable[..., Any], returns: Any = types.void) -> Any:
    """Make `emit(code, *arguments)` callable from kernels as `f((a, b, ...))`.

    Arrays arrive as `Memory` of their own item type, and integers as 64-bit values.
    """

    def typed(_: Any, arguments: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, packed: Any) -> Any:
            def convert(kind: Any, value: Any) -> Any:
                if isinstance(kind, types.Array):
                    data = context.make_array(kind)(context, builder, value).data
                    return Memory(builder, data, context.get_data_type(kind.dtype))
                return context.cast(builder, value, kind, types.int64)

            values = cgutils.unpack_tuple(builder, packed[0])
            return emit(Code(builder), *map(convert, arguments, values))

        return returns(arguments), generate

    return intrinsic(typed)


lowest_bit = emitted(lambda code, word: code.cttz(word, ir.IntType(1)(0)), types.int64)
