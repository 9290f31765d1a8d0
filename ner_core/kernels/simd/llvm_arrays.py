"""What this folder's modules share: pointers into Numba's arrays, and a few of LLVM's instructions."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

CACHE_LINE = 64  # bytes


class LlvmArray:
    """Pointers into an array that an intrinsic is given."""

    def __init__(self, context: Any, builder: Any, array_type: Any, value: Any) -> None:
        array = context.make_array(array_type)(context, builder, value)
        self.shape = cgutils.unpack_tuple(builder, array.shape)
        self.item_type = context.get_data_type(array_type.dtype)
        self._builder = builder
        self._pointer_arguments = (context, builder, array_type, array)

    @classmethod
    def of_arguments(cls, context: Any, builder: Any, signature: Any, arguments: Any) -> list["LlvmArray"]:
        """The arguments of an intrinsic that takes only arrays."""
        return [cls(context, builder, *pair) for pair in zip(signature.args, arguments, strict=True)]

    def pointer(self, kind: Any, *index: Any) -> Any:
        """A pointer to a value of the LLVM type `kind` that starts at this item."""
        item = cgutils.get_item_pointer(*self._pointer_arguments, index)
        return self._builder.bitcast(item, kind.as_pointer())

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


def broadcast(builder: Any, value: Any, lanes: int) -> Any:
    """A vector with the value in every lane."""
    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes)(None))


def call(builder: Any, name: str, result_type: Any, *arguments: Any) -> Any:
    """Call one of LLVM's intrinsics."""
    function_type = ir.FunctionType(result_type, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), arguments)


@intrinsic
def prefetch(typing: Any, array: Any) -> Any:
    """In a kernel, have the CPU start to load a flat array into its cache."""

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        items = LlvmArray(context, builder, array, arguments[0])
        [count] = items.shape
        per_line = count.type(8 * CACHE_LINE // array.dtype.bitwidth)
        for_reading, into_level_2, as_data = map(ir.IntType(32), (0, 2, 1))
        with cgutils.for_range_slice(builder, count.type(0), count, per_line) as (index, _):
            line = items.pointer(ir.IntType(8), index)
            call(builder, "llvm.prefetch.p0", ir.VoidType(), line, for_reading, into_level_2, as_data)

    return types.void(array), codegen
