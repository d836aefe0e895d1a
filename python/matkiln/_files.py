"""Loading and saving."""

import contextlib
import os
import warnings
from collections.abc import Iterator
from ctypes import c_void_p, sizeof
from typing import Any

from ._call import Call
from ._library import AUTO, TYPE_NAMES, TYPES, LoadOptions, SaveOptions, as_count, check, library

FileName = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def _encode(path: FileName) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"{path!r} holds a null character")
    return encoded


def _mark(text: str | None, name: str) -> bytes:
    encoded = (text or "\0").encode()
    if len(encoded) != 1:
        raise ValueError(f"{name} is {text!r}: give one ASCII character, such as ','")
    return encoded


@contextlib.contextmanager
def _owned_array() -> Iterator[c_void_p]:
    array = c_void_p()
    try:
        yield array
    finally:
        library().mk_free(array)


def load(
    path: FileName,
    *,
    out: Any = None,
    dtype: Any = None,
    skip_rows: int | None = None,
    skip_cols: int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
) -> Any:
    """Reads a .npy, Matrix Market or delimited text file into a new NumPy array of `dtype`, or into `out`.

    The other options describe delimited text, and are worked out from the file unless given.
    """
    import numpy

    if out is not None and dtype is not None:
        raise ValueError("give out or dtype, not both: a file is converted to the type of out")
    call = Call()
    wanted = TYPES.get(numpy.dtype(dtype).name) if out is None else call.reads(out, "out").dtype
    options = LoadOptions(
        size=sizeof(LoadOptions),
        skip_rows=AUTO if skip_rows is None else as_count(skip_rows, "skip_rows"),
        skip_cols=AUTO if skip_cols is None else as_count(skip_cols, "skip_cols"),
        text_dtype=wanted if wanted in (TYPES["int64"], TYPES["uint64"]) else 0,
        delimiter=_mark(delimiter, "delimiter"),
        decimal=_mark(decimal, "decimal"),
    )
    with _owned_array() as array:
        check(library().mk_load_with(_encode(path), options, array))
        if note := library().mk_load_note(array):
            warnings.warn(f"{os.fsdecode(path)}: {note.decode(errors='replace')}", stacklevel=2)
        loaded = library().mk_view(array)
        shape = (loaded.batch, loaded.rows, loaded.cols)[3 - library().mk_rank(array) :]
        # Always a copy: the library maps large files, and numpy.save would rewrite one under the array.
        if out is None:
            out = numpy.empty(shape, TYPE_NAMES[loaded.dtype] if dtype is None else dtype)
        result, target = call.result(out, shape)
        check(library().mk_copy(call.context(), loaded, target))
    return result


def save(path: FileName, a: Any) -> None:
    """Writes an array from any device in the format that the name's ending says, and as .npy if it says none.

    The new file replaces an old one only when it is whole.
    """
    call = Call()
    source = call.reads(a, "a")
    options = SaveOptions(size=sizeof(SaveOptions), rank=a.ndim, format=AUTO)
    with _owned_array() as array:
        check(library().mk_alloc_file(_encode(path), source, options, array))
        check(library().mk_copy(call.context(), source, library().mk_view(array)))
        check(library().mk_commit(array))
