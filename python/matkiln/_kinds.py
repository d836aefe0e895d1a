"""The kinds of array that the package takes, and views of them for the library."""

import abc
import functools
import struct
from collections.abc import Sequence
from typing import Any

from ._library import CPU, TYPES, Matrix

_pack = struct.Struct("P6q2i").pack  # several times quicker than setting a Matrix's fields
_unpack = Matrix.from_buffer_copy


def _view(name: str, data: int, shape: Sequence[int], strides: Sequence[int], dtype: int, device: int) -> Matrix:
    """As in the library's files, a scalar is 1x1, a vector one row, and three dimensions are a batch."""
    if len(shape) == 2:
        return _unpack(_pack(data, shape[0], shape[1], 1, strides[0], strides[1], 0, dtype, device))
    if len(shape) > 3:
        raise ValueError(f"{name} has {len(shape)} dimensions: matkiln takes at most 3, a batch of matrices")
    batch, rows, cols = (1, 1, 1, *shape)[-3:]
    batch_stride, row_stride, col_stride = (0, 0, 0, *strides)[-3:]
    return _unpack(_pack(data if batch else 0, rows, cols, batch, row_stride, col_stride, batch_stride, dtype, device))


class Kind(abc.ABC):
    """What differs between frameworks. None is imported until one of its arrays arrives."""

    types: dict[Any, int]

    @abc.abstractmethod
    def view(self, array: Any, name: str) -> Matrix: ...

    @abc.abstractmethod
    def empty(self, like: Any, shape: Sequence[int], dtype: Any = None) -> Any:
        """A packed array on the device of `like`, by default of its type."""

    @abc.abstractmethod
    def stream(self, device: int) -> int: ...

    @abc.abstractmethod
    def will_write(self, array: Any, name: str) -> None: ...

    def type_of(self, array: Any, name: str) -> int:
        code = self.types.get(array.dtype)
        if code is None:
            raise TypeError(f"{name} is of type {array.dtype}: matkiln takes {', '.join(TYPES)}, in native byte order")
        return code


class NumPy(Kind):
    def __init__(self) -> None:
        import numpy

        self.numpy = numpy
        self.types = {numpy.dtype(name): code for name, code in TYPES.items() if name != "bfloat16"}

    def view_at(self, array: Any, name: str, data: int, device: int) -> Matrix:
        dtype, size = self.type_of(array, name), array.itemsize
        strides = []
        for axis, stride in enumerate(array.strides):
            if stride % size and array.shape[axis] > 1:
                raise ValueError(f"{name} has a stride of {stride} bytes, which is not a whole number of elements")
            strides.append(stride // size)
        return _view(name, data, array.shape, strides, dtype, device)

    def view(self, array: Any, name: str) -> Matrix:
        return self.view_at(array, name, array.ctypes.data, CPU)

    def empty(self, like: Any, shape: Sequence[int], dtype: Any = None) -> Any:
        return self.numpy.empty(shape, like.dtype if dtype is None else dtype)

    def stream(self, device: int) -> int:
        return 0

    def will_write(self, array: Any, name: str) -> None:
        if not array.flags.writeable:
            raise ValueError(f"{name} is read-only")


class CuPy(NumPy):
    def __init__(self) -> None:
        import cupy

        super().__init__()
        self.cupy = cupy

    def view(self, array: Any, name: str) -> Matrix:
        memory = array.data
        return self.view_at(array, name, memory.ptr, memory.device_id)

    def empty(self, like: Any, shape: Sequence[int], dtype: Any = None) -> Any:
        with like.device:
            return self.cupy.ndarray(shape, like.dtype if dtype is None else dtype)

    def stream(self, device: int) -> int:
        pointer: int = self.cupy.cuda.get_current_stream(device).ptr
        return pointer

    def will_write(self, array: Any, name: str) -> None:
        """CuPy has no read-only arrays."""


class PyTorch(Kind):
    def __init__(self) -> None:
        import torch

        self.torch = torch
        self.types = {getattr(torch, name): code for name, code in TYPES.items() if hasattr(torch, name)}

    def view(self, array: Any, name: str) -> Matrix:
        if array.requires_grad:
            raise ValueError(
                f"{name} requires gradients, which matkiln does not compute: pass {name}.detach(), "
                "or speed up PyTorch's own products with `matkiln run -- python SCRIPT`"
            )
        if array.layout is not self.torch.strided or not (array.is_cuda or array.is_cpu):
            raise TypeError(f"{name} is {array.layout} on {array.device}: matkiln takes dense tensors on cpu or cuda")
        if array.is_conj() or array.is_neg():
            raise ValueError(f"{name} is lazily conjugated or negated: pass {name}.resolve_conj().resolve_neg()")
        return _view(name, array.data_ptr(), array.shape, array.stride(), self.type_of(array, name), array.get_device())

    def empty(self, like: Any, shape: Sequence[int], dtype: Any = None) -> Any:
        return like.new_empty(shape) if dtype is None else like.new_empty(shape, dtype=dtype)

    def stream(self, device: int) -> int:
        # What PyTorch's compiled code calls. torch.cuda.current_stream costs as much as the rest of a call.
        pointer: int = self.torch._C._cuda_getCurrentRawStream(device)
        return pointer

    def will_write(self, array: Any, name: str) -> None:
        if not array.is_inference():  # so that a backward pass which saved the tensor notices the change
            self.torch.autograd.graph.increment_version(array)


_KINDS: dict[str, type[Kind]] = {"numpy.ndarray": NumPy, "cupy.ndarray": CuPy, "torch.Tensor": PyTorch}
_instance = functools.cache(lambda kind: kind())


@functools.cache
def kind_of(array_type: type) -> Kind:
    for ancestor in array_type.__mro__:
        name = f"{ancestor.__module__.partition('.')[0]}.{ancestor.__name__}"
        if name == "numpy.MaskedArray":
            raise TypeError("matkiln would ignore an array's mask: pass array.filled(value)")
        if name in _KINDS:
            kind: Kind = _instance(_KINDS[name])
            return kind
    raise TypeError(f"matkiln takes NumPy, CuPy and PyTorch arrays, not {array_type.__name__}")
