"""Let a kernel that is already compiled call code that is chosen at run time.

The merge loop is compiled once and meets each criterion and statistic as an address. A positive
address is a kernel, called by Numba's own convention; a negative one is a Python callable.
Exceptions pass through both. Each operation is given twice: in Python, for runs with the JIT
off, and as the instructions that Numba emits in its place.
"""

import ctypes
from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
    typeof_impl,
    unbox,
)

T = TypeVar("T")

wide: Any = np.int64
"""Make an index 64 bits wide, so that a helper is compiled for one type. ``int`` does not."""


def compiled_as(typer: Callable[..., Any], emit: Callable[..., Any]) -> Callable[[Any], Any]:
    """Give a Python function a compiled twin: `typer` names its result, `emit` writes its code."""

    def register(function: Any) -> Any:
        type_callable(function)(lambda context: typer)
        lower_builtin(function, types.VarArg(types.Any))(emit)
        return function

    return register


def records(**fields: Any) -> np.dtype:
    """A dtype whose items show their fields as attributes, in kernels and in Python alike."""
    assert not set(fields) & set(dir(np.record)), "NumPy's own attributes would hide a field"
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def kernel_address(kernel: Any, *argument_types: Any) -> int:
    """Compile or load a kernel, and return its address. The caller keeps the kernel alive."""
    if numba.config.DISABLE_JIT:
        return id(kernel)
    result = kernel.get_compile_result(types.int64(*argument_types))
    return result.library.get_pointer_to_function(result.fndesc.llvm_func_name)


def python_address(function: Callable[..., Any]) -> int:
    """The address of a Python function of whole numbers. The caller keeps the function alive."""
    return -id(function)


def _emit_call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kinds = tuple(signature.args[1])
    prototype = context.call_conv.get_function_type(types.int64, kinds)
    callee = builder.inttoptr(args[0], prototype.as_pointer())
    values = cgutils.unpack_tuple(builder, args[1])
    status, result = context.call_conv.call_function(builder, callee, types.int64, kinds, values)
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)
    return result


@compiled_as(lambda address, arguments: types.int64, _emit_call)
def call_kernel(address: int, arguments: tuple[Any, ...]) -> int:
    """Call a kernel that returns a whole number, with arguments of exactly its types."""
    return ctypes.cast(int(address), ctypes.py_object).value(*arguments)


def _emit_python_call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    api = context.get_python_api(builder)
    gil = api.gil_ensure()
    numbers = [api.long_from_longlong(n) for n in cgutils.unpack_tuple(builder, args[1])]
    result = api.call_function_objargs(builder.inttoptr(builder.neg(args[0]), api.pyobj), numbers)
    for owned in (*numbers, result):
        api.decref(owned)
    api.gil_release(gil)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, result)):
        context.call_conv.return_exc(builder)
    return context.get_dummy_value()


@compiled_as(lambda address, numbers: types.none, _emit_python_call)
def call_python(address: int, numbers: tuple[int, ...]) -> None:
    """Call a Python function with 64-bit integers."""
    ctypes.cast(-int(address), ctypes.py_object).value(*numbers)


class Reference(types.Type):
    """The type of a named tuple that is marked `by_reference`."""

    def __init__(self, target: Any) -> None:
        self.target = self.dtype = target
        super().__init__(f"&{target}")


def by_reference(kind: T) -> T:
    """Let kernels pass a named tuple as one pointer, and load only the fields that they read.

    Passed by value, a tuple of twenty arrays is over a hundred words, which makes each function
    that takes it slow to compile. Such a tuple must be made in Python.
    """

    def typer(value: Any, context: Any) -> Reference:
        return Reference(types.NamedTuple([typeof_impl(item, context) for item in value], kind))

    typeof_impl.register(kind)(typer)
    return kind


@register_model(Reference)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.target).get_value_type().as_pointer())


@unbox(Reference)
def _unbox_reference(kind: Reference, value: Any, c: Any) -> NativeValue:
    fields = c.unbox(kind.target, value)
    place = cgutils.alloca_once_value(c.builder, fields.value)

    def release() -> None:
        if fields.cleanup is not None:
            fields.cleanup()
        if c.context.enable_nrt:
            c.context.nrt.decref(c.builder, kind.target, c.builder.load(place))

    return NativeValue(place, is_error=fields.is_error, cleanup=release)


@infer_getattr
class _ReferenceFields(AttributeTemplate):
    key = Reference

    def generic_resolve(self, owner: Reference, name: str) -> Any:
        return dict(zip(owner.target.fields, owner.target.types, strict=True)).get(name)


@lower_getattr_generic(Reference)
def _get_field(context: Any, builder: Any, owner: Reference, pointer: Any, name: str) -> Any:
    index = owner.target.fields.index(name)
    value = _load_constant(builder, cgutils.gep_inbounds(builder, pointer, 0, index))
    return impl_ret_borrowed(context, builder, owner.target[index], value)


def _load_constant(builder: Any, pointer: Any) -> Any:
    """Load a value word by word, with the promise that it never changes."""
    kind = pointer.type.pointee
    if not isinstance(kind, ir.Aggregate):
        word = builder.load(pointer)
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
        return word
    value = kind(ir.Undefined)
    for i in range(len(kind.elements)):
        part = _load_constant(builder, cgutils.gep_inbounds(builder, pointer, 0, i))
        value = builder.insert_value(value, part, i)
    return value


def _emit_prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    row = context.cast(builder, args[1], signature.args[1], types.intp)
    stride = row.type(context.get_abi_sizeof(array.data.type.pointee))
    if signature.args[0].ndim > 1:
        stride = builder.extract_value(array.strides, 0)
    offset = builder.mul(row, stride)
    target = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])
    prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] + [cgutils.int32_t] * 3)
    hint = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
    builder.call(hint, [target, *map(cgutils.int32_t, (0, 3, 1))])  # read, keep close, data
    return context.get_dummy_value()


@compiled_as(lambda array, row: types.none, _emit_prefetch)
def prefetch(array: Any, row: int) -> None:
    """Ask the processor to start loading a row that will be needed soon."""
