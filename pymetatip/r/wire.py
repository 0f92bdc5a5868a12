"""How values cross between R and Python; ``r_bridge/R/wire.R`` is the other half."""

import io
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

_HEAD, _SIZE = struct.Struct("=c3xi"), struct.Struct("=i")
_KINDS = {"f": b"d", "i": b"i", "u": b"i", "b": b"l"}
_TYPES = {b"d": float, b"i": int, b"l": bool}
_NULLABLE = {b"i": "Int64", b"l": "boolean"}


def pack(value: Any) -> bytes:
    """`value` as R's ``unpack`` reads it. Whatever is missing in a vector becomes NA."""
    if value is None:
        return _HEAD.pack(b"0", 0)
    if isinstance(value, pd.DataFrame):
        columns = [_pack_vector(column.values) for _, column in value.items()]
        return b"".join([_HEAD.pack(b"F", len(columns)), _pack_text(value.columns), *columns])
    if isinstance(value, Mapping):
        items = map(pack, value.values())
        return b"".join([_HEAD.pack(b"N", len(value)), _pack_text(list(value)), *items])
    if isinstance(value, list | tuple):
        if len({isinstance(item, str) for item in value}) > 1 or not all(map(np.isscalar, value)):
            return b"".join([_HEAD.pack(b"L", len(value)), *map(pack, value)])
        return _pack_vector(np.array(value, None if len(value) else object))
    if isinstance(value, np.ndarray) and value.ndim > 1:
        return _HEAD.pack(b"A", 2) + pack(value.shape) + pack(value.ravel(order="F"))
    if isinstance(value, pd.Series | np.ndarray):
        return _pack_vector(value)
    return _HEAD.pack(b"1", 1) + _pack_vector(np.array([value]))


def unpack(packed: bytes, nullable: bool = False) -> Any:
    """What R's ``pack`` was given.

    Lists become dicts or lists, and vectors arrays. A missing number or logical is NaN, in an
    array of floats, unless `nullable` asks for pandas' own types. A missing string is None.
    Factors become their labels.
    """
    return _read(io.BytesIO(packed), nullable)


def _pack_vector(values: Any) -> bytes:
    kind = _KINDS.get(values.dtype.kind)
    if kind is None:
        return _pack_text(values)
    numbers = np.asarray(values, float)
    too_large = kind == b"i" and (np.abs(numbers) >= 2**31).any()
    return _HEAD.pack(b"d" if too_large else kind, len(numbers)) + numbers.tobytes()


def _pack_text(values: Any) -> bytes:
    cells = np.asarray(values, object)
    text = "\0".join([*map(str, cells.tolist()), ""]).encode(errors="replace")
    return _HEAD.pack(b"c", len(cells)) + pd.isna(cells).tobytes() + _SIZE.pack(len(text)) + text


def _read(stream: io.BytesIO, nullable: bool) -> Any:
    kind, count = _HEAD.unpack(stream.read(_HEAD.size))
    if kind in _TYPES:
        numbers = np.frombuffer(stream.read(8 * count))
        missing = np.isnan(numbers)
        # R's NA is a signalling NaN, on which NumPy's arithmetic warns.
        numbers = np.where(missing, np.nan, numbers)
        if not missing.any():
            return numbers.astype(_TYPES[kind])
        return pd.array(numbers, _NULLABLE[kind]) if nullable and kind != b"d" else numbers
    if kind == b"c":
        missing = np.frombuffer(stream.read(count), bool)
        [size] = _SIZE.unpack(stream.read(_SIZE.size))
        text = np.array(stream.read(size).decode(errors="replace").split("\0")[:-1], object)
        text[missing] = None
        return text
    names = _read(stream, nullable).tolist() if kind in b"NF" else []
    items = [_read(stream, nullable) for _ in range(count)]
    match kind:
        case b"0":
            return None
        case b"1":
            return items[0].item()
        case b"N":
            return dict(zip(names, items, strict=True))
        case b"F":
            frame = pd.DataFrame(dict(enumerate(items)), copy=False)
            frame.columns = pd.Index(names)  # which may repeat
            return frame
        case b"A":
            return items[1].reshape(items[0], order="F")
    return items
