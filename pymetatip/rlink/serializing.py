"""Values from Python to R, as bytes for R's ``unserialize``.

The format is version 2 in native byte order, as section 1.8 of the R Internals manual gives it.
"""

import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

_SYMBOL, _PAIRS, _CHARACTERS = 1, 2, 9
_LOGICAL, _INTEGER, _DOUBLE, _STRINGS, _LIST = 10, 13, 14, 16, 19
_HAS_CLASS, _HAS_ATTRIBUTES, _HAS_NAME, _UTF8 = 1 << 8, 1 << 9, 1 << 10, 1 << 15
_NA_INTEGER = -(2**31)
_NA_DOUBLE = np.uint64(0x7FF80000000007A2).view(float)  # a NaN that ends in 1954

_head = struct.Struct("=2i").pack
_START = b"B\n" + struct.pack("=3i", 2, 0x040100, 0x020300)  # the format, its writer, its reader
_NULL = struct.pack("=i", 254)


def serialized(value: Any) -> bytes:
    """`value` as lists, vectors and data frames. Whatever is missing in a vector becomes NA."""
    return _START + _item(value)


def _item(value: Any) -> bytes:
    if value is None:
        return _NULL
    if isinstance(value, str):
        return _head(_STRINGS, 1) + _string(value)
    if isinstance(value, pd.DataFrame):
        return _data_frame(value)
    if isinstance(value, Mapping):
        return _list(list(map(_item, value.values())), names=_strings(list(value)))
    if isinstance(value, list | tuple):
        if all(isinstance(item, str) for item in value):
            return _strings(value)
        if any(isinstance(item, str) or not np.isscalar(item) for item in value):
            return _list(list(map(_item, value)))
    array = np.asarray(value)
    vector = _vector(array.ravel(order="F"))
    return _with(vector, dim=_item(array.shape)) if array.ndim > 1 else vector


def _data_frame(table: pd.DataFrame) -> bytes:
    columns = [column.values for _, column in table.items()]
    rows = len(table)
    # R's short way to number the rows.
    numbering = struct.pack("=4i", _INTEGER, 2, _NA_INTEGER, -rows) if rows else _head(_INTEGER, 0)
    attributes = {
        "names": _strings(list(table)),
        "class": _item("data.frame"),
        "row.names": numbering,
    }
    return _list(list(map(_vector, columns)), **attributes)


def _list(items: list[bytes], **attributes: bytes) -> bytes:
    return _with(b"".join([_head(_LIST, len(items)), *items]), **attributes)


def _with(item: bytes, **attributes: bytes) -> bytes:
    """Attributes follow an item, and are announced among the flags that begin it."""
    if not attributes:
        return item
    [kind] = struct.unpack_from("=i", item)
    flags = _HAS_ATTRIBUTES | _HAS_CLASS if "class" in attributes else _HAS_ATTRIBUTES
    parts = [struct.pack("=i", kind | flags), item[4:]]
    for name, value in attributes.items():
        parts += [_head(_PAIRS | _HAS_NAME, _SYMBOL), _string(name), value]
    return b"".join([*parts, _NULL])


def _vector(values: Any) -> bytes:
    kind = values.dtype.kind
    if kind not in "fiub":
        return _strings(values.tolist())
    numbers = np.asarray(values, float)
    missing = np.isnan(numbers)
    if kind == "f" or (abs(numbers) >= 2**31).any():
        return _head(_DOUBLE, len(numbers)) + np.where(missing, _NA_DOUBLE, numbers).tobytes()
    whole = np.where(missing, _NA_INTEGER, numbers).astype(np.int32)
    return _head(_LOGICAL if kind == "b" else _INTEGER, len(whole)) + whole.tobytes()


def _strings(cells: Sequence[Any]) -> bytes:
    return b"".join([_head(_STRINGS, len(cells)), *map(_string, cells)])


def _string(cell: Any) -> bytes:
    if not isinstance(cell, str):
        return _head(_CHARACTERS, -1) if pd.isna(cell) else _string(str(cell))
    encoded = cell.encode(errors="replace")
    return _head(_CHARACTERS | _UTF8, len(encoded)) + encoded
