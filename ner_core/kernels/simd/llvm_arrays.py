"""What this folder's modules share: pointers into Numba's arrays, and a few of LLVM's instructions."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

CACHE_LINE = 64  # bytes


class LlvmArray:
    """Pointers into an array that an intrinsic is given."""

    def __init__(self, context: Any, builder: Any, array_type: Any, value: Any) -> None:
        if array_type.layout != "C":
            raise TypeError(f"expected a C-contiguous array, not {array_type}")
        array = context.make_array(array_type)(context, builder, value)
        self.shape = cgutils.unpack_tuple(builder, array.shape)
        self.item_type = context.get_data_type(array_type.dtype)
        self._builder = builder
        self._data = array.data

    @classmethod
    def of_arguments(cls, context: Any, builder: Any, signature: Any, arguments: Any) -> list["LlvmArray"]:
        """The arguments of an intrinsic that takes only arrays."""
        return [cls(context, builder, *pair) for pair in zip(signature.args, arguments, strict=True)]

    def pointer(self, kind: Any, *index: Any) -> Any:
        """A pointer to a value of the LLVM type `kind` that starts at this item."""
        builder = self._builder
        offset = index[0]
        for size, position in zip(self.shape[1:], index[1:], strict=True):
            offset = builder.add(builder.mul(offset, size), position)
        return builder.bitcast(builder.gep(self._data, [offset]), kind.as_pointer())

    def load(self, kind: Any, *index: Any) -> Any:
        """The value of the LLVM type `kind` that starts at this item."""
        return self._builder.load(self.pointer(kind, *index), align=1)

    def load_run(self, kind: Any, count: int, *index: Any) -> list[Any]:
        """So many such values, which lie end to end."""
        first = self.pointer(kind, *index)
        pointers = [self._builder.gep(first, [ir.IntType(32)(n)]) for n in range(count)]
        return [self._builder.load(pointer, align=1) for pointer in pointers]

    def store(self, value: Any, *index: Any) -> None:
        """Write a value, starting at this item."""
        self._builder.store(value, self.pointer(value.type, *index), align=1)

    def prefetch(self, *index: Any) -> None:
        """Have the CPU start to load this item's cache line."""
        prefetch_line(self._builder, self.pointer(self.item_type, *index))


def prefetch_line(builder: Any, pointer: Any) -> None:
    """Have the CPU start to load the cache line at any address, even one outside an array."""
    line = builder.bitcast(pointer, ir.IntType(8).as_pointer())
    for_reading, into_level_2, as_data = map(ir.IntType(32), (0, 2, 1))
    call(builder, "llvm.prefetch.p0", ir.VoidType(), line, for_reading, into_level_2, as_data)


def broadcast(builder: Any, value: Any, lanes: int) -> Any:
    """A vector with the value in every lane."""
    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes)(None))


def call(builder: Any, name: str, result_type: Any, *arguments: Any) -> Any:
    """Call one of LLVM's intrinsics."""
    function_type = ir.FunctionType(result_type, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), arguments)


def on_arrays(write: Callable[..., None]) -> Callable[..., None]:
    """An intrinsic's code generator, which calls `write(builder, *arguments)` with arrays as `LlvmArray`."""

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pairs = zip(signature.args, arguments, strict=True)
        values = [
            LlvmArray(context, builder, kind, value) if isinstance(kind, types.Array) else value
            for kind, value in pairs
        ]
        write(builder, *values)

    return codegen
