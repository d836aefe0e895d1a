"""The C library: its types, its functions, its failures and each thread's contexts."""

import ctypes
import functools
import os
import threading
from ctypes import POINTER, c_char, c_char_p, c_double, c_int, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

AUTO, CPU = -2, -1

# mk_dtype, by the name that NumPy and PyTorch give each type.
TYPES = {
    "float32": 1,
    "float64": 2,
    "complex64": 3,
    "complex128": 4,
    "float16": 5,
    "bfloat16": 6,
    "int8": 7,
    "int16": 8,
    "int32": 9,
    "int64": 10,
    "uint8": 11,
    "uint16": 12,
    "uint32": 13,
    "uint64": 14,
    "bool": 15,
}
TYPE_NAMES = {code: name for name, code in TYPES.items()}

# By mk_status. The others are failures of a device.
_EXCEPTIONS: dict[int, type[Exception]] = {1: ValueError, 2: TypeError, 3: MemoryError, 6: OSError}


class Matrix(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("rows", c_int64),
        ("cols", c_int64),
        ("batch", c_int64),
        ("row_stride", c_int64),
        ("col_stride", c_int64),
        ("batch_stride", c_int64),
        ("dtype", c_int32),
        ("device", c_int32),
    )


class LoadOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("skip_rows", c_int32),
        ("skip_cols", c_int32),
        ("text_dtype", c_int32),
        ("delimiter", c_char),
        ("decimal", c_char),
    )


class SaveOptions(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("rank", c_int32), ("format", c_int32))


# The result's type, then the arguments'.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "mk_last_error": (c_char_p,),
    "mk_create": (c_int, c_int, POINTER(c_void_p)),
    "mk_destroy": (None, c_void_p),
    "mk_set_stream": (c_int, c_void_p, c_void_p),
    "mk_gemm": (c_int, c_void_p, c_double, Matrix, Matrix, c_double, Matrix),
    "mk_copy": (c_int, c_void_p, Matrix, Matrix),
    "mk_transpose": (c_int, c_void_p, Matrix, Matrix),
    "mk_transpose_in_place": (c_int, c_void_p, POINTER(Matrix)),
    "mk_join_rows": (c_int, c_void_p, POINTER(Matrix), c_size_t, Matrix),
    "mk_join_cols": (c_int, c_void_p, POINTER(Matrix), c_size_t, Matrix),
    "mk_load_with": (c_int, c_char_p, POINTER(LoadOptions), POINTER(c_void_p)),
    "mk_load_note": (c_char_p, c_void_p),
    "mk_alloc_file": (c_int, c_char_p, Matrix, POINTER(SaveOptions), POINTER(c_void_p)),
    "mk_commit": (c_int, c_void_p),
    "mk_view": (Matrix, c_void_p),
    "mk_rank": (c_int, c_void_p),
    "mk_free": (None, c_void_p),
}


@functools.cache
def library() -> ctypes.CDLL:
    """Loads the library at the first call. ctypes releases the GIL while one of its functions runs."""
    folder = Path(__file__).with_name("lib")
    path = next(folder.glob("libmatkiln.so.*"), None)
    if path is None:
        raise ImportError(f"{folder} holds no library: install matkiln with pip, which builds it")
    cores = os.sched_getaffinity(0)
    loaded = ctypes.CDLL(str(path))
    os.sched_setaffinity(0, cores)  # under OMP_PROC_BIND, loading OpenMP pins this thread to one core
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded


def check(status: int) -> None:
    if status:
        raise _EXCEPTIONS.get(status, RuntimeError)(library().mk_last_error().decode(errors="replace"))


def as_count(value: int, name: str) -> int:
    """ctypes would wrap a large number round, and the library gives negative ones meanings of its own."""
    if not 0 <= value < 2**31:
        raise ValueError(f"{name} is {value}: give a whole number from 0 to {2**31 - 1}")
    return value


class _Context:
    def __init__(self, device: int) -> None:
        self.destroy = library().mk_destroy  # at exit this module may be gone before __del__ runs
        self.handle = c_void_p()
        self.stream = 0
        check(library().mk_create(device, self.handle))

    def __del__(self) -> None:
        self.destroy(self.handle)


class _Thread(threading.local):
    def __init__(self) -> None:
        self.contexts: dict[int, _Context] = {}


_thread = _Thread()


def context_on(device: int, stream: int = 0) -> c_void_p:
    """This thread's context for a device, set to a stream."""
    context = _thread.contexts.get(device)
    if context is None:
        context = _thread.contexts[device] = _Context(device)
    if stream != context.stream:
        check(library().mk_set_stream(context.handle, stream))
        context.stream = stream
    return context.handle


def release_workspace() -> None:
    """Gives back the workspace that this thread's calls have cached, once their queued work is done."""
    _thread.contexts.clear()
