"""How values cross between R and Python; ``r_bridge/R/wire.R`` is the other half."""

import io
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

_HEAD, _SIZE = struct.Struct("=ci"), struct.Struct("=i")
_KINDS = {"f": b"d", "i": b"i", "u": b"i", "b": b"l"}
_TYPES = {b"d": float, b"i": int, b"l": bool}


def pack(value: Any) -> bytes:
    """`value` as R's ``unpack`` reads it. Whatever is missing in a vector becomes NA."""
    if value is None:
        return _HEAD.pack(b"0", 0)
    if isinstance(value, pd.DataFrame | Mapping):
        items = [pack(item) for _, item in value.items()]
        head = _HEAD.pack(b"F" if isinstance(value, pd.DataFrame) else b"N", len(items))
        return b"".join([head, _pack_vector(np.array(list(value), object)), *items])
    if isinstance(value, list | tuple):
        if len({isinstance(item, str) for item in value}) > 1 or not all(map(np.isscalar, value)):
            return b"".join([_HEAD.pack(b"L", len(value)), *map(pack, value)])
        return _pack_vector(np.array(value, None if len(value) else object))
    if isinstance(value, np.ndarray) and value.ndim > 1:
        return _HEAD.pack(b"A", 2) + pack(value.shape) + pack(value.ravel(order="F"))
    if isinstance(value, pd.Series | np.ndarray):
        return _pack_vector(value)
    return _HEAD.pack(b"1", 1) + _pack_vector(np.array([value]))


def unpack(packed: bytes) -> Any:
    """What R's ``pack`` was given.

    Lists become dicts or lists, and vectors arrays. A missing number or logical is NaN, in an
    array of floats; a missing string is None. Factors become their labels.
    """
    return _read(io.BytesIO(packed))


def _pack_vector(values: pd.Series | np.ndarray) -> bytes:
    kind = _KINDS.get(values.dtype.kind, b"c")
    if kind == b"c":
        cells = np.asarray(values, object)
        text = "".join(f"{cell}\0" for cell in cells.tolist()).encode(errors="replace")
        missing = pd.isna(cells).tobytes()
        return _HEAD.pack(kind, len(cells)) + missing + _SIZE.pack(len(text)) + text
    numbers = np.asarray(values, float)
    too_large = kind == b"i" and (np.abs(numbers) >= 2**31).any()
    return _HEAD.pack(b"d" if too_large else kind, len(numbers)) + numbers.tobytes()


def _read(stream: io.BytesIO) -> Any:
    kind, count = _HEAD.unpack(stream.read(_HEAD.size))
    if kind in _TYPES:
        numbers = np.frombuffer(stream.read(8 * count))
        missing = np.isnan(numbers)
        # R's NA is a signalling NaN, on which NumPy's arithmetic warns.
        numbers = np.where(missing, np.nan, numbers)
        return numbers if missing.any() else numbers.astype(_TYPES[kind])
    if kind == b"c":
        missing = np.frombuffer(stream.read(count), bool)
        [size] = _SIZE.unpack(stream.read(_SIZE.size))
        text = np.array(stream.read(size).decode(errors="replace").split("\0")[:-1], object)
        text[missing] = None
        return text
    names = _read(stream).tolist() if kind in b"NF" else []
    items = [_read(stream) for _ in range(count)]
    match kind:
        case b"0":
            return None
        case b"1":
            return items[0].item()
        case b"N":
            return dict(zip(names, items, strict=True))
        case b"F":
            return pd.DataFrame(dict(enumerate(items))).set_axis(names, axis="columns")
        case b"A":
            return items[1].reshape(items[0], order="F")
    return items
