"""Teach Numba what ``a.tone``, ``a[stat]`` and ``union(a, b)`` mean.

A view is a pointer to a row of floats and a pointer to slots. Slot i holds the first column and
the shape of field i, or, for a field with fields of its own, how far on their slots lie. Only
names and numbers of dimensions belong to a view's type, so one compiled criterion serves
statistics of any width, in any column. The arguments of a criterion are read in the same way.
"""

import operator
from typing import Any

import numpy as np
from numba.core import cgutils, types
from numba.core.imputils import impl_ret_untracked
from numba.core.typing.templates import AttributeTemplate
from numba.cpython.unicode import make_string_from_constant
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    models,
    overload,
    register_model,
    type_callable,
)
from numba.np.arrayobj import populate_array

from rag_hier._pointers import call_kernel
from rag_hier.criteria._program import SCORING, Scoring
from rag_hier.criteria._python_views import union
from rag_hier.stats._table import Table

SLOT_WIDTH = 4


class View(types.Type):
    """The type of a region, an edge, a statistic with named parts, or a set of arguments.

    If it is of a "pooled" statistic, the last field lies in the pool, and its slot names a handle.
    """

    def __init__(self, of: str, fields: dict[str, Any]) -> None:
        self.of, self.fields = of, fields
        super().__init__(f"{of}({', '.join(f'{name}: {kind}' for name, kind in fields.items())})")


class Name(types.Type):
    """The type of an argument that names a statistic: a view of one field, with no row yet."""

    def __init__(self, of: str, value: Any) -> None:
        self.of, self.value = of, value
        super().__init__(f"name of {of} statistic {value}")


@register_model(View)
@register_model(Name)
class _ViewModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        pointers = [("data", types.CPointer(types.float64)), ("slots", types.CPointer(types.int64))]
        super().__init__(manager, kind, [*pointers, ("scoring", SCORING), ("row", types.int64)])


def _read(context: Any, builder: Any, owner: Any, view: Any, index: int, kind: Any) -> Any:
    """Emit the code that reads field `index`, of type `kind`."""
    parts = context.make_helper(builder, owner, view)
    slot = cgutils.gep_inbounds(builder, parts.slots, index * SLOT_WIDTH)
    start, *shape = (
        builder.load(cgutils.gep_inbounds(builder, slot, i)) for i in range(SLOT_WIDTH)
    )
    if isinstance(kind, View | Name):
        parts.slots = builder.gep(slot, [builder.mul(start, start.type(SLOT_WIDTH))])
        return parts._getvalue()
    if kind == types.none:
        return context.get_dummy_value()
    if isinstance(kind, types.StringLiteral):
        return make_string_from_constant(context, builder, types.unicode_type, kind.literal_value)
    element = context.get_data_type(getattr(kind, "dtype", types.float64))
    data = builder.bitcast(builder.gep(parts.data, [start]), element.as_pointer())
    if not isinstance(kind, types.Array):
        return context.cast(builder, builder.load(data), types.float64, kind)
    if owner.of == "pooled" and index == len(owner.fields) - 1:
        data, size = _in_pool(context, builder, parts.scoring, data)
        shape[0] = builder.udiv(size, shape[1])
    strides = [start.type(np.dtype(kind.dtype.name).itemsize)]
    for extent in shape[kind.ndim - 1 : 0 : -1]:
        strides.insert(0, builder.mul(strides[0], extent))
    array = context.make_array(kind)(context, builder)
    populate_array(array, data, shape[: kind.ndim], strides, strides[-1], None)
    return array._getvalue()


def _in_pool(context: Any, builder: Any, scoring: Any, handle: Any) -> tuple[Any, Any]:
    """Emit the code that follows a handle: a pointer to the items, and their number."""
    for place in (Scoring._fields.index("regions"), Table._fields.index("pool")):
        scoring = builder.load(cgutils.gep_inbounds(builder, scoring, 0, place))
    pool = context.make_array(types.float64[::1])(context, builder, scoring)
    start, size = (
        builder.fptosi(builder.load(cgutils.gep_inbounds(builder, handle, i)), cgutils.intp_t)
        for i in range(2)
    )
    return builder.gep(pool.data, [start]), size


@infer_getattr
class _Fields(AttributeTemplate):
    key = View

    def generic_resolve(self, owner: View, name: str) -> Any:
        return owner.fields.get(name)


@lower_getattr_generic(View)
def _get_field(context: Any, builder: Any, owner: View, view: Any, name: str) -> Any:
    value = _read(context, builder, owner, view, list(owner.fields).index(name), owner.fields[name])
    return impl_ret_untracked(context, builder, owner.fields[name], value)


@type_callable(operator.getitem)
def _type_named(context: Any) -> Any:
    def typer(view: Any, name: Any) -> Any:
        fits = isinstance(view, View) and isinstance(name, Name) and view.of == name.of
        return name.value if fits else None

    return typer


@lower_builtin(operator.getitem, View, Name)
def _get_named(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    owner, name = signature.args
    view = context.make_helper(builder, owner, args[0])
    view.slots = context.make_helper(builder, name, args[1]).slots
    return _read(context, builder, owner, view._getvalue(), 0, name.value)


@intrinsic
def make_view(typing: Any, kind: Any, scoring: Any, row: Any, data: Any, slots: Any) -> Any:
    """A view, of the type `kind`, of the array `data`, which is row `row` of its table."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        view = context.make_helper(builder, signature.return_type)
        view.scoring, view.row = args[1], args[2]
        view.data = context.make_array(data)(context, builder, args[3]).data
        view.slots = context.make_array(slots)(context, builder, args[4]).data
        return view._getvalue()

    return kind.instance_type(kind, scoring, types.int64, data, slots), emit


@intrinsic
def unpack(typing: Any, view: Any) -> Any:
    """All the fields of a view, as a tuple."""
    kinds = list(view.fields.values())

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = [_read(context, builder, view, args[0], i, kind) for i, kind in enumerate(kinds)]
        return context.make_tuple(builder, signature.return_type, values)

    return types.Tuple([types.unliteral(kind) for kind in kinds])(view), emit


@intrinsic
def _origin(typing: Any, view: Any) -> Any:
    """The scoring that a view looks into, and its row."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        parts = context.make_helper(builder, view, args[0])
        return context.make_tuple(builder, signature.return_type, [parts.scoring, parts.row])

    return types.Tuple([SCORING, types.int64])(view), emit


@intrinsic
def _moved(typing: Any, view: Any, row: Any, data: Any) -> Any:
    """The same fields in another row."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        parts = context.make_helper(builder, view, args[0])
        parts.row, parts.data = args[1], context.make_array(data)(context, builder, args[2]).data
        return parts._getvalue()

    return view(view, types.int64, data), emit


def _compiled_union(a: Any, b: Any) -> Any:
    scoring, row = _origin(a)
    if not scoring.state[0].unite:
        raise TypeError("call union by its own name, from the criterion or a function beside it")
    row = call_kernel(scoring.state[0].unite, (scoring, row, _origin(b)[1]))
    return _moved(a, row, scoring.regions.rows[row])


@overload(union, jit_options={"_nrt": False, "forceinline": True}, strict=False)
def _choose_union(a: Any, b: Any) -> Any:
    return _compiled_union if isinstance(a, View) and a.of == "region" and a == b else None
