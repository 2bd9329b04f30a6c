"""Named tuples of arrays that compiled steps hand each other by address.

numba would copy every field at every call, some 200 words for the solver's state. That costs more
than the arithmetic of a small step, and much of the time to compile it.
"""

from typing import Any, TypeVar

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    NativeValue,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

Class = TypeVar("Class", bound=type)


class _Bundle(types.Type):
    def __init__(self, contents: Any) -> None:
        self.contents = contents
        super().__init__(name=f"&{contents}")

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return self.contents.instance_class.__name__, ()


def bundle(named_tuple: Class) -> Class:
    """Kernels can read the fields of such a tuple and pass it on, but not make or return one."""
    as_tuple = typeof_impl.dispatch(tuple)
    typeof_impl.register(named_tuple)(lambda value, context: _Bundle(as_tuple(value, context)))
    return named_tuple


@register_model(_Bundle)
class _BundleModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Bundle) -> None:
        super().__init__(manager, kind, manager.lookup(kind.contents).get_value_type().as_pointer())


@unbox(_Bundle)
def _unbox(kind: _Bundle, value: Any, call: Any) -> Any:
    contents = call.unbox(kind.contents, value)
    address = cgutils.alloca_once_value(call.builder, contents.value)
    return NativeValue(address, contents.is_error, contents.cleanup)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Bundle

    def generic_resolve(self, kind: _Bundle, name: str) -> Any:
        return dict(zip(kind.contents.fields, kind.contents, strict=True)).get(name)


@lower_getattr_generic(_Bundle)
def _read_field(context: Any, builder: Any, kind: _Bundle, address: Any, name: str) -> Any:
    return builder.load(cgutils.gep_inbounds(builder, address, 0, kind.contents.fields.index(name)))
