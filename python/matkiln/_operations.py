"""Products and data movement."""

from collections.abc import Iterable
from typing import Any, TypeVar, overload

from ._call import Call
from ._library import CPU, Matrix, as_count, check, context_on, library

Array = TypeVar("Array")


def _shape(array: Any) -> tuple[int, ...]:
    shape: tuple[int, ...] = array.shape
    return shape


def _transposed_shape(array: Any) -> tuple[int, ...]:
    if array.ndim < 2:
        raise ValueError(f"a has shape {tuple(array.shape)}: a transpose takes a matrix or a batch")
    *batch, rows, cols = array.shape
    return (*batch, cols, rows)


def _batches_and_vectors(call: Call, a: Any, b: Any, out: Any) -> tuple[Any, Matrix, Matrix]:
    """A product's result, and views of b and of it. A vector is a row on the left, and a column on the right."""
    if not a.ndim or not b.ndim:
        raise ValueError("a product takes vectors, matrices or batches, not scalars")
    batch = b.shape[:-2] if a.ndim < 3 or (a.shape[0] == 1 and b.ndim == 3) else a.shape[:-2]
    result, _ = call.result(out, (*batch, *a.shape[-2:-1], *(b.shape[-1:] if b.ndim > 1 else ())))
    product = result
    if b.ndim == 1:
        b, product = b[:, None], product[..., None]
    if a.ndim == 1:
        product = product[..., None, :]
    return result, call.reads(b, "b"), call.reads(product, "out")


def matmul(a: Array, b: Array, *, out: Array | None = None, gpu: int | None = None) -> Array:
    """The product `a @ b` of vectors, matrices or batches of one type: float32, float64, complex64 or complex128.

    With `gpu`, a CUDA ordinal, arrays in host memory are multiplied on that device.
    """
    call = Call()
    left, right = call.reads(a, "a"), call.reads(b, "b")
    result: Array
    if len(_shape(a)) == 2 == len(_shape(b)):
        result, product = call.result(out, (left.rows, right.cols))
    else:
        result, right, product = _batches_and_vectors(call, a, b, out)
    if gpu is None or as_count(gpu, "gpu") == call.device:
        context = call.context()
    elif call.device == CPU:
        context = context_on(gpu)
    else:
        raise ValueError(f"gpu is {gpu} but an array is on cuda:{call.device}")
    check(library().mk_gemm(context, 1.0, left, right, 0.0, product))
    return result


def _transpose_in_place(a: Any) -> Any:
    call = Call()
    matrix = call.writes(a, "a")
    shape = _transposed_shape(a)
    check(library().mk_transpose_in_place(call.context(), matrix))
    if matrix.col_stride == 1:
        return a.reshape(shape)
    return a.swapaxes(-1, -2).reshape(a.shape).swapaxes(-1, -2)


def transpose(a: Array, *, out: Array | None = None, in_place: bool = False) -> Array:
    """The transpose of a matrix, or of each of a batch, packed in row-major order.

    With `in_place`, a packed `a` is rearranged in its own memory. Use the returned view: `a` keeps its old shape.
    """
    result: Array
    if in_place:
        if out is not None:
            raise ValueError("give out or in_place, not both")
        result = _transpose_in_place(a)
        return result
    call = Call()
    source = call.reads(a, "a")
    result, target = call.result(out, _transposed_shape(a))
    check(library().mk_transpose(call.context(), source, target))
    return result


@overload
def copy(a: Array, *, out: None = None, dtype: Any = None) -> Array: ...
@overload
def copy(a: Any, *, out: Array) -> Array: ...
def copy(a: Any, *, out: Any = None, dtype: Any = None) -> Any:
    """A packed copy of any view, converted to `dtype`. Into `out` it also pastes, converts, uploads or downloads."""
    if out is not None and dtype is not None:
        raise ValueError("give out or dtype, not both: a copy converts to the type of out")
    call = Call()
    source = call.reads(a, "a")
    result, target = call.result(out, _shape(a), dtype)
    check(library().mk_copy(call.context(), source, target))
    return result


def join(parts: Iterable[Array], axis: int = 0, *, out: Array | None = None) -> Array:
    """The parts joined along one of their last two axes, as by `numpy.concatenate`."""
    arrays = list(parts)
    if not arrays:
        raise ValueError("parts is empty")
    call = Call()
    views = (Matrix * len(arrays))(*[call.reads(part, f"parts[{i}]") for i, part in enumerate(arrays)])
    shape = list(_shape(arrays[0]))
    from_end = axis if axis < 0 else axis - len(shape)
    if not max(-2, -len(shape)) <= from_end < 0:
        raise ValueError(f"axis is {axis} but parts[0] has shape {tuple(shape)}: join along one of the last two axes")
    for i, part in enumerate(arrays):
        other = _shape(part)
        if len(other) != len(shape) or list(other[:-2]) != shape[:-2]:  # the library would broadcast it
            raise ValueError(f"parts[{i}] has shape {tuple(other)} but parts[0] has shape {tuple(shape)}")
    shape[from_end] = sum(view.rows if from_end == -2 else view.cols for view in views)
    result: Array
    result, target = call.result(out, tuple(shape))
    function = library().mk_join_rows if from_end == -2 else library().mk_join_cols
    check(function(call.context(), views, len(views), target))
    return result
